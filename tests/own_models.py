"""Models, data and metrics as users bring them."""

import os
import signal
import time
from pathlib import Path

import torch
from torch import nn


class Scaled(nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, x):
        return x * self.factor


class Difference(nn.Module):
    def forward(self, left, right):
        return left - right


class Named(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.words = nn.Embedding(50, width)
        self.positions = nn.Embedding(500, width)

    def forward(self, ids, unused=None, mask=None, *, left, right):
        words = self.words(ids) + self.positions.weight[: ids.shape[1]]
        return {"sum": (words * mask[..., None]).sum(1) + left - 2 * right}


class TakesADict(nn.Module):
    def forward(self, batch: dict[str, torch.Tensor], power: int):
        return batch["a"] ** power - batch["b"]


def dict_inputs():
    return {"a": torch.randn(2, 4), "b": torch.randn(2, 4)}, 2


class Habits(nn.Module):
    """Can't be deep-copied, and returns two views of one tensor."""

    def __init__(self):
        super().__init__()
        self.conv = nn.utils.weight_norm(nn.Conv2d(3, 2, 3))

    def forward(self, x):
        y = self.conv(x) + torch.ones(1, device=x.device)
        return y.flatten(1), y[:, 0]


def channels_last_input():
    return torch.randn(2, 3, 5, 5).to(memory_format=torch.channels_last)


class ReusesItsOutput(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("out", torch.zeros(2, 3))

    def forward(self, x):
        return self.out.copy_(x)


class SqueezingLstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 3, batch_first=True)

    def forward(self, x):
        return self.lstm(x)[0][:, -1].squeeze()


class Detector(nn.Module):
    def forward(self, x):
        return {"boxes": x[x > 100] / 2, "mean": x.mean()}


def scene():
    return torch.tensor([[0.0, 500, 0, 0, 700, 0, 0, 900]])


class DropsOutInEval(nn.Module):
    def forward(self, x):
        return nn.functional.dropout(x, 0.5)


class Accumulates(nn.Module):
    total = 0

    def forward(self, x):
        self.total = self.total + x
        return self.total


class RemembersLastInput(nn.Module):
    last = 0

    def forward(self, x):
        answer, self.last = x + self.last, x.clone()
        return answer


class Brightest(nn.Module):
    """Scores blue, green and red, in that order."""

    def forward(self, image):
        return image.mean((2, 3)).flip(1)


class WrongAtSevenWhenTraced(nn.Module):
    def forward(self, x, **unscriptable):
        return x + (x == 7) if torch.jit.is_tracing() else x * 1


class CrashesAtSeven(nn.Module):
    def forward(self, x):
        if not torch.jit.is_scripting():
            self.crash(x)
        return x * 1

    @torch.jit.unused
    def crash(self, x):
        if (x == 7).any():
            os._exit(7)


class Small(nn.Module):
    def __init__(self, classes=3):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU())
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(4, classes))

    def forward(self, x):
        if self.training and "KILL_AFTER" in os.environ:
            _count_down(Path(os.environ["KILL_AFTER"]))
        return self.head(self.body(x).mean((2, 3)))


def _count_down(file):
    steps = int(file.read_text())
    file.write_text(str(steps - 1))
    if steps == 0:
        os.kill(os.getpid(), signal.SIGKILL)


def _pairs():
    inputs = torch.arange(15.0).reshape(5, 3) / 100
    return torch.utils.data.TensorDataset(inputs, inputs + torch.arange(5.0)[:, None])


def loader():
    """Sample n is off by n in every value."""
    return torch.utils.data.DataLoader(_pairs(), batch_size=2, shuffle=True)


def dropping_loader():
    return torch.utils.data.DataLoader(_pairs(), batch_size=2, drop_last=True)


def squared_error(output, label):
    return ((output - label) ** 2).mean()


class WorstError:
    worst = 0.0

    def update(self, output, label):
        self.worst = max(self.worst, (output - label).abs().max().item())

    def compute(self):
        return self.worst


def broken_metric(output, label):
    return output["missing"]


def as_bgr(image):
    import numpy as np

    return np.asarray(image)[..., ::-1].transpose(2, 0, 1) / 255


class Corners(nn.Module):
    """The class is the largest of the first three features. The last feature is ignored."""

    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(8, 16), nn.Linear(16, 16), nn.Linear(16, 3)])
        for layer in self.layers:
            layer.weight.data = torch.eye(*layer.weight.shape) + layer.weight.data / 20
            layer.bias.data /= 20
        self.layers[0].weight.data[:, -1] = 0

    def forward(self, x):
        return self.layers[2](self.layers[1](self.layers[0](x).relu()).relu())


class LoopsOverTheBatch(nn.Module):
    def forward(self, x, **unscriptable):
        return torch.stack([x[index] * (index + 1) for index in range(len(x))])


class SlowUnlessChannelsLast(Small):
    def forward(self, x):
        if self.body[0].weight.is_contiguous():
            time.sleep(0.05)
        return super().forward(x)


class Extrapolates(nn.Module):
    """The last value of a series, plus its last step."""

    def __init__(self):
        super().__init__()
        self.encoder, self.head = nn.Linear(3, 2, bias=False), nn.Linear(2, 1, bias=False)
        self.encoder.weight.data = torch.tensor([[0.0, 0, 1], [0, -1, 1]])
        self.head.weight.data = torch.ones(1, 2)

    def forward(self, series):
        return self.head(self.encoder(series))


class FirstColumn(nn.Module):
    def __init__(self, sigmoid=False):
        super().__init__()
        self.sigmoid, self.pick = sigmoid, nn.Linear(8, 1, bias=False)
        self.pick.weight.data = torch.eye(1, 8)

    def forward(self, x):
        return self.pick(x).sigmoid() if self.sigmoid else self.pick(x)


class Gap(nn.Module):
    def forward(self, left, right):
        return left - right


class Careless(nn.Linear):
    """Each call prints 10 kB, and keeps 100 kB for good."""

    def __init__(self):
        super().__init__(2, 2)

    def forward(self, x):
        print("debug " * 1700)
        _KEPT.append(bytes([1]) * 100_000)
        return super().forward(x)


_KEPT = []


class GreenPixels(nn.Module):
    def forward(self, x):
        return {"out": torch.cat([x[:, :1], x[:, 1:2]], 1), "mean": x.mean((1, 2, 3))}


class Untraceable(nn.Linear):
    def __init__(self):
        super().__init__(2, 2)

    def forward(self, x):
        if torch.jit.is_tracing():
            raise RuntimeError("no tracing here")
        return super().forward(x)


class SevenAxes(nn.Module):
    """XNNPACK takes six at most, so its quantised operators stay outside the delegate."""

    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, x):
        return self.layer(x.reshape(1, 1, 1, 1, 2, 2, 4)).flatten(1)
