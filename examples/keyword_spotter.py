"""A model of your own.

modelrace run examples/keyword_spotter.py:build --input-shape 1,40,100
"""

from torch import nn


def build() -> nn.Module:
    """Twelve keywords from 40 mel bands by 100 frames. Load your checkpoint here."""
    return nn.Sequential(
        nn.Conv1d(40, 64, 5, stride=2),
        nn.BatchNorm1d(64),
        nn.ReLU(),
        nn.Conv1d(64, 64, 5, stride=2),
        nn.ReLU(),
        nn.AdaptiveAvgPool1d(1),
        nn.Flatten(),
        nn.Linear(64, 12),
    )
