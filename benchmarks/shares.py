"""Our wall time as a share of another program's, over several side-by-side repeats."""

import statistics
from collections.abc import Mapping, Sequence


def judge(pairs: Mapping[str, Sequence[tuple[float, float]]], targets: Mapping[str, float]) -> int:
    """From our seconds and theirs in each repeat. Gives 1 if a median misses its target."""
    missed = False
    for name, target in targets.items():
        ours_s, theirs_s = map(statistics.median, zip(*pairs[name], strict=True))
        shares = sorted(ours / theirs for ours, theirs in pairs[name])
        share, each = statistics.median(shares), ", ".join(f"{share:.2f}" for share in shares)
        print(f"{name}: {ours_s:.0f} s against {theirs_s:.0f} s, {share:.2f} ({each})", end="")
        print(f", target {target}")
        missed |= share > target
    return int(missed)
