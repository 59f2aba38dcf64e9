import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization

from modelrace.engines.onnxruntime import smoothing


def two_layers_on_one_input(generator):
    weights = [
        numpy_helper.from_array(generator.normal(size=(32, 8)).astype("f4"), n) for n in "vw"
    ]
    nodes = [helper.make_node("MatMul", ["x", name], [f"by_{name}"], name) for name in "vw"]
    nodes.append(helper.make_node("Add", ["by_v", "by_w"], ["y"]))
    ports = [[helper.make_tensor_value_info(name, 1, [None, None])] for name in "xy"]
    graph = helper.make_graph(nodes, "graph", *ports, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)


def test_smoothing_changes_no_result_and_saves_what_an_outlier_costs(tmp_path, monkeypatch):
    monkeypatch.setattr(smoothing, "scratch", lambda: tmp_path)
    generator = np.random.default_rng(0)
    model, plain = (
        two_layers_on_one_input(generator),
        generator.normal(size=(5, 40, 32)).astype("f4"),
    )
    spiked = plain * np.float32([100, *[1] * 31])

    def answers():
        onnx.save(model, tmp_path / "float.onnx")
        quantization.quantize_dynamic(
            tmp_path / "float.onnx", tmp_path / "int8.onnx", per_channel=True, reduce_range=True
        )
        sessions = (onnxruntime.InferenceSession(tmp_path / f"{n}.onnx") for n in ("float", "int8"))
        return [session.run(None, {"x": spiked[0]})[0] for session in sessions]

    exact, before = answers()
    assert smoothing.smooth(model, ({"x": x} for x in plain[1:]), ()) == 0
    assert smoothing.smooth(model, ({"x": x} for x in spiked[1:]), ()) == 1
    same, after = answers()
    assert np.allclose(same, exact, atol=1e-3)
    assert np.abs(after - exact).mean() < np.abs(before - exact).mean() / 2
