"""A contestant inside its own process: loaded, checked, warmed and timed on request."""

import gc
import time
from pathlib import Path

from modelrace.engines import registry
from modelrace.engines.base import Source
from modelrace.engines.jobs import refusal_is_unsupported
from modelrace.engines.profiles import Operator
from modelrace.errors import one_line
from modelrace.models.greedy import Greedy
from modelrace.models.snapshot import EXAMPLE, TIMED, Arrays
from modelrace.race.parity import Parity, compare
from modelrace.race.records import Peaks, Started, Verified
from modelrace.race.timing import time_calls, warm_up
from modelrace.race.tokens import compare_steps, compare_tokens
from modelrace.runner.linux import peak_rss_bytes

# TorchScript profiles its first calls, and only then switches to the graph that it keeps.
_CALLS_BEFORE_PARITY = 3
_LEAD_IN_S = 0.002
# A call this long refills the caches within a sliver of its own time.
_NO_LEAD_IN_MS = 500.0


class Contestant:
    def __init__(self, source: Source, tolerance: float) -> None:
        self._snapshot = source.snapshot
        self._tolerance = tolerance
        engine = registry.get(source.setting)
        inputs = source.snapshot.inputs(TIMED)
        with refusal_is_unsupported("load"):
            started = time.perf_counter()
            self._loaded = engine.load(source)
            self._load_ms = (time.perf_counter() - started) * 1e3
        with refusal_is_unsupported("run"):
            self._call = self._loaded.bind(inputs)
            (self._first_call_ms,) = time_calls(self._call)
        self._warm_ms = self._first_call_ms
        self._cpu_s = 0.0

    def verify(self) -> Verified:
        """Compare with eager on every probe but the export example."""
        if not self._loaded.step:
            self._warm_ms = min(time_calls(self._call, _CALLS_BEFORE_PARITY - 1))
        probes = [p for p in range(len(self._snapshot.behaviour.probes)) if p != EXAMPLE]
        parity, tokens = sum(map(self._verify_probe, probes), Parity()), None
        if self._loaded.step and not parity.problem:
            generated = self._call()
            parity += self._compare(TIMED, [generated], " of the prompt")
            tokens = generated[0].tolist()
        labels = self._loaded.labels
        return Verified(parity, len(probes), labels, peak_rss_bytes(), self._warm_ms, tokens)

    def answer(self, batches: list[Arrays]) -> list[Arrays]:
        return [self._loaded.read(self._loaded.bind(inputs)()) for inputs in batches]

    def start(self, warmup_calls: int | None) -> Started:
        samples = warm_up(self._call, warmup_calls)
        self._warm_ms = min([self._warm_ms, *samples])
        self._check("after warm-up")
        gc.freeze()  # or a full collection would walk the runtime's own objects, mid-call
        self._cpu_s = time.process_time()
        return Started(self._load_ms, self._first_call_ms, len(samples), self._warm_ms)

    def take_turn(self, calls: int, seconds: float) -> tuple[list[float], list[float], float]:
        """Latencies and any times to first token in ms, and CPU seconds since the last turn."""
        if self._warm_ms < _NO_LEAD_IN_MS:
            # The others have had the caches and the cores since our last turn.
            time_calls(self._call, 1, _LEAD_IN_S)
        samples = time_calls(self._call, calls, seconds)
        firsts = self._call.first_token_ms if isinstance(self._call, Greedy) else []
        before, self._cpu_s = self._cpu_s, time.process_time()
        return samples, firsts[-len(samples) :], self._cpu_s - before

    def finish(self) -> Peaks:
        """Check the answer once more, and give the peak memory."""
        on_device = self._loaded.peak_device_bytes
        peaks = Peaks(peak_rss_bytes(), on_device() if on_device else None)
        self._check("after timing")
        return peaks

    def profile(self, trace: Path) -> list[Operator] | None:
        if self._loaded.profile is None:
            return None
        warm_up(self._call, None)
        return self._loaded.profile(self._call, trace)

    def _check(self, when: str) -> None:
        self._compare(TIMED, self._loaded.read(self._call()), f" {when}").require()

    def _verify_probe(self, probe: int) -> Parity:
        where = f" on the '{self._snapshot.behaviour.probes[probe]}' input"
        inputs = self._snapshot.inputs(probe)
        try:
            if step := self._loaded.step:
                expected = self._snapshot.expected(probe)
                return compare_steps(step, inputs, expected, self._tolerance, where)
            outputs = self._loaded.read(self._loaded.bind(inputs)())
        except Exception as error:
            return Parity(problem=f"raised{where}, which eager takes: {one_line(error)}")
        return self._compare(probe, outputs, where)

    def _compare(self, probe: int, outputs: Arrays, where: str) -> Parity:
        expected, scales = self._snapshot.expected(probe), self._snapshot.behaviour.output_scales
        if self._loaded.step:
            return compare_tokens(expected, outputs[0], self._tolerance, where)
        return compare(expected, outputs, self._tolerance, scales, where)
