import dataclasses

import pytest

from modelrace.pipeline import slots
from modelrace.pipeline.records import Entry, Prepared
from modelrace.runner.children import KILLED
from modelrace.spec.settings import Setting
from support import ZOO, snapshot_of


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    snapshot = snapshot_of(f"{ZOO}:Plain", tmp_path_factory.mktemp("slots"), input_shape="2,4")
    prepared = Prepared(snapshot.case, 1, None, snapshot)
    return [Entry(name, Setting(name), prepared, None) for name in "ab"]


@pytest.mark.parametrize(
    ("gigabytes", "threads", "expected"),
    [(100, 1, 8), (100, 3, 2), (100, 8, 1), (6, 1, 3), (1, 1, 1)],
)
def test_cores_and_memory_both_limit_them(entries, monkeypatch, gigabytes, threads, expected):
    monkeypatch.setattr(slots, "available_cores", lambda: 8)
    monkeypatch.setattr(slots, "available_memory_bytes", lambda: gigabytes * 1e9)
    assert slots.slots(entries, threads) == expected


@pytest.mark.parametrize(("count", "status"), [(2, "ok"), (1, "failed")])
def test_one_that_is_killed_beside_others_tries_again_alone(entries, monkeypatch, count, status):
    monkeypatch.setattr(slots, "slots", lambda *_: count)
    deaths = {"b": {"status": "failed", "reason": KILLED}}
    done = slots.for_each(lambda e: dataclasses.replace(e, **deaths.pop(e.name, {})), entries)
    assert [entry.status for entry in done] == ["ok", status]
