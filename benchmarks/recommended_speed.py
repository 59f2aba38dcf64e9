"""How many times as fast as eager is the contestant that we recommend?

ResNet-18 races in fp32 and int8, gated on labelled ImageNet photos, and the TCN with the defaults.
Exits with 1 when a target is missed. Run nothing else meanwhile.
"""

import argparse
import sys
import tempfile

from modelrace.api.racing import race_suite
from modelrace.cli.output import set_up_screen
from modelrace.report.terminal import print_results
from modelrace.report.verdict import winner
from modelrace.store.layout import Store
from modelrace.suite.load import load_suite


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="labelled ImageNet photos, in any form that --data takes")
    parser.add_argument("--store", help="keep the runs here")
    arguments = parser.parse_args()
    set_up_screen()
    races = [
        ("timm:resnet18.a1_in1k", {"precision": "fp32,int8", "data": arguments.data}, 2.3),
        ("builtin:tcn", {}, 7),
    ]
    missed = False
    with tempfile.TemporaryDirectory() as store:
        for model, options, target in races:
            rows = race_suite(load_suite(model, options), Store.at(arguments.store or store))
            print_results(rows)
            best = winner(rows)
            assert best
            print(f"{model}: {best['contestant']}, {best['speedup']:.2f} (target {target})\n")
            missed |= best["speedup"] < target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
