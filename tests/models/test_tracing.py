import pytest
import torch
from torch import nn

from modelrace.models.adapter import Adapter
from modelrace.models.tracing import trace

pytestmark = pytest.mark.filterwarnings("ignore")
FLAG = torch.ones(1)


def frozen_at(function):
    class Model(nn.Module):
        def forward(self, x):
            return function(x)

    return trace(Adapter(Model(), copy_inputs=False), (torch.randn(2, 4),))[1]


def doubled(x):
    return x * 2


def through_a_view(x):
    buffer = torch.zeros(3, 4)
    buffer[0].copy_(x[0])
    return x if buffer.max() > 1e6 else -x


def through_assignment(x):
    buffer = torch.zeros(3, 4)
    buffer[:2] = x
    return x if buffer.max() > 1e6 else -x


FREEZES = {
    "if": lambda x: x if x.max() > 1e6 else -x,
    "any": lambda x: -x if torch.isnan(x).any() else x,
    "item": lambda x: x * (2 if x.abs().max().item() > 1e6 else 1),
    "float": lambda x: x / max(float(x.max()), 1e6),
    "tolist": lambda x: x if x.tolist()[0][0] > 1e6 else -x,
    "numpy": lambda x: x if x.detach().numpy().max() > 1e6 else -x,
    "data": lambda x: x if x.data.max() > 1e6 else -x,
    "equal": lambda x: x if torch.equal(x, x * 0) else -x,
    "in": lambda x: x if 42 in x else -x,
    "loop count": lambda x: sum([x for _ in range((x.max() > 1e6).long() + 1)]),
    "len of a mask": lambda x: x if len(x[x > 1e6]) else -x,
    "numel of nonzero": lambda x: x if (x > 1e6).nonzero().numel() > 0 else -x,
    "shape of where": lambda x: x if torch.where(x > 1e6)[0].shape[0] > 0 else -x,
    "len of a slice": lambda x: x if len(x[: (x.max() > 1e6).long()]) else -x,
    "size of a slice": lambda x: x if x[:, : (x > 1e6).sum()].size(1) > 0 else -x,
    "size of a range": lambda x: x if len(torch.arange((x > 1e6).sum())) else -x,
    "scripted helper": lambda x: x if torch.jit.script(doubled)(x).max() > 1e6 else -x,
    "view": through_a_view,
    "assignment": through_assignment,
}
HARMLESS = {
    "shape": lambda x: x if x.shape[1] == 4 and x.size(0) > 1 and x.numel() > 2 else -x,
    "len": lambda x: x * len(x) * int(x.shape[0]),
    "buffer": lambda x: x if FLAG.sum() > 0 else -x,
    "buffer cast like the input": lambda x: x if FLAG.to(x).sum() > 0 else -x,
    "constant made like the input": lambda x: x * x.new_tensor([2.0]),
    "mask of ones": lambda x: x if torch.ones_like(x).all() else -x,
    "fixed mask": lambda x: sum(x[:, torch.arange(4) > 1].unbind(1)),
    "reshaped by its shape": lambda x: x * len(x.view(x.size(1), -1)[: x.shape[0]]),
    "where": lambda x: torch.where(x > 0, x, -x),
    "rows": lambda x: torch.stack([row * 2 for row in x]),
}


@pytest.mark.parametrize("name", FREEZES)
def test_reading_an_inputs_values_is_noticed_and_placed(name):
    assert frozen_at(FREEZES[name]).startswith("test_tracing.py, line ")


@pytest.mark.parametrize("name", HARMLESS)
def test_reading_shapes_and_constants_is_harmless(name):
    assert frozen_at(HARMLESS[name]) is None
