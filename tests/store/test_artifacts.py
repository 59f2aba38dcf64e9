import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.digests import key_of
from modelrace.errors import Unsupported
from modelrace.store.artifacts import obtain
from modelrace.store.layout import Store


@pytest.fixture
def opened(store):
    opened = Store.at(store)
    opened.create()
    return opened


def build(folder):
    (folder / "weights").write_text("right")
    return {"method": "trace"}


@pytest.mark.parametrize(
    "harm",
    [
        lambda folder: (folder / "weights").write_text("wrong"),
        lambda folder: (folder / "weights").unlink(),
        lambda folder: (folder / "manifest.json").unlink(),
        lambda folder: (folder / "manifest.json").write_text("[]"),
        lambda folder: (folder / "manifest.json").write_text(
            (folder / "manifest.json").read_text().replace("trace", "script")
        ),
    ],
)
def test_a_damaged_artifact_is_rebuilt(opened, harm):
    first = obtain(opened, "kind", {"model": 1}, build)
    assert obtain(opened, "kind", {"model": 1}, build).cached
    harm(first.folder)
    assert obtain(opened, "kind", {"model": 1}, build) == first
    assert (first.folder / "weights").read_text() == "right"


def test_a_failed_build_leaves_nothing(opened):
    def fail(folder):
        build(folder)
        raise Unsupported("no")

    with pytest.raises(Unsupported):
        obtain(opened, "kind", {}, fail)
    assert not list(opened.root.rglob("weights"))


def test_two_who_want_one_artifact_build_it_once(opened):
    def slowly(folder):
        time.sleep(0.2)
        return build(folder)

    found = []
    threads = [
        threading.Thread(target=lambda: found.append(obtain(opened, "kind", {}, slowly)))
        for _ in range(2)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(artifact.cached for artifact in found) == [False, True]


def test_a_killed_runs_scratch_is_cleared_and_a_live_ones_is_not(opened):
    with opened.scratch() as live:
        dead = live.with_name("dead")
        dead.mkdir()
        dead.with_suffix(".lock").touch()
        opened.create()
        assert (live.exists(), dead.exists()) == (True, False)


parts = st.dictionaries(st.text(max_size=3), st.text(max_size=3) | st.lists(st.integers()))


@given(parts, parts)
def test_keys_are_equal_exactly_when_their_parts_are(first, second):
    assert key_of(first) == key_of(dict(reversed(first.items())))
    assert (key_of(first) == key_of(second)) == (first == second)
