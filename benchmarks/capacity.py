"""Is the capacity that a race finds true?

A stand-in with a fixed service time is held against queueing theory. ResNet-18's shipped folder is
put under a load generator that shares no code with modelrace's, at 90% and 130% of the rate found.
Exits with 1 when a target is missed. Run nothing else meanwhile.
"""

import argparse
import json
import math
import multiprocessing
import random
import sys
import tempfile
import time
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

SERVICE_MS = 10
STAND_IN = f"""
import time, torch
class Net(torch.nn.Module):
    def forward(self, x):
        end = time.perf_counter() + {SERVICE_MS / 1e3}
        x = x * 2
        while time.perf_counter() < end:
            pass
        return x
"""
RESNET_BOUND_MS = 250
REQUESTS = 1500
Times = tuple[float, float]
"""A request's latency, and the part of it that was service."""


def md1_rate(bound_ms: float) -> float:
    """From Erlang's distribution of the wait, for one worker with a fixed service time."""
    wait = bound_ms / SERVICE_MS - 1

    def over(load: float) -> float:
        steps = (load * (k - wait) for k in range(int(wait) + 1))
        terms = (x**k / math.factorial(k) * math.exp(-x) for k, x in enumerate(steps))
        return 0.99 - (1 - load) * sum(terms)

    return float(brentq(over, 1e-3, 0.99)) * 1e3 / SERVICE_MS


def against_theory(folder: Path) -> bool:
    import modelrace

    (folder / "net.py").write_text(STAND_IN)
    options = {"input_shape": "1,4", "engines": "eager", "threads": 1, "store": folder / "store"}
    met = True
    for bound_ms in (30, 50, 100):
        rows = modelrace.run(f"{folder}/net.py:Net", max_p99_ms=bound_ms, **options)
        found, theory = rows.max_rate_per_s[0], md1_rate(bound_ms)
        print(f"{SERVICE_MS} ms inside {bound_ms} ms: {found:.1f} a second; M/D/1 gives", end=" ")
        print(f"{theory:.1f}; {found / theory:.3f} (target 0.9 to 1.1)", flush=True)
        met &= abs(found / theory - 1) <= 0.1
    return met


def serve(folder: Path, due: "SimpleQueue[float]", taken: "SimpleQueue[Times]") -> None:
    sys.path.insert(0, str(folder))
    import predict

    model, inputs = predict.load(), [np.load(folder / "sample.npz")["input_0"]]
    for _ in range(10):
        model.answer(inputs)
    taken.put((0, 0))
    while arrival := due.get():
        began = time.monotonic()
        model.answer(inputs)
        ended = time.monotonic()
        taken.put((ended - arrival, ended - began))


def p99_ms(folder: Path, workers: int, rate: float) -> float:
    """Also prints the service times as the trial goes on, which show a host that changes speed, and
    the rate that modelrace's simulation allows with them."""
    from modelrace.race.queueing import highest_rate

    context = multiprocessing.get_context("spawn")
    due, taken = context.SimpleQueue(), context.SimpleQueue()
    for _ in range(workers):
        context.Process(target=serve, args=(folder, due, taken), daemon=True).start()
        taken.get()
    arrival, times = time.monotonic(), []
    for _ in range(REQUESTS):
        arrival += random.expovariate(rate)
        time.sleep(max(0, arrival - time.monotonic()))
        due.put(arrival)
        while not taken.empty():
            times.append(taken.get())
    times += [taken.get() for _ in range(REQUESTS - len(times))]
    for _ in range(workers):
        due.put(0)
    latency_ms, service_ms = np.array(times).T * 1e3
    print(f"at {rate:.1f} a second, service ms:", service_ms.reshape(10, -1).mean(axis=1).round(1))
    print(f"  they allow {highest_rate(service_ms.tolist(), workers, RESNET_BOUND_MS):.1f}")
    return float(np.percentile(latency_ms, 99))


def against_another_generator(folder: Path, budget_s: float | None) -> bool:
    import modelrace

    store = folder / "store"
    options = {"engines": "openvino", "max_p99_ms": RESNET_BOUND_MS, "budget": budget_s}
    modelrace.run("timm:resnet18.a1_in1k", store=store, **options)
    shipped = modelrace.ship(folder / "deploy", engine="openvino", store=store)
    trials = modelrace.results(store, table="loads").query("not modelled")
    print(trials[["workers", "threads", "rate_per_s", "p50_ms", "p99_ms", "disturbed"]])
    serving = json.loads((shipped / "manifest.json").read_text())["serving"]
    print(f"ResNet-18: {serving}", flush=True)
    under, over = (
        p99_ms(shipped, serving["workers"], share * serving["max_rate_per_s"])
        for share in (0.9, 1.3)
    )
    print(f"p99 at 90%: {under:.0f} ms; at 130%: {over:.0f} ms (the bound is {RESNET_BOUND_MS})")
    return under <= RESNET_BOUND_MS < over


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["theory", "resnet"])
    parser.add_argument("--budget", type=float, help="the least seconds of a trial of ResNet-18")
    arguments, met = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as temporary:
        if arguments.only != "resnet":
            met &= against_theory(Path(temporary))
        if arguments.only != "theory":
            met &= against_another_generator(Path(temporary), arguments.budget)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
