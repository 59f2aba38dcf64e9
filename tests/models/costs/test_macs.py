import pytest
import torch
from torch import nn

from modelrace.models.costs.macs import count_costs


def costs(model, *shapes):
    modules, _ = count_costs(model.eval(), tuple(torch.randn(shape) for shape in shapes))
    return {cost.name: cost.row() for cost in modules}


class Applies(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


@pytest.mark.parametrize(
    ("model", "shapes", "macs"),
    [
        (nn.Linear(4, 3), [(2, 4)], 2 * 4 * 3),
        (nn.Conv2d(4, 6, 3, groups=2), [(1, 4, 5, 5)], 6 * 3 * 3 * (2 * 9)),
        (nn.ConvTranspose1d(2, 3, 4), [(1, 2, 5)], 2 * 5 * 3 * 4),
        (nn.LSTM(5, 8), [(10, 2, 5)], 10 * 2 * 4 * 8 * (5 + 8)),
        (nn.LSTM(5, 8, 2, bidirectional=True), [(10, 1, 5)], 10 * 2 * 32 * (5 + 8 + 16 + 8)),
        (nn.GRU(5, 8, batch_first=True), [(2, 10, 5)], 10 * 2 * 3 * 8 * (5 + 8)),
        (
            nn.TransformerEncoderLayer(8, 2, 16, batch_first=True),
            [(1, 5, 8)],
            5 * (4 * 8 * 8 + 2 * 8 * 16) + 2 * 5 * 5 * 8,
        ),
        (Applies(torch.matmul), [(3, 4), (4,)], 12),
        (nn.Sequential(nn.BatchNorm2d(2), nn.GELU(), nn.MaxPool2d(2)), [(1, 2, 4, 4)], 0),
    ],
)
def test_macs_match_a_count_on_paper(model, shapes, macs):
    total = costs(model, *shapes)[""]
    assert (total["macs"], total["flops"], total["uncounted_ops"]) == (macs, 2 * macs, None)


@pytest.mark.parametrize(
    ("name", "gmacs"), [("resnet18", 1.814), ("resnet50", 4.089), ("mobilenet_v2", 0.301)]
)
def test_macs_match_published_figures(name, gmacs):
    import torchvision

    total = costs(torchvision.models.get_model(name), (1, 3, 224, 224))[""]
    assert round(total["macs"] / 1e9, 3) == gmacs


def test_an_operator_without_a_formula_is_named_and_never_zero():
    found = costs(nn.Sequential(nn.Linear(4, 4), Applies(torch.fft.rfft)), (1, 4))
    assert found["0"]["macs"] == 16
    for name in ("1", ""):
        assert (found[name]["macs"], found[name]["uncounted_ops"]) == (None, "aten._fft_r2c")
    assert found[""]["counted_macs"] == 16


def test_containers_sum_their_members_and_a_module_that_never_ran_has_no_count():
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList([nn.Linear(4, 4), nn.Linear(4, 4)])
            self.unused = nn.Linear(4, 4)

        def forward(self, x):
            return self.layers[1](self.layers[0](self.layers[0](x)))

    found = {name: cost["macs"] for name, cost in costs(Model(), (1, 4)).items()}
    assert found == {"": 48, "layers": 48, "layers.0": 32, "layers.1": 16, "unused": None}


def test_a_shared_layer_counts_for_each_parent_that_calls_it():
    layer = nn.Linear(4, 4)
    found = costs(nn.Sequential(nn.Sequential(layer), nn.Sequential(layer)), (1, 4))
    assert [found[name]["macs"] for name in ("", "0", "1")] == [32, 16, 16]
