import subprocess

import pytest

import modelrace
from modelrace.cli.app import execute
from modelrace.errors import StoreError
from support import ZOO, quick_race

BIG = "import torch\ndef build():\n    return torch.nn.Linear(1024, 1024)\n"  # 4 MB of weights


@pytest.fixture
def disk(tmp_path):
    """A real file system of 6 MB."""
    folder = tmp_path / "disk"
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", folder]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, spare_bytes=0):
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(7 << 20))
    with (disk / "filler").open("r+b") as file:
        file.truncate((disk / "filler").stat().st_size - spare_bytes)


@pytest.mark.parametrize(
    ("engine", "spare_bytes"),
    [("eager", 0), ("eager", 1 << 20), ("torchscript", 5 << 20), ("openvino", 5 << 20)],
)
def test_a_full_disk_is_named_and_earlier_results_stay(server, disk, tmp_path, engine, spare_bytes):
    store = disk / "store"
    quick_race(f"{ZOO}:Plain", store, input_shape="2,4", engines="eager")
    (tmp_path / "big.py").write_text(BIG)
    fill(disk, spare_bytes)
    with pytest.raises(StoreError, match=f"disk at {disk} is full"):
        quick_race(f"{tmp_path}/big.py:build", store, input_shape="1,1024", engines=engine)
    assert list(modelrace.results(store).status) == ["ok"]
    assert not list((store / ".scratch").iterdir())


def test_results_that_cant_be_stored_are_still_printed(server, disk, monkeypatch, capsys):
    from modelrace.pipeline import benchmark

    def race_then_fill(*arguments, real=benchmark.run_race):
        record = real(*arguments)
        fill(disk)
        return record

    monkeypatch.setattr(benchmark, "run_race", race_then_fill)
    arguments = ["run", "builtin:tcn", "--engines", "eager", "--runs", "4", "--store", str(disk)]
    assert execute(arguments) == 1
    out, err = capsys.readouterr()
    assert "only eager was raced" in out
    assert "is full" in err
