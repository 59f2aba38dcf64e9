"""How many times as fast as eager does the recommended contestant generate, inside the gate?

Each model is raced with 32 + 64 tokens and the default gate, on 8 windows of DATA, such as
WikiText-2's wiki.test.raw. Exits with 1 under a target, or unless the host was quiet. Run nothing
else meanwhile.
"""

import argparse
import sys
import tempfile

import modelrace
from modelrace.cli.output import set_up_screen
from modelrace.report.terminal import print_results
from modelrace.report.verdict import winner
from modelrace.store.layout import Store
from modelrace.store.tables import read_table

TARGETS = {"HuggingFaceTB/SmolLM2-135M-Instruct": 3.5, "distilbert/distilgpt2": 2.5}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--models", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--engines", default="openvino,onnxruntime,llama-cpp")
    parser.add_argument("--precision", default="int8,int4")
    parser.add_argument("--store", help="to keep the exports")
    arguments, missed = parser.parse_args(), False
    options = {key: getattr(arguments, key) for key in ("data", "engines", "precision")}
    set_up_screen()
    for model in arguments.models:
        with tempfile.TemporaryDirectory() as empty:
            store = arguments.store or empty
            frame = modelrace.run(f"hf:{model}", store=store, max_samples=8, budget=10, **options)
            rows = read_table(Store.at(store), "results", frame.run_id[0]).to_pylist()
        print_results(rows)
        best = winner(rows)
        print(
            f"{model}: {best['contestant']} is {best['speedup']:.2f} times eager "
            f"({best['speedup_low']:.2f} to {best['speedup_high']:.2f}); target {TARGETS[model]}"
        )
        missed |= best["speedup"] < TARGETS[model] or best["noisy"]
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
