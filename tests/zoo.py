"""Tiny models with the habits that real ones have. Each takes inputs of shape 2x4."""

import ctypes
import dataclasses
import os
import sys
import time

import torch
from torch import nn


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 3)

    def forward(self, x):
        return self.linear(x)


class BranchesOnSign(Plain):
    def forward(self, x):
        if x.sum() > 0:
            return self.linear(x)
        return -self.linear(x) + 1


class BranchesAndCannotBeScripted(Plain):
    def forward(self, x, **unscriptable):
        if x.sum() > 0:
            return self.linear(x)
        return -self.linear(x) + 1


class BranchesRarely(Plain):
    def forward(self, x, **unscriptable):
        if x.max() > 1e6:
            return self.linear(x) * 0
        return self.linear(x)


class BranchesRarelyButScripts(Plain):
    def forward(self, x):
        if x.abs().max() > 1e6:
            return -self.linear(x)
        return self.linear(x)


class Factorises(Plain):
    def forward(self, x):
        return self.linear(x) + torch.linalg.cholesky(torch.eye(4) * 300 + torch.diag(x[0])).sum()


class BranchesByCatching(Factorises):
    def forward(self, x):
        try:
            return super().forward(x)
        except RuntimeError:
            return self.linear(x)


class ReturnsANumber(Plain):
    def forward(self, x):
        return self.linear(x).mean().item()


def partly_scripted():
    return nn.Sequential(torch.jit.script(Plain()), nn.Linear(3, 2))


def scripted():
    return torch.jit.script(Plain())


class BranchesWithCond(Plain):
    def forward(self, x):
        return torch.cond(x.sum() > 0, lambda y: y * 2, lambda y: y - 1, (self.linear(x),))


def compiled():
    def refuse(*_):
        raise RuntimeError("the compiler ran")

    return torch.compile(nn.Sequential(torch.compile(Plain(), backend=refuse)), backend=refuse)


def deep():
    return nn.Sequential(Plain(), *(nn.Identity() for _ in range(4000)))


def in_half_precision():
    return Plain().half()


@dataclasses.dataclass
class Prediction:
    scores: torch.Tensor
    extras: dict


class Awkward(Plain):
    """Two inputs of one shape, one changed in place; nested outputs; tied weights."""

    def __init__(self):
        super().__init__()
        self.tied = nn.Linear(4, 3)
        self.tied.weight = self.linear.weight

    def forward(self, left, right):
        left.mul_(2)
        scores = self.linear(left) - self.tied(right)
        return Prediction(scores, {"best": scores.argmax(1), "nothing": None})


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 3)

    def forward(self, x):
        return self.lstm(x)


class WrongSecondOutputWhenTraced(Plain):
    def forward(self, x, **unscriptable):
        y = self.linear(x)
        return y, y * (1.01 if torch.jit.is_tracing() else 1.0)


class TakesLogarithm(Plain):
    def forward(self, x):
        return self.linear(x.log())


class Random(Plain):
    def forward(self, x):
        return self.linear(x) + torch.randn(2, 3)


class Constant(Plain):
    def forward(self, x):
        return self.linear(x * 1e-7)


class _MisbehavesWhenTraced(Plain):
    def forward(self, x, **unscriptable):
        if torch.jit.is_tracing():
            self.misbehave()
        return self.linear(x)


class SegfaultsWhenTraced(_MisbehavesWhenTraced):
    def misbehave(self):
        ctypes.string_at(0)


class ExitsWhenTraced(_MisbehavesWhenTraced):
    def misbehave(self):
        sys.exit(0)


class _TiresInTheRace(Plain):
    """Behaves for longer than prepare and verify take, and then doesn't."""

    calls = 0

    def forward(self, x, **unscriptable):
        self.calls += 1
        return self.tired(x) if self.calls > 36 else self.linear(x)


class HangsInTheRace(_TiresInTheRace):
    def tired(self, x):
        time.sleep(3600)


class SegfaultsInTheRace(_TiresInTheRace):
    def tired(self, x):
        ctypes.string_at(0)


class GoesWrongInTheRace(_TiresInTheRace):
    def tired(self, x):
        return self.linear(x) + 1


class Stamps(Plain):
    """Notes the time of each call that is made under inference mode."""

    def forward(self, x):
        if torch.is_inference_mode_enabled():
            with open(os.environ["STAMPS"], "a") as file:  # noqa: PTH123
                file.write(f"{time.monotonic()}\n")
        time.sleep(0.01)
        return self.linear(x)


def crashes():
    os._exit(3)


def not_a_model():
    return {"weights": 1}


def raises():
    raise KeyError("hidden_size")


class NamesThatClash(Plain):
    """Its outputs are called as its operators and its input are, and one is returned twice."""

    def forward(self, mean):
        linear = super().forward(mean.mean(1, keepdim=True) + mean).relu()
        return {"relu": mean.relu() * 2, "linear": linear, "again": linear, "mean": mean}


class Sleeps(Plain):
    def forward(self, x):
        time.sleep(0.006)
        return super().forward(x)
