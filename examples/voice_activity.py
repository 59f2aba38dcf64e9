"""Speech or silence, from each frame's loudness. Its default ONNX export is wrong on silence."""

import torch
from torch import nn


class Loudness(nn.Module):
    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return (frames.square().mean(-1) + 1e-10).log()


class VoiceActivity(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.loudness = Loudness()
        self.decide = nn.Linear(8, 2)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.decide(self.loudness(frames))
