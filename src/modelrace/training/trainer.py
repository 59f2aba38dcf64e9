"""The training loop, an epoch at a time, with a checkpoint after each."""

import io
import json
import math
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modelrace.errors import BadInput, ChildFailed
from modelrace.models.checkpoints.reading import SETTINGS
from modelrace.models.sources.factory import seed_everything
from modelrace.models.weights import save_weights
from modelrace.runner.protocol import report
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import TRAINED_PICKLE
from modelrace.store.files import write_atomically
from modelrace.training.batches import Batches, augmented
from modelrace.training.preparation import Setup

Epoch = dict[str, Any]
"""A row of the training table."""

_WARM_UP_SHARE = 0.1


def learning_rate(peak: float, schedule: str, step: int, steps: int) -> float:
    if schedule == "constant":
        return peak
    warm_up = math.ceil(steps * _WARM_UP_SHARE)
    if step < warm_up:
        return peak * (step + 1) / warm_up
    return peak * (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up))) / 2


class Trainer:
    def __init__(self, case: Case, scratch: Path, threads: int) -> None:
        assert case.recipe is not None
        self._recipe = case.recipe
        self._device = _device(case.recipe.device)
        self._setup = Setup(case, case.recipe, scratch)
        self._model = self._setup.model
        self._history: list[Epoch] = []
        torch.set_num_threads(threads)

    def made_from(self) -> dict[str, Any]:
        return self._setup.made_from()

    def start(self, checkpoint: Path) -> list[Epoch]:
        """Take up the checkpoint if there is one. Gives the epochs that are done."""
        recipe, self._checkpoint = self._recipe, checkpoint
        self._train, *self._evaluation = self._setup.batches()
        self._model.to(self._device)
        trained = [parameter for parameter in self._model.parameters() if parameter.requires_grad]
        self._optimizer: torch.optim.Optimizer = (
            torch.optim.SGD(trained, recipe.lr, recipe.momentum, weight_decay=recipe.weight_decay)
            if recipe.optimizer == "sgd"
            else torch.optim.Adam(trained, recipe.lr, weight_decay=recipe.weight_decay)
        )
        try:
            saved = (
                torch.load(checkpoint, "cpu", weights_only=True) if checkpoint.exists() else None
            )
        except Exception:
            print("The checkpoint is damaged, so training starts again.", traceback.format_exc())
            saved = None
        if saved:
            self._model.load_state_dict(saved["model"])
            self._optimizer.load_state_dict(saved["optimizer"])
            self._history = saved["history"]
        return self._history

    def run_epoch(self, identity: Epoch) -> Epoch:
        number = len(self._history) + 1
        # Seeded afresh, so that a resumed run goes on exactly as an unbroken one would.
        generator = np.random.default_rng([self._recipe.seed, number])
        seed_everything(int(generator.integers(2**31)))
        row = {**identity, "epoch": number, "device": str(self._device)}
        row |= self._fit(number, generator)
        for batches in self._evaluation:
            row |= self._evaluate(number, batches)
        self._history.append(row)
        saved = {"model": self._model.state_dict(), "optimizer": self._optimizer.state_dict()}
        _save(saved | {"history": self._history}, self._checkpoint)
        return row

    def save(self, folder: Path, training_id: str) -> None:
        settings = json.dumps(self._setup.settings | {"training_id": training_id})
        save_weights(self._model.cpu(), folder, {SETTINGS: settings})
        # As an attribute, so that the file stays a plain state dict to everyone else.
        state = self._model.state_dict()
        setattr(state, SETTINGS, settings)
        _save(state, folder / TRAINED_PICKLE)

    def _fit(self, number: int, generator: np.random.Generator) -> Epoch:
        recipe = self._recipe
        groups = self._train.groups(recipe.batch_size, generator)
        totals, data_s, step_s, rate = _Totals(), 0.0, 0.0, 0.0
        self._model.train()
        clock = time.perf_counter()
        for step, (inputs, labels) in enumerate(self._loaded(self._train, groups, generator)):
            loaded = time.perf_counter()
            done, steps = (number - 1) * len(groups) + step, recipe.epochs * len(groups)
            rate = learning_rate(recipe.lr, recipe.schedule, done, steps)
            for group in self._optimizer.param_groups:
                group["lr"] = rate
            loss, right = self._setup.loss(self._setup.call.run(self._model, inputs), labels)
            self._optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call,unused-ignore]
            self._optimizer.step()
            totals.add(loss, right, len(labels))  # reading the loss also waits for a GPU
            if not math.isfinite(totals.loss):
                raise ChildFailed(f"the loss became {totals.loss} in epoch {number}; lower --lr")
            data_s, step_s = data_s + loaded - clock, step_s + time.perf_counter() - loaded
            report(f"train: epoch {number} of {recipe.epochs}", step + 1, len(groups))
            clock = time.perf_counter()
        return {**totals.columns(""), "lr": rate, "data_s": data_s, "step_s": step_s}

    def _evaluate(self, number: int, batches: Batches) -> Epoch:
        groups, totals = batches.groups(self._recipe.batch_size, None), _Totals()
        self._model.eval()
        started = time.perf_counter()
        with torch.no_grad():
            for step, (inputs, labels) in enumerate(self._loaded(batches, groups, None)):
                loss, right = self._setup.loss(self._setup.call.run(self._model, inputs), labels)
                totals.add(loss, right, len(labels))
                report(f"train: scoring epoch {number}", step + 1, len(groups))
        return {**totals.columns("eval_"), "eval_s": time.perf_counter() - started}

    def _loaded(
        self, batches: Batches, groups: list[np.ndarray], generator: np.random.Generator | None
    ) -> Iterator[tuple[list[torch.Tensor], torch.Tensor]]:
        for inputs, labels in batches.load(groups, self._recipe.workers):
            if generator and self._setup.on_images and inputs[0].ndim == 4:
                inputs[0] = augmented(inputs[0], self._recipe.augment, generator)
            yield [tensor.to(self._device) for tensor in inputs], labels.to(self._device)


class _Totals:
    def __init__(self) -> None:
        self.loss, self._right, self._decisions, self._samples = 0.0, 0, 0, 0

    def add(self, loss: torch.Tensor, right: torch.Tensor, samples: int) -> None:
        self.loss += loss.item() * samples
        self._right, self._decisions = self._right + int(right.sum()), self._decisions + len(right)
        self._samples += samples

    def columns(self, prefix: str) -> Epoch:
        return {
            f"{prefix}loss": self.loss / self._samples,
            f"{prefix}accuracy": self._right / max(1, self._decisions),
            f"{prefix}samples": self._samples,
        }


def _device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise BadInput(
            f"Can't train on {name}: this host has {torch.cuda.device_count()} CUDA devices."
        )
    return device


def _save(value: object, path: Path) -> None:
    buffer = io.BytesIO()
    torch.save(value, buffer)
    write_atomically(path, buffer.getvalue())
