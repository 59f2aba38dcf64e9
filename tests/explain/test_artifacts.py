import copy

import pytest
import torch
from torch import nn

from modelrace.explain.artifacts import blame_in_artifact
from modelrace.explain.calls import ModuleCall
from modelrace.spec.blame import Intermediate

X = torch.randn(4, 8, generator=torch.Generator().manual_seed(0))


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        self.left, self.right = nn.Linear(8, 8), nn.Linear(8, 8)

    def forward(self, x):
        return self.left(x), self.right(x)


class Net(nn.Module):
    """`branch` has so little say that an error in it fades below the tolerance."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.stem, self.branch, self.heads = nn.Linear(8, 8), nn.Linear(8, 8), Heads()

    def forward(self, x):
        x = self.stem(x)
        return self.heads(torch.add(x, self.branch(x), alpha=1e-4))


def blamed(change, order=1, named=True):
    """In an artifact that computes what the changed model does."""
    model, tensors = Net(), []
    change(artifact := copy.deepcopy(model))
    for name, layer in artifact.named_modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_hook(
                lambda _, inputs, output, name=name: tensors.extend(
                    [
                        Intermediate(inputs[0].numpy()),
                        Intermediate(output.numpy(), name if named else None),
                    ]
                )
            )
    with torch.no_grad():
        outputs = [output.numpy() for output in artifact(X)][::order]
    found = blame_in_artifact(ModuleCall("", model, (X,), {}, None), tensors, outputs, 1e-4, True)
    return [blame.module for blame in found.blames]


def test_a_sound_artifact_has_nothing_to_blame():
    assert blamed(lambda _: None) == []


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("layer", ["stem", "heads.right"])
def test_other_weights_are_found_with_or_without_names(layer, named):
    assert blamed(lambda net: net.get_submodule(layer).weight.data.mul_(2), named=named) == [layer]


def test_an_error_that_fades_is_found_by_the_name_of_its_node():
    assert blamed(lambda net: net.branch.weight.data.mul_(1.05)) == ["branch"]


def test_swapped_outputs_are_blamed_on_the_module_that_holds_both():
    assert blamed(lambda _: None, order=-1) == ["heads", "heads"]
