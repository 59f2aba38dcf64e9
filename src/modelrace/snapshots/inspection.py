"""A model's inputs, outputs and per-module cost, measured on eager."""

import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import torch
from torch import nn

from modelrace.kinds.resolve import resolve
from modelrace.models.adapter import as_tensors, main_dtype
from modelrace.models.costs.macs import count_costs, hooked
from modelrace.runner.timing import time_calls, warm_up
from modelrace.spec.cases import Case
from modelrace.spec.inspection import Inspection
from modelrace.spec.snapshot import TIMED

_SECONDS = 2.0
_MIN_PASSES = 3


class Inspector:
    """Built in one step and timed in another, so that only the timing needs a quiet host."""

    def __init__(self, case: Case, threads: int) -> None:
        self._case = case
        with tempfile.TemporaryDirectory() as folder:
            resolved = resolve(case, Path(folder))
            torch.set_num_threads(threads)
            observed = resolved.kind.observe(resolved, Path(folder))
        self._built = resolved.built
        self._behaviour, self._call = observed.behaviour, observed.call
        self._inputs = observed.probes[TIMED].inputs

    def measure(self, depth: int | None) -> Inspection:
        model = self._built.model
        costs, _ = count_costs(model, as_tensors(self._inputs), self._call)
        modules = tuple(cost for cost in costs if depth is None or cost.depth <= depth)
        levels = sorted({cost.depth for cost in modules})
        passes: defaultdict[str, list[float]] = defaultdict(list)
        shares: defaultdict[str, list[float]] = defaultdict(list)
        with torch.inference_mode():
            warm_up(lambda: self._call.run(model, as_tensors(self._inputs)), None)
            deadline = time.monotonic() + _SECONDS
            while len(passes[""]) < _MIN_PASSES or time.monotonic() < deadline:
                # One level at a time, so that no module's time includes its children's hooks.
                for level in levels:
                    names = [cost.name for cost in modules if cost.depth == level]
                    whole_ms, parts_ms = self._one_pass(model, names)
                    for name, elapsed_ms in (parts_ms if level else {"": whole_ms}).items():
                        passes[name].append(elapsed_ms)
                        shares[name].append(elapsed_ms / whole_ms)
        return Inspection(
            name=self._case.name,
            weights=self._built.weights,
            weight_dtype=main_dtype(model.parameters()),
            threads=torch.get_num_threads(),
            behaviour=self._behaviour,
            modules=modules,
            latency_ms={name: statistics.median(times) for name, times in passes.items()},
            share={name: statistics.median(values) for name, values in shares.items()},
        )

    def _one_pass(self, model: nn.Module, names: list[str]) -> tuple[float, dict[str, float]]:
        """The time of one call, and of the named modules within it."""
        modules = dict(model.named_modules())
        owners = {part: name for name in names if name for part in _callable_parts(modules, name)}
        started: dict[str, float] = {}
        elapsed_ms: defaultdict[str, float] = defaultdict(float)

        def start(part: str) -> None:
            started[part] = time.perf_counter()

        def stop(part: str) -> None:
            elapsed_ms[owners[part]] += (time.perf_counter() - started[part]) * 1e3

        call = self._call.bind(model, as_tensors(self._inputs))
        with hooked(model, list(owners), start, stop):
            (whole_ms,) = time_calls(call)
        return whole_ms, elapsed_ms


def _callable_parts(modules: dict[str, nn.Module], name: str) -> list[str]:
    """A module, or the members of a container such as ModuleList, which is never called itself."""
    module = modules[name]
    if isinstance(module, torch.jit.ScriptModule) or type(module).forward is not nn.Module.forward:
        return [name]
    members = (f"{name}.{member}" for member, _ in module.named_children())
    return [part for m in members if m in modules for part in _callable_parts(modules, m)]
