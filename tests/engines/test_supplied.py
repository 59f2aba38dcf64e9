"""--artifact: exports that users made themselves."""

import pytest
import torch

import zoo
from modelrace import BadInput
from modelrace.report.verdict import shortfalls
from support import OWN, ZOO, statuses

EXAMPLE = torch.ones(2, 4)


def made(kind, seed=0):
    torch.manual_seed(seed)
    return kind().eval()


def test_each_format_is_verified_and_raced_as_it_is(race, tmp_path):
    import openvino as ov
    from executorch.exir import to_edge

    model = made(zoo.Plain)
    torch.jit.trace(model, EXAMPLE).save(tmp_path / "good.pt")
    torch.jit.script(made(zoo.Plain, seed=1)).save(tmp_path / "stale.pt")
    program = to_edge(torch.export.export(model, (EXAMPLE,))).to_executorch()
    (tmp_path / "good.pte").write_bytes(program.buffer)
    converted = ov.convert_model(model, example_input=EXAMPLE)
    ov.save_model(converted, tmp_path / "good.xml", compress_to_fp16=False)
    ov.save_model(converted, tmp_path / "half.xml")
    converted.reshape([8, 4])
    ov.save_model(converted, tmp_path / "batch8.xml")
    torch.onnx.export(model, (EXAMPLE,), tmp_path / "good.onnx", external_data=True)
    suffixes = (".pt", ".pte", ".xml", ".onnx")
    files = [path for path in tmp_path.iterdir() if path.suffix in suffixes]
    rows = race(f"{ZOO}:Plain", input_shape="2,4", engines="eager", artifact=files)
    assert statuses(rows) == {
        "eager": "ok",
        "torchscript:good.pt": "ok",
        "executorch:good.pte": "ok",
        "openvino:good.xml": "ok",
        "onnxruntime:good.onnx": "ok",
        "torchscript:stale.pt": "mismatch",
        "openvino:half.xml": "mismatch",
        "openvino:batch8.xml": "unsupported",
    }
    good = rows["torchscript:good.pt"]
    assert (good["engine"], good["export_method"]) == ("torchscript", "supplied")
    assert good["artifact_bytes"] == (tmp_path / "good.pt").stat().st_size
    assert good["speedup"] > 0
    assert rows["openvino:half.xml"]["weight_dtype"] == "fp16"
    assert "[8,4]" in rows["openvino:batch8.xml"]["reason"]
    assert "openvino:batch8.xml has no ok row" in shortfalls(list(rows.values()), [])


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_a_users_trace_that_froze_a_branch_is_never_ok(race, tmp_path):
    model = made(zoo.BranchesRarelyButScripts)
    torch.jit.trace(model, EXAMPLE).save(tmp_path / "traced.pt")
    torch.jit.script(model).save(tmp_path / "scripted.pt")
    files = [tmp_path / "traced.pt", tmp_path / "scripted.pt"]
    rows = race(
        f"{ZOO}:BranchesRarelyButScripts", input_shape="2,4", engines="eager", artifact=files
    )
    assert rows["torchscript:scripted.pt"]["status"] == "ok"
    assert "froze a branch" in rows["torchscript:traced.pt"]["reason"]


def test_inputs_reach_an_export_by_name(race, tmp_path):
    import openvino as ov
    from openvino import opset13 as ops

    left, right = (ops.parameter([2, 4], ov.Type.f32, name=name) for name in ("left", "right"))
    for parameter in (left, right):
        parameter.output(0).set_names({parameter.friendly_name})
    ov.save_model(ov.Model([ops.subtract(left, right)], [right, left]), tmp_path / "swapped.xml")
    options = {"input_shape": ["2,4", "2,4"], "engines": "eager"}
    rows = race(f"{OWN}:Difference", artifact=tmp_path / "swapped.xml", **options)
    assert rows["openvino:swapped.xml"]["status"] == "ok"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("model.pt", b"\x80\x02}.", "goes with --weights"),
        ("model.pte", b"text", "not an ExecuTorch program"),
        ("model.onnx", b"", "not an ONNX model"),
        ("model.onnx", b"some text", "not an ONNX model"),
        ("model.xml", b"<net name='x'/>", "model.bin"),
    ],
)
def test_a_file_that_is_no_export_is_refused(race, tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=words):
        race("builtin:tcn", artifact=tmp_path / name)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_check_for_frozen_branches_that_cant_be_made_is_remarked(race, tmp_path):
    torch.manual_seed(0)
    file = tmp_path / "own.onnx"
    torch.onnx.export(torch.nn.Linear(2, 2), (torch.ones(1, 2),), file, dynamo=False)
    rows = race(f"{OWN}:Untraceable", input_shape="1,2", engines="eager", artifact=file)
    assert "not checked for a frozen branch" in rows["onnxruntime:own.onnx"]["remark"]
