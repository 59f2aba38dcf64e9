import functools
import http.server
import subprocess
import threading

import pytest
import torch

from modelrace import BadInput
from support import snapshot_of

NET = """
import json, torch
build = lambda: torch.nn.Linear(4, json.load(open("net.json")))
"""


@pytest.fixture
def repository(tmp_path):
    def git(*arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *who, *arguments], cwd=folder, text=True).strip()

    def commit(outputs):
        (folder / "net.json").write_text(str(outputs))
        git("add", ".")
        git("commit", "--quiet", "--message", "Change")
        return git("rev-parse", "HEAD")

    (folder := tmp_path / "repository").mkdir()
    (folder / "models").mkdir()
    (folder / "models/net.py").write_text(NET)
    git("init", "--quiet", "--initial-branch", "trunk")
    suite = tmp_path / "suite.yaml"
    suite.write_text(
        f"git: {folder.as_uri()}\ntarget: models/net.py:build\ninput_shape: 1,4\nengines: eager"
    )
    return suite, commit


@pytest.fixture
def website(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_branch_is_followed_and_a_commit_is_kept_to(race_on_server, repository):
    suite, commit = repository

    def raced(revision):
        row = race_on_server(suite, revision=revision)["eager"]
        return row["git_commit"], row["params"]

    first = commit(2)
    assert raced("trunk") == (first, 10)
    second = commit(3)
    assert raced("trunk") == (second, 15)
    assert raced(first) == (first, 10)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"revision": "no-such-branch"}, "Can't fetch no-such-branch"),
        ({"weights": "repo:models/best.pt"}, "no file or folder .*best.pt"),
        ({"weights": "repo:../../best.pt"}, "leads out of the repository"),
    ],
)
def test_what_the_repository_lacks_is_named(race, repository, options, words):
    repository[1](2)
    with pytest.raises(BadInput, match=words):
        race(repository[0], **options)


def test_weights_at_an_address_are_downloaded_afresh(race, website, s3, tmp_path):
    import fsspec

    (tmp_path / "net.py").write_text("import torch\nbuild = lambda: torch.nn.Linear(4, 2)")
    options = {"target": f"{tmp_path}/net.py:build", "input_shape": "1,4", "engines": "eager"}
    digests = []
    for _ in range(2):
        torch.save(torch.nn.Linear(4, 2).state_dict(), tmp_path / "latest.pt")
        digests.append(race(**options, weights=f"{website}/latest.pt")["eager"]["weights_digest"])
    fsspec.filesystem("s3").put_file(str(tmp_path / "latest.pt"), address := f"{s3()}/latest.pt")
    assert digests[0] != digests[1] == race(**options, weights=address)["eager"]["weights_digest"]
    with pytest.raises(BadInput, match="404"):
        race(**options, weights=f"{website}/missing.pt")


def test_a_revision_reaches_the_hub(tmp_path):
    with pytest.raises(BadInput, match="revision goes with git or with hf:ID"):
        snapshot_of("builtin:tcn", tmp_path, revision="v2")
    with pytest.raises(Exception, match="distilgpt2"):
        snapshot_of("hf:distilbert/distilgpt2", tmp_path, revision="no-such-revision")
