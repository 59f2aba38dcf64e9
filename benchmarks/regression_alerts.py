"""Does compare stay quiet on an unchanged model, and catch one that does 10% more work?

Each night is a real run and a real comparison with the first, on eager and OpenVINO. An unchanged
model has a comment edited, or compare would know it for the same and race nothing. Every other
night runs beside bursts of CPU load. Exits with 1 when a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from cpu_load import cpu_load

import modelrace
from modelrace.cli.output import set_up_screen
from modelrace.progress import progress
from modelrace.runner.launchers import launchers

MODEL = """# night {night}
from torch import nn

def build():
    layers = (nn.Sequential(nn.Conv2d(32, 32, 3, padding=1), nn.ReLU()) for _ in range({layers}))
    return nn.Sequential(*layers)
"""


def night(folder: Path, number: int, layers: int, budget_s: float) -> dict[str, tuple[str, str]]:
    """For each engine, what compare made of its latency. Any other regression is under 'other'."""
    (file := folder / "net.py").write_text(MODEL.format(night=number, layers=layers))
    options = {"input_shape": "1,32,48,48", "engines": "openvino", "budget": 1}
    modelrace.run(f"{file}:build", store=folder / "store", **options)
    found = modelrace.compare(budget=budget_s, store=folder / "store")
    return {
        each.engine if each.measure == "latency" else "other": (each.outcome, f"{each.ratio:.3f}")
        for each in found.itertuples()
        if each.measure == "latency" or (each.outcome == "regression" and layers == 10)
    }


def record(store: Path, file: Path) -> None:
    """Each night's p50 beside the first night's, and its rematch, as the rules' tests take them."""
    rows = modelrace.results(store)
    rows["night"] = rows.run_id.rank(method="dense").astype(int) - 1
    rows["layers"] = 10 + (rows.params > rows.params.min())
    rows["first_ms"] = rows.groupby("engine").latency_p50_ms.transform("first")
    rows["night_ms"] = rows.latency_p50_ms
    rematches = modelrace.results(store, table="rematches").set_index("contestant_id")
    rematches = rematches[["latency_ratio", "latency_low", "latency_high", "noisy"]].astype(float)
    nights = rows.set_index("contestant_id")[["night", "engine", "layers", "first_ms", "night_ms"]]
    nights.join(rematches, how="inner").to_csv(file, index=False, float_format="%.4g")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=5, help="of each side of a rematch")
    parser.add_argument("--record", type=Path, help="a CSV file to write the nights to")
    arguments = parser.parse_args()
    budget_s = arguments.budget
    set_up_screen()
    progress.disabled = True

    from modelrace.orchestration.server import prefect_api

    alerts, caught, unconfirmed = 0, 0, 0
    with prefect_api(), launchers.held(), tempfile.TemporaryDirectory() as folder:
        night(Path(folder), 0, 10, budget_s)
        for number in range(1, 31):
            layers, load = 11 if number % 3 == 0 else 10, ("idle", "bursts")[number % 2]
            with cpu_load(load, seed=number):
                outcomes = night(Path(folder), number, layers, budget_s)
            print(f"{number:2} {layers} layers, {load:6} {outcomes}", flush=True)
            regressed = [outcome == "regression" for outcome, _ in outcomes.values()]
            alerts += layers == 10 and any(regressed)
            caught += layers == 11 and any(regressed)
            unconfirmed += sum(outcome == "unconfirmed" for outcome, _ in outcomes.values())
        if arguments.record:
            record(Path(folder, "store"), arguments.record)
    print(f"unchanged: {alerts} alerts in 20 (target 0)")
    print(f"10% more work: caught in {caught} of 10 (target 9); {unconfirmed} of 60 unconfirmed")
    return int(alerts > 0 or caught < 9)


if __name__ == "__main__":
    sys.exit(main())
