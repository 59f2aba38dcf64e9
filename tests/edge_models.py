"""Models whose exports are right on noise, and wrong on something that production brings."""

import ctypes

import torch
from torch import nn
from torch.nn import functional


class LeftPadded(nn.Module):
    """Under left padding, a causal mask leaves the first queries with no key."""

    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(30, 8)

    def forward(self, ids, mask):
        x = self.words(ids)[:, None]
        visible = (mask > 0)[:, None, None] & torch.ones(9, 9, dtype=torch.bool).tril()
        return functional.scaled_dot_product_attention(x, x, x, visible).sum((1, 2))


class Weekday(nn.Module):
    def __init__(self):
        super().__init__()
        self.days = nn.Parameter(torch.randn(7, 3))

    def forward(self, millis):
        return self.days[millis // 86_400_000 % 7].sum(1)


class FastPath(nn.Module):
    """torch's fused encoder gives zeros at padded places, and an export doesn't."""

    def __init__(self):
        super().__init__()
        layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 1)

    def forward(self, x):
        return self.encoder(x, src_key_padding_mask=x.abs().sum(-1) == 0).sum(1)


class Confidence(nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, x):
        return (x.tanh() - 5).sigmoid() * self.factor


class PixelsAndScores(nn.Module):
    def __init__(self, factor=1.0):
        super().__init__()
        torch.manual_seed(0)
        self.cells, self.confidence = nn.Conv1d(2, 6, 1), Confidence(factor)

    def forward(self, x):
        cells = self.cells(x)
        return torch.cat([cells[:, :4].sigmoid() * 1000, self.confidence(cells[:, 4:])], 1)


class ClippedWhenTraced(nn.Module):
    """Right up to 500."""

    def forward(self, x, **unscriptable):
        return (x.clamp(-500, 500) if torch.jit.is_tracing() else x) * 2


class WrongAtElevenWhenTraced(nn.Module):
    def forward(self, x, **unscriptable):
        return x * 2 + (x == 11) if torch.jit.is_tracing() else x * 2


class TiesReversedWhenTraced(nn.Module):
    def __init__(self, off_by=0):
        super().__init__()
        self.off_by = off_by

    def forward(self, x, **unscriptable):
        if not torch.jit.is_tracing():
            return x.sort(stable=True)
        values, places = x.flip(-1).sort(stable=True)
        return values, (x.shape[-1] - 1 - places + self.off_by) % x.shape[-1]


class NoiseInOneChannel(nn.Module):
    """The last channel is zero but for rounding, which tracing changes."""

    def forward(self, x, **unscriptable):
        total = x.flip(1).cumsum(1)[:, -1:] if torch.jit.is_tracing() else x.sum(1, keepdim=True)
        return torch.cat([x, total * 0.1 - (x * 0.1).sum(1, keepdim=True)], 1)


class BagOfWords(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(40, 3)

    def forward(self, ids):
        return self.words(ids).mean(1)


class Decayed(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)
        self.linear.weight.data[0] = 1e-40

    def forward(self, x):
        return self.linear(x)


class CrashesOnZeros(nn.Module):
    def forward(self, x):
        if not torch.jit.is_scripting():
            self.crash(x)
        return x * 2

    @torch.jit.unused
    def crash(self, x):
        if not x.any():
            ctypes.string_at(0)


class Stretches(nn.Module):
    def forward(self, x, durations):
        return x.repeat_interleave(durations[0] + 1, 1).sum(1)


class OutlierInTheMiddle(nn.Module):
    """One feature of `second`'s input is huge and unused, so int8 rounds the others to nothing."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second = nn.Linear(8, 16), nn.Linear(17, 16)
        self.third, self.last = nn.Linear(16, 16), nn.Linear(16, 3)
        for layer in self.children():
            layer.weight.data = torch.eye(*layer.weight.shape) + layer.weight.data / 20
            layer.bias.data /= 20
        self.second.weight.data[:, -1] = 0

    def forward(self, x):
        hidden = torch.cat([self.first(x).tanh(), x.sum(1, keepdim=True).sin() * 1e4], 1).abs()
        return self.last(self.third(self.second(hidden).tanh()).tanh())


class Embedder(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.project = nn.Linear(8, 64)

    def forward(self, x):
        return {"embedding": self.project(x)}
