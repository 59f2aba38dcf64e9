import numpy as np
import onnx
import onnxruntime
import torch

from modelrace.engines.onnxruntime.fusion import fold_transposed_weights, use_flash_attention


class Tied(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words = torch.nn.Embedding(2000, 8)

    def forward(self, ids):
        heads = self.words(ids).view(1, -1, 2, 4).transpose(1, 2)
        mixed = torch.nn.functional.scaled_dot_product_attention(heads, -heads, heads, scale=0.3)
        return mixed.transpose(1, 2).flatten(2) @ self.words.weight.T


def test_the_faster_forms_give_the_same_answer(tmp_path):
    model, ids = Tied().eval(), torch.arange(512)[None]
    torch.onnx.export(model, (ids,), tmp_path / "model.onnx", opset_version=23, verbose=False)
    changed = onnx.load(tmp_path / "model.onnx")
    fold_transposed_weights(changed.graph)
    use_flash_attention(changed)
    by_type, weights = {n.op_type: n for n in changed.graph.node}, changed.graph.initializer
    assert "MultiHeadAttention" in by_type and "Attention" not in by_type
    assert by_type["MatMul"].input[1] in {weight.name for weight in weights}
    session = onnxruntime.InferenceSession(changed.SerializeToString())
    (got,) = session.run(None, {"ids": ids.numpy()})
    assert np.allclose(got, model(ids).detach(), atol=1e-4)
