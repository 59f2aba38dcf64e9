"""Are two different engines marked noisy beside a busy process, and only then?

Exits with 1 when any race is marked wrongly. Run nothing else meanwhile.
"""

import argparse
import sys
import tempfile

from cpu_load import cpu_load

import modelrace
from modelrace.cli.output import set_up_screen
from modelrace.progress import progress
from modelrace.runner.launchers import launchers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="timm:resnet18.a1_in1k")
    parser.add_argument("--races", type=int, default=3, help="of each kind")
    arguments = parser.parse_args()
    set_up_screen()
    progress.disabled = True

    from modelrace.orchestration.server import prefect_api

    wrong = 0
    with prefect_api(), launchers.held(), tempfile.TemporaryDirectory() as store:
        for load in ("idle", "steady") * arguments.races:
            with cpu_load(load):
                rows = modelrace.run(arguments.model, engines="openvino", store=store)
            row = rows.set_index("engine").loc["openvino"]
            wrong += row.noisy != (load == "steady")
            print(f"{load:6} noisy={row.noisy} openvino over eager {row.speedup:.2f}", flush=True)
    print(f"marked wrongly: {wrong} of {2 * arguments.races}")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
