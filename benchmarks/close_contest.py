"""Does a contestant with 5% more work lose, under the rule that stops a race early?

Stacks of 20 and 21 equal convolutions race on OpenVINO, with default settings and new launchers
every time. A tie is not a loss. Exits with 1 under 19 in 20. Run nothing else meanwhile.
"""

import argparse
import dataclasses
import sys
import tempfile
from pathlib import Path

from modelrace.pipeline.benchmark import race_entries
from modelrace.pipeline.compile_cache import compile_entry
from modelrace.pipeline.entries import create_entry
from modelrace.pipeline.export import export_entry
from modelrace.pipeline.prepare import prepare_case
from modelrace.pipeline.records import Entry, Run
from modelrace.pipeline.verify import verify_entry
from modelrace.runner.host import available_cores
from modelrace.runner.launchers import launchers
from modelrace.spec.settings import Setting
from modelrace.store.layout import Store
from modelrace.suite.load import load_suite

MODEL = """from torch import nn

def build(layers):
    blocks = (nn.Sequential(nn.Conv2d(64, 64, 3, padding=1), nn.ReLU()) for _ in range(layers))
    net = nn.Sequential(*blocks)
    for block in net:
        nn.init.kaiming_normal_(block[0].weight)
    return net
"""


def verified(folder: Path, layers: int) -> tuple[Run, Entry]:
    options = {"input_shape": "1,64,32,32", "args": {"layers": layers}}
    run = Run.begin(load_suite(f"{folder}/net.py:build", options), Store.at(folder / "store"))
    prepared = prepare_case(run, run.suite.cases()[0], 1)
    entry = export_entry(run, create_entry(run, prepared, Setting("openvino"), f"{layers} layers"))
    entry = verify_entry(run, compile_entry(run, entry, available_cores()), available_cores())
    assert entry.ok, entry.reason
    return run, dataclasses.replace(entry, launcher_copy=layers)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--races", type=int, default=20)
    races, losses = parser.parse_args().races, 0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "net.py").write_text(MODEL)
        with launchers.held():
            (run, light), (_, heavy) = (verified(Path(folder), layers) for layers in (20, 21))
        for number in range(1, races + 1):
            with launchers.held():
                raced = race_entries(run, [light, heavy], available_cores())
            ratio, processes = raced.speedup(heavy.name), len(raced.record.starts[heavy.name])
            assert ratio
            losses += ratio.high < 1
            figures = f"{ratio.value:.3f} ({ratio.low:.3f}-{ratio.high:.3f})"
            print(f"{number:2} {figures}, {processes} processes", flush=True)
    print(f"5% more work lost {losses} of {races} (target 19 of 20)")
    return int(losses < 0.95 * races)


if __name__ == "__main__":
    sys.exit(main())
