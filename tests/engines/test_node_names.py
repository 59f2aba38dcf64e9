import pytest

from modelrace.engines.node_names import module_of_onnx_node


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("/body/body.0/conv/Conv", "body.0.conv"),
        ("/2/2.0/Gemm", "2.0"),
        ("/layers.1/Relu", "layers.1"),
        ("/Concat_3", ""),
        ("__module.head.fc/aten::linear/Add", "head.fc"),
        ("Add_17", None),
    ],
)
def test_a_traced_nodes_name_gives_its_module(name, module):
    assert module_of_onnx_node(name, {}) == module


def test_torch_exports_scopes_give_the_innermost_module():
    scopes = {"pkg.torch.onnx.name_scopes": "['', 'body', 'body.0', 'linear']"}
    assert module_of_onnx_node("node_linear", scopes) == "body.0"
