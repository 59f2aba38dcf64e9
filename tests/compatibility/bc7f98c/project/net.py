import torch
from torch import nn


class Colours(nn.Module):
    def forward(self, image):
        return image.mean((2, 3))


class Powers(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = nn.Sequential(*(nn.Linear(4, 4) for _ in range(layers)))

    def forward(self, batch: dict[str, torch.Tensor], power: int):
        return self.layers(batch["a"] ** power - batch["b"])


def inputs():
    return {"a": torch.randn(2, 4), "b": torch.randn(2, 4)}, 2
