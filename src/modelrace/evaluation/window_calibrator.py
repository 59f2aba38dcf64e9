"""What quantising a generator needs from its text: eager's answers, and an importance matrix."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modelrace.datasets.calibration import IMPORTANCE_FILE, WINDOWS_FILE
from modelrace.digests import key_of
from modelrace.kinds import registry as kinds
from modelrace.models.kv_cache import one_pass
from modelrace.models.sources.huggingface import with_linear_layers
from modelrace.parity.tokens import likeliest, log_probabilities
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array, write_probe
from modelrace.spec.snapshot import CALIBRATION_WINDOWS, Snapshot

_TRIAL_WINDOWS, _TRIAL_TOKENS = 8, 128
_RANKS = 64


class WindowCalibrator:
    """Has the methods of `Calibrator`."""

    def __init__(self, snapshot: Snapshot) -> None:
        assert snapshot.windows
        self._snapshot, self._source = snapshot, snapshot.windows.calibration
        every = snapshot.window_ids(CALIBRATION_WINDOWS)
        self._windows = every[every.min(1) >= 0]

    def key(self) -> str:
        digest = hashlib.sha256(self._windows.tobytes()).hexdigest()
        return key_of([self._source, self._windows.shape, digest])

    def write(self, folder: Path) -> dict[str, Any]:
        model = with_linear_layers(kinds.get(self._snapshot.kind).restore(self._snapshot))
        squares = _sum_squared_inputs(model)
        # Every other one, since the built-in text is in order of topic.
        tried = range(0, len(self._windows), -(-len(self._windows) // _TRIAL_WINDOWS))
        answers = []
        for index, ids in enumerate(self._windows):
            report("calibrate: eager's answers", index, len(self._windows))
            with torch.no_grad():
                logits = one_pass(model, "cpu", ids[:-1])[: _TRIAL_TOKENS - 1]
            if index in tried:
                answers.append(_listed(ids[:_TRIAL_TOKENS], logits))
        size = self._snapshot.behaviour.batch_size
        for index, start in enumerate(starts := range(0, len(answers), size)):
            rows = (answers[row % len(answers)] for row in range(start, start + size))
            ids, *expected = map(np.stack, zip(*rows, strict=True))
            write_probe(folder, index, [ids], expected)
        tokens = self._windows[:, 1:].size
        means: dict[str, Any] = {name: (total / tokens).numpy() for name, total in squares.items()}
        np.savez(folder / IMPORTANCE_FILE, **means)
        np.save(folder / WINDOWS_FILE, self._windows)
        counts = {"batches": len(starts), "samples": len(self._windows)}
        return counts | {"source": self._source, "real": True, "decides": None, "labels": None}


def _listed(ids: Array, logits: Array) -> tuple[Array, Array, Array]:
    """Eager's likeliest tokens at each step, and then the one that comes next."""
    best, wanted = likeliest(logits, _RANKS)
    following = np.take_along_axis(log_probabilities(logits), ids[1:, None], -1)
    return ids, np.c_[best, ids[1:]], np.c_[wanted, following]


def _sum_squared_inputs(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """For each linear layer, by input channel. It fills as the model runs."""
    sums: dict[str, Any] = {}
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.Linear):

            def add(_: Any, inputs: tuple[torch.Tensor, ...], name: str = name) -> None:
                rows = inputs[0].reshape(-1, inputs[0].shape[-1])
                sums[name] = sums.get(name, 0) + rows.square().sum(0)

            layer.register_forward_pre_hook(add)
    return sums
