"""builtin:tcn, a small temporal convolution network that needs no download."""

import torch
from torch import nn


class CausalBlock(nn.Module):
    """Two dilated convolutions that look only backwards in time, and a residual connection."""

    def __init__(self, inputs: int, outputs: int, dilation: int) -> None:
        super().__init__()
        self.pad = nn.ConstantPad1d((2 * dilation, 0), 0.0)
        self.first = nn.Conv1d(inputs, outputs, 3, dilation=dilation)
        self.second = nn.Conv1d(outputs, outputs, 3, dilation=dilation)
        self.skip = nn.Identity() if inputs == outputs else nn.Conv1d(inputs, outputs, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = torch.relu(self.first(self.pad(x)))
        y = torch.relu(self.second(self.pad(y)))
        return torch.relu(y + self.skip(x))


class TemporalConvNet(nn.Module):
    """Predicts the next step of a series: (batch, steps, 5 features) to (batch, 5)."""

    input_shape = (1, 10, 5)

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            CausalBlock(5, 32, 1), CausalBlock(32, 32, 2), CausalBlock(32, 32, 4)
        )
        self.head = nn.Linear(32, 5)

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        features = self.blocks(series.transpose(1, 2))  # (batch, 32, steps)
        prediction: torch.Tensor = self.head(features[:, :, -1])
        return prediction
