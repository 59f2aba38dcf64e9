"""Fetching the files that a suite names in a git repository, at an address or in the store."""

import functools
import os
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx

from modelrace.errors import BadInput, ModelraceError, one_line
from modelrace.pipeline.records import Run
from modelrace.progress import advance, progress
from modelrace.redaction import redacted
from modelrace.runner import lock
from modelrace.store import artifacts, copies
from modelrace.store.files import writing
from modelrace.suite import paths
from modelrace.suite.model import Model
from modelrace.suite.spec import Suite

_NEVER_ASK = {"GIT_TERMINAL_PROMPT": "0", "GIT_SSH_COMMAND": "ssh -o BatchMode=yes"}


def fetch_files(run: Run, suite: Suite) -> Suite:
    """The suite, with every file on this host. Models that share a source get one version of it."""
    check_out = functools.cache(functools.partial(_check_out, run))
    download = functools.cache(functools.partial(_download, run))

    def here(model: Model, _: str, text: str) -> str:
        if text.startswith(paths.IN_REPOSITORY):
            if not model.git:
                raise BadInput(f"{text} is in a repository, and the model has no git.")
            top = check_out(model.git, model.revision or "HEAD")
            return _inside(top, text.removeprefix(paths.IN_REPOSITORY))
        if text.startswith(paths.IN_STORE):
            path = Path(_inside(run.store.root, text.removeprefix(paths.IN_STORE)))
            if copy := copies.holding(run.store, path):
                artifacts.fetch(run.store, copy.parents[1])
            return str(path)
        return download(text) if "://" in text else text

    with lock.working():
        models = [paths.with_paths(m, functools.partial(here, m)) for m in suite.settled_models()]
    fetched = suite.with_models(models)
    for model in fetched.models:
        paths.require_files(model.cases()[0])
    return fetched


def _inside(folder: Path, relative: str) -> str:
    path = Path(os.path.normpath(folder / relative))
    if not path.is_relative_to(folder):
        raise BadInput(f"{relative} leads out of the repository or store that it is in.")
    return str(path)


def _check_out(run: Run, address: str, revision: str) -> Path:
    progress.info("fetch: %s of %s", revision, address)
    with run.store.scratch() as folder:

        def git(*arguments: str) -> str:
            try:
                return subprocess.run(
                    ["git", *arguments],
                    cwd=folder,
                    env=_NEVER_ASK | dict(os.environ),
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                    errors="replace",
                    timeout=run.suite.timeout,
                    check=True,
                ).stdout.strip()
            except (OSError, subprocess.SubprocessError) as error:
                said = str(getattr(error, "stderr", None) or "").strip().partition("\n")[0]
                cause = redacted(said) or one_line(error)
                raise BadInput(f"Can't fetch {revision} of {address}: {cause}") from error

        git("init", "--quiet")
        git("remote", "add", "--", "origin", address)
        git("fetch", "--quiet", "--depth=1", "--", "origin", revision)
        git("checkout", "--quiet", "FETCH_HEAD")
        git("submodule", "update", "--quiet", "--init", "--recursive", "--depth=1")
        files = [file for file in copies.files_in(folder, run.store) if file.exists()]
        return copies.keep(
            run.store, files, folder, "repository", copies.Origin(git("rev-parse", "HEAD"))
        )


def _download(run: Run, address: str) -> str:
    name = Path(unquote(urlsplit(address).path)).name.lstrip(".") or "weights"
    progress.info("fetch: %s", address)
    with run.store.scratch() as folder:
        try:
            if address.startswith("s3://"):
                import fsspec

                fsspec.filesystem("s3").get_file(address, str(folder / name))
            else:
                _over_http(address, folder / name, run.suite.timeout)
        except ModelraceError:
            raise
        except Exception as error:
            raise BadInput(f"Can't download {address}: {one_line(error)}") from error
        return str(copies.keep(run.store, [folder / name], folder, "files") / name)


def _over_http(address: str, file: Path, timeout_s: float) -> None:
    try:
        auth = httpx.NetRCAuth()
    except FileNotFoundError:
        auth = None
    with httpx.stream("GET", address, auth=auth, follow_redirects=True, timeout=timeout_s) as reply:
        if reply.is_error:
            raise BadInput(f"Can't download {address}: {reply.status_code} {reply.reason_phrase}.")
        size = int(reply.headers.get("content-length", 0)) or None
        with writing(file.parent), file.open("wb") as output:
            for part in reply.iter_bytes(1 << 22):
                output.write(part)
                advance(f"fetch: {file.name}", reply.num_bytes_downloaded, size)
