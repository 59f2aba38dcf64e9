import onnx
import openvino
from hypothesis import given
from hypothesis import strategies as st

from modelrace.spec.graphs import port_names
from support import ZOO, statuses


def test_exports_have_the_models_names_even_where_an_operator_has_them_too(race):
    rows = race(f"{ZOO}:NamesThatClash", input_shape="2,4", engines="onnxruntime,openvino")
    assert set(statuses(rows).values()) == {"ok"}
    assert not any(row["remedy"] for row in rows.values())
    names = ["mean", "relu", "linear", "again", "mean_"]
    graph = onnx.load(f"{rows['onnxruntime']['artifact_uri']}/model.onnx").graph
    assert [port.name for port in (*graph.input, *graph.output)] == names
    model = openvino.Core().read_model(f"{rows['openvino']['artifact_uri']}/model.xml")
    # OpenVINO saves an input that is also returned under the output's name.
    assert [port.any_name for port in model.outputs] == names[1:]


def test_names_are_identifiers():
    paths = ["output", "output[1]", "output['a b']", "output.boxes[0]", "output['0']", "x['y']"]
    assert port_names(paths) == ["output", "output_1", "a_b", "boxes_0", "output_0", "x_y"]


@given(st.lists(st.text("ab_[]'.")), st.sets(st.text("ab_", min_size=1)))
def test_no_two_ports_share_a_name(paths, taken):
    assert len({*port_names(paths, sorted(taken)), *taken}) == len(paths) + len(taken)
