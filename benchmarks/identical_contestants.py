"""How far apart do two identical contestants come out, idle and beside bursts of load?

Each race is `modelrace doctor --noise`: default settings, and new launchers every time.
Exits with 1 when a target is missed. Run nothing else meanwhile.
"""

import argparse
import itertools
import math
import statistics
import sys
import tempfile

from cpu_load import cpu_load

from modelrace.cli.output import set_up_screen
from modelrace.progress import progress
from modelrace.selection.criteria import Criteria
from modelrace.selection.standings import rank_rows
from modelrace.store.tables import Row
from modelrace.suite.load import load_suite


def print_spread_between(rows: list[Row]) -> None:
    """One contestant's rows from different races, which modelrace choose should find to tie."""
    if len(rows) < 2:
        return
    spread = statistics.stdev(math.log(row["latency_p50_ms"]) for row in rows)
    pairs = [rank_rows(pair, Criteria()).rows for pair in itertools.combinations(rows, 2)]
    tied = sum(all(row["tied_with_best"] for row in pair) for pair in pairs)
    print(f"p50 between {len(rows)} races that weren't noisy: standard deviation {spread:.1%}")
    print(f"pairs of those races that choose finds to tie: {tied} of {len(pairs)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="timm:resnet18.a1_in1k")
    parser.add_argument("--engine", default="openvino")
    parser.add_argument("--races", type=int, default=40)
    parser.add_argument("--store", help="keep the samples here")
    arguments = parser.parse_args()
    set_up_screen()
    progress.disabled = True

    from modelrace.flows.noise import noise
    from modelrace.orchestration.server import prefect_api

    suite = load_suite(arguments.model, {"engines": [arguments.engine]})
    races, calm = [], []
    with prefect_api(), tempfile.TemporaryDirectory() as temporary:
        for number in range(arguments.races):
            load = ("idle", "bursts")[number % 2]
            with cpu_load(load, seed=number):
                rows = noise(suite, arguments.store or temporary)
            twin = next(row for row in rows if row["contestant_id"] != row["control_id"])
            ratio, low, high = twin["speedup"], twin["speedup_low"], twin["speedup_high"]
            races.append((load, abs(ratio - 1), low <= 1 <= high, (high - low) / 2, twin["noisy"]))
            calm += [] if twin["noisy"] else [twin]
            flag = " noisy" if twin["noisy"] else ""
            figures = f"{ratio:.3f} ({low:.3f}-{high:.3f}), {twin['processes']} processes"
            print(f"{number + 1:2} {load:6} {figures}{flag}", flush=True)

    loads, errors, covered, half_widths, noisy = zip(*races, strict=True)
    close = sum(error <= 0.03 for error in errors)
    idle_width = statistics.median(
        w for w, k in zip(half_widths, loads, strict=True) if k == "idle"
    )
    print(f"within 3%: {close} of {len(races)} (target: all); worst {max(errors):.1%}")
    print(f"interval covers 1.0: {sum(covered)} of {len(races)} (target 35 of 40)")
    print(f"median half-width when idle: {idle_width:.1%} (target under 3%)")
    print(f"marked noisy: {sum(noisy[::2])} idle races, {sum(noisy[1::2])} beside bursts")
    print_spread_between(calm)
    met = close == len(races) and sum(covered) >= 0.875 * len(races) and idle_width < 0.03
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
