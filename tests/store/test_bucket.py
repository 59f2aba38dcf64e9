from concurrent.futures import ThreadPoolExecutor

import fsspec
import pandas as pd
import pytest

import modelrace
from modelrace.errors import DamageWarning, ModelraceError, StoreError
from modelrace.history.baselines import History
from modelrace.store import artifacts
from modelrace.store.layout import Store
from modelrace.store.tables import create_tables, to_table, write_table
from support import row


@pytest.fixture
def host(s3, tmp_path, monkeypatch):
    """Opens one bucket as each named host sees it."""
    address = f"{s3()}/a store"

    def host(name):
        monkeypatch.setenv("MODELRACE_CACHE_DIR", str(tmp_path / name))
        (store := Store.at(address)).create()
        return store

    return host


def obtain(store, content):
    def build(folder):
        (folder / "sub").mkdir()
        (folder / "sub/w [1]*.bin").write_text(content)
        return {}

    return artifacts.obtain(store, "kind", {"made": "alike"}, build)


def content(artifact):
    return (artifact.folder / "sub/w [1]*.bin").read_text()


def test_an_artifact_is_built_once_for_all_hosts(host):
    assert not obtain(host("a"), "first").cached
    second = obtain(host("b"), "second")
    assert (second.cached, content(second)) == (True, "first")


def test_a_damaged_object_is_named_and_a_host_with_a_whole_copy_mends_it(host):
    a, b = host("a"), host("b")
    folder = obtain(a, "whole").folder
    fsspec.filesystem("s3").pipe_file(a.uri(folder / "sub/w [1]*.bin"), b"wrong")
    theirs = b.root / folder.relative_to(a.root)
    with pytest.raises(ModelraceError, match=r"s3://.*fails its checksum"):
        artifacts.fetch(b, theirs)
    obtain(a, "not built again")
    assert content(artifacts.fetch(b, theirs)) == "whole"


def test_the_mirror_doesnt_hide_what_changed_in_the_bucket(host):
    a, s3 = host("a"), fsspec.filesystem("s3")
    create_tables(a)
    for name in ("x", "y", "z"):
        write_table(a, "results", f"{name}-0001", to_table("results", [row("eager", run_id=name)]))
    host("b")
    assert list(modelrace.results(a.address).run_id) == ["x", "y", "z"]
    s3.rm_file(f"{a.address}/results/x-0001.parquet")
    s3.pipe_file(f"{a.address}/results/y-0001.parquet", b"damaged")
    with pytest.warns(DamageWarning, match=r"s3://.*y-0001"):
        assert list(modelrace.results(a.address).run_id) == ["z"]


def test_a_local_race_on_s3(race, server, host):
    address = host("racer").address.replace(" ", "-")
    frame = modelrace.run("builtin:tcn", store=address, engines="torchscript", runs=4, warmup=1)
    host("reader")
    stored = pd.read_parquet(f"{address}/results")
    assert list(stored.status) == ["ok", "ok"]
    pd.testing.assert_frame_equal(stored, frame)
    assert len(modelrace.results(address, table="samples").query("kept")) == 8
    assert all(map(fsspec.filesystem("s3").exists, [*stored.log_uri, *stored.artifact_uri]))


def test_a_newer_format_is_refused_and_a_missing_bucket_is_named(host):
    store = host("a")
    store.write(store.root / "store.json", b'{"format_version": 2}')
    with pytest.raises(StoreError, match="format 2"):
        Store.at(store.address)
    with pytest.raises(StoreError, match="s3://no-such-bucket"):
        Store.at("s3://no-such-bucket").create()


def test_keys_in_the_address_are_refused_without_being_repeated():
    with pytest.raises(modelrace.BadInput, match="AWS_ variables") as error:
        Store.at("s3://me:hunter2@bucket/store")
    assert "hunter2" not in str(error.value)


def test_one_missing_object_cancels_no_other_download(host, tmp_path):
    store, names = host("a"), [str(number) for number in range(40)]
    for name in names[1:]:
        store.write(store.root / name, b"x")
    store.bucket.download({store.root / name: tmp_path / "got" / name for name in names})
    assert {file.name for file in (tmp_path / "got").iterdir()} == {*names[1:]}


def test_two_coordinators_lose_nothing_of_each_others_index_or_baselines(host):
    def work(name, store):
        for night in range(6):
            run = f"2026{night}-{name}"
            result = row("eager", model=name, run_id=run, race_id=f"{run}-0001", threads=1)
            write_table(store, "results", result["race_id"], to_table("results", [result]))
            history = History(store)
            (own,) = (each for each in history.latest() if each["model"] == name)
            assert own["runs"] == night + 1
            if night < 4:
                history.accept(run, [own["series"]], None)

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, "ab", [host("a"), host("b")]))
    history = History(host("third"))
    assert (len(history.index), len(history.accepted), history.damaged) == (12, 8, set())
    assert sorted(each["run_id"] for each in history.baselines().values()) == ["20263-a", "20263-b"]
