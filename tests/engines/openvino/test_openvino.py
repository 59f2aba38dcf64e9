import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from modelrace.digests import file_digest, key_of
from modelrace.engines import registry
from modelrace.engines.openvino.predict import bind_inputs
from modelrace.jobs.compiling import check_compiled, compile_into
from modelrace.jobs.exports import export_graph
from modelrace.jobs.models import write_snapshot
from modelrace.runner.children import Child
from modelrace.runner.launchers import Runtime
from modelrace.spec.cases import Case
from modelrace.spec.exports import LoadSpec
from modelrace.spec.graphs import MAIN
from modelrace.spec.settings import Setting
from modelrace.spec.targets import Target
from support import ZOO

NO_LOG = Path(os.devnull)


@pytest.fixture
def openvino(race):
    def run(model="Plain", **options):
        row = race(f"{ZOO}:{model}", input_shape="2,4", engines="openvino", **options)["openvino"]
        assert (row["status"], row["compute_precision"]) == ("ok", "fp32")
        return row

    return run


def test_a_blob_carried_through_two_folders_imports_without_the_ir(tmp_path):
    folders = {name: tmp_path / name for name in ("snapshot", "ir", "blob")}
    for folder in folders.values():
        folder.mkdir()

    def in_fresh_process(runtime, job, *arguments):
        with Child(runtime, NO_LOG, 120) as child:
            return child.call(job, *arguments)

    torch, openvino = Runtime(("torch",)), registry.get("openvino").runtime(None)
    setting = Setting("openvino")
    case = Case("tcn", Target.parse("builtin:tcn"))
    snapshot = in_fresh_process(torch, write_snapshot, case, folders["snapshot"], 1)
    in_fresh_process(torch, export_graph, setting, snapshot, MAIN, folders["ir"])
    assert 'shape="1,10,5"' in (folders["ir"] / "model.xml").read_text()
    source = LoadSpec(setting, snapshot, folders["ir"], threads=1)
    in_fresh_process(openvino, compile_into, source, folders["blob"])
    shutil.rmtree(folders["ir"])

    here = folders["blob"]
    for name in ("second", "third"):
        previous, here = here, shutil.copytree(here, tmp_path / name)
        shutil.rmtree(previous)
        # Raises unless the imported blob matches the compiled model within 1e-6.
        in_fresh_process(openvino, check_compiled, source, here)


def test_the_blob_is_reused_and_keyed_by_threads_and_cpu(openvino, monkeypatch):
    first, second = openvino(threads=1), openvino(threads=1)
    assert (first["compiled_cached"], second["compiled_cached"]) == (False, True)
    assert first["compile_ms"] > 0
    assert second["compile_ms"] is None
    assert second["load_ms"] > 0
    key = json.loads((Path(first["compiled_uri"]) / "manifest.json").read_text())["made_from"]
    assert key["runtime"]["build"].startswith(first["engine_version"])
    assert key["runtime"]["settings"]["INFERENCE_NUM_THREADS"] == first["threads"] == 1

    monkeypatch.setattr("modelrace.pipeline.compile_cache.cpu_identity", lambda: {"model": "other"})
    elsewhere = openvino(threads=1)
    assert (elsewhere["artifact_cached"], elsewhere["compiled_cached"]) == (True, False)


def reseal(folder):
    """Make the checksums agree with the files again, so that only importing can tell."""
    manifest = json.loads((folder / "manifest.json").read_text())
    del manifest["checksum"]
    manifest["files"] = {name: file_digest(folder / name) for name in manifest["files"]}
    (folder / "manifest.json").write_text(json.dumps({**manifest, "checksum": key_of(manifest)}))


def test_a_damaged_or_foreign_blob_is_rebuilt(openvino):
    folder = Path(openvino()["compiled_uri"])
    foreign = Path(openvino("TakesLogarithm")["compiled_uri"])
    blob = folder / "model.blob"

    def flip_a_bit():
        data = bytearray(blob.read_bytes())
        data[len(data) // 2] ^= 1
        blob.write_bytes(data)

    def swap_in(data):
        blob.write_bytes(data)
        reseal(folder)

    for harm in (
        flip_a_bit,
        lambda: shutil.copytree(foreign, folder, dirs_exist_ok=True),
        lambda: swap_in((foreign / "model.blob").read_bytes()),
        lambda: swap_in(b"from another build"),
    ):
        harm()
        row = openvino()
        assert (row["artifact_cached"], row["compiled_cached"]) == (True, False)
    assert openvino()["compiled_cached"]


@pytest.mark.parametrize(
    ("port_type", "array"),
    [
        ("f4", np.array(2, "f4")),
        ("f4", np.zeros(0, "f4")),
        ("f4", np.arange(4, dtype="f4").reshape(2, 2).T),
        ("f4", np.broadcast_to(np.float32(3), (2,))),
        ("i4", np.array([1, 2], "i8")),
    ],
)
@pytest.mark.parametrize("count", [1, 2])
def test_calls_that_share_a_request_keep_their_own_inputs(port_type, array, count):
    import openvino as ov
    import openvino.opset13 as ops

    ports = [ops.parameter([-1] * array.ndim, np.dtype(port_type)) for _ in range(count)]
    compiled = ov.Core().compile_model(ov.Model([*map(ops.negative, ports)], ports), "CPU")
    request = compiled.create_infer_request()
    first, second = (
        bind_inputs(request, [np.asarray(x)] * count, False) for x in (array, array + 1)
    )
    np.testing.assert_array_equal(second()[0], -array - 1)
    np.testing.assert_array_equal(first()[0], -array)
