"""The one way to build a virtual environment: once, in the cache, whole or not at all."""

import shutil
import site
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from modelrace.environments.requirements import uv
from modelrace.errors import Absent, BadInput
from modelrace.progress import progress
from modelrace.store.files import cache_folder

_READY = ".ready"


def built_python(name: str) -> Path | None:
    python = _folder(name) / "bin/python"
    return python if (_folder(name) / _READY).exists() and python.exists() else None


def build_once(
    name: str,
    described: str,
    base_python: str,
    packages: Sequence[str],
    borrows: bool = False,
    variables: Mapping[str, str] | None = None,
) -> Path:
    """Its interpreter. `packages` are arguments of uv's install. Raises Absent."""
    folder, python = _folder(name), _folder(name) / "bin/python"
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if built_python(name):
                return python
            progress.info("building %s, once, in %s", described, folder)
            shutil.rmtree(folder, ignore_errors=True)  # what a killed build left
            try:
                uv("venv", "--no-project", "--python", base_python, str(folder))
                if packages:
                    exactly = ("--no-deps", "--compile-bytecode", *packages)
                    uv("pip", "install", "--python", str(python), *exactly, variables=variables)
                if borrows:
                    _borrow_our_packages(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            (folder / _READY).touch()
    except (BadInput, OSError) as error:
        raise Absent(f"can't build {described}: {error}") from error
    return python


def _borrow_our_packages(folder: Path) -> None:
    (packages,) = folder.glob("lib/*/site-packages")
    ours = [p for p in sys.path if p in site.getsitepackages() or p.endswith("-packages")]
    lines = (f"import site; site.addsitedir({path!r})\n" for path in ours)
    (packages / "borrowed.pth").write_text("".join(lines))


def _folder(name: str) -> Path:
    return cache_folder() / "environments" / name
