"""Timing rival programs in turns. Each reads a range of items on a line, and prints "took S"."""

import contextlib
import json
import random
import signal
import statistics
import subprocess
from collections.abc import Sequence

Span = tuple[int, int]


def side_by_side(
    commands: dict[str, list[object]], warm_up: Span, rounds: Sequence[Span]
) -> dict[str, list[float]]:
    """Each rival's ms for an item, in each round, in random order and with the others stopped."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    with contextlib.ExitStack() as stack:
        processes = {}

        def turn(name: str, start: int, end: int) -> float:
            process = processes[name]
            process.send_signal(signal.SIGCONT)
            print(json.dumps([start, end]), file=process.stdin, flush=True)
            seconds = next(line for line in process.stdout if line.startswith("took")).split()[1]
            process.send_signal(signal.SIGSTOP)
            return 1e3 * float(seconds) / (end - start)

        for name, command in commands.items():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            processes[name] = stack.enter_context(subprocess.Popen(command, **pipes))
            stack.callback(processes[name].kill)
            turn(name, *warm_up)
        for span in rounds:
            for name in random.sample(list(commands), len(commands)):
                times[name].append(turn(name, *span))
    return times


def ratios_to_ours(times: dict[str, list[float]]) -> dict[str, float]:
    """The median over the rounds."""
    return {
        name: statistics.median(a / b for a, b in zip(own, times["ours"], strict=True))
        for name, own in times.items()
    }
