"""Models with a state, and one that takes images of many sizes."""

import torch
from torch import nn


class Gru(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.gru = nn.GRU(3, 8, 2, batch_first=True)

    def forward(self, x, h):
        y, h = self.gru(x, h)
        return {"y": y, "hidden": h}


class Counter(nn.Module):
    """A leak that no single step shows."""

    def __init__(self, leak=0.0):
        super().__init__()
        self.keep = 1 - leak

    def forward(self, x, total):
        total = total * self.keep + x.abs()
        return total.sqrt(), total


class Chaos(nn.Module):
    def forward(self, x, state):
        return (state * 9 + x).sin()


class UNet(nn.Module):
    """Its one channel is a logit. Both sides must be multiples of 4."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.down = nn.ModuleList(nn.Conv2d(given, 4, 3, padding=1) for given in (3, 4, 4))
        self.up = nn.ModuleList(nn.ConvTranspose2d(given, 4, 2, 2) for given in (4, 8))
        self.head = nn.Conv2d(8, 1, 1)

    def forward(self, image):
        first = self.down[0](image).relu()
        second = self.down[1](nn.functional.max_pool2d(first, 2)).relu()
        x = self.down[2](nn.functional.max_pool2d(second, 2)).relu()
        for up, skip in zip(self.up, (second, first), strict=True):
            x = torch.cat([up(x), skip], 1)
        return self.head(x) + 8 * (image[:, :1] - 0.5)
