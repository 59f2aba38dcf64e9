"""How many times eager's tokens per second does OpenVINO generate? distilgpt2, 32 + 64 tokens.

Exits with 1 under 1.8, or unless the texts are equal and the host was quiet. Run nothing else
meanwhile.
"""

import sys
import tempfile

import modelrace
from modelrace.cli.output import set_up_screen

TARGET = 1.8


def main() -> int:
    set_up_screen()
    options = {"engines": "openvino", "prompt_length": 32, "new_tokens": 64, "budget": 20}
    with tempfile.TemporaryDirectory() as store:
        rows = modelrace.run("hf:distilbert/distilgpt2", store=store, **options).set_index("engine")
    eager, row = rows.loc["eager"], rows.loc["openvino"]
    same = row.generated_text == eager.generated_text
    print(f"tokens/s: eager {eager.tokens_per_s:.1f}, openvino {row.tokens_per_s:.1f}")
    print(f"ratio {row.speedup:.2f} ({row.speedup_low:.2f} to {row.speedup_high:.2f})")
    print(f"target at least {TARGET}; same text: {same}; noisy: {row.noisy}")
    return int(not (row.speedup >= TARGET and same and not row.noisy))


if __name__ == "__main__":
    sys.exit(main())
