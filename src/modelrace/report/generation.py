"""A language model's own tables: speed and quality side by side, and the speed at each loss."""

from collections.abc import Sequence

from modelrace import units
from modelrace.race.gate import most_divergence
from modelrace.report.cells import Cells
from modelrace.spec.scores import PERPLEXITY
from modelrace.store.tables import Row

_LEVELS = (1.01, 1.02, 1.05, 1.1, 1.25, 1.5)


def generation_tables(race: Sequence[Row], prefix: str) -> list[Cells]:
    scored = [row for row in race if row["perplexity_ratio"] is not None]
    if not scored:
        return []
    figures = [
        "bits",
        "prompt tokens/s",
        "decode tokens/s",
        "perplexity / eager's",
        "KL",
        "top token",
    ]
    tables = [Cells([f"{prefix}engine"], figures, [_figures(row) for row in scored])]
    if any(row["gate_measure"] == PERPLEXITY for row in scored):
        words = [f"{prefix}with --gate", "fastest"]
        tables.append(Cells(words, ["perplexity / eager's", "speed-up (95%)"], _levels(scored)))
    return tables


def _figures(row: Row) -> list[str]:
    return [
        row["contestant"],
        *map(
            units.figure,
            (row[c] for c in ("bits_per_weight", "prompt_tokens_per_s", "decode_tokens_per_s")),
        ),
        f"{row['perplexity_ratio']:.4f}",
        f"{row['kl_divergence']:.4f}",
        units.share(row["agreement"]),
    ]


def _levels(scored: Sequence[Row]) -> list[list[str]]:
    """A row for each level at which another contestant would be the fastest."""
    timed = [(row, "speedup") for row in scored if row["rank"] and row["speedup"]]
    timed += [(row, "refused_speedup") for row in scored if row["refused_speedup"]]
    limits = {row["gate_limit"] for row in scored if row["gate_measure"] == PERPLEXITY}
    rows: list[list[str]] = []
    for level in sorted({*_LEVELS, *limits}):
        within = [
            pair for pair in timed if pair[0]["precision"] == "fp32" or _passes(pair[0], level)
        ]
        row, column = max(within, key=lambda pair: pair[0][pair[1]], default=(None, ""))
        if row and (not rows or rows[-1][1] != row["contestant"]):
            value, low, high = (units.ratio(row[column + end]) for end in ("", "_low", "_high"))
            ratio = f"{row['perplexity_ratio']:.4f}"
            rows.append([f"{level:g}", row["contestant"], ratio, f"{value}x ({low}-{high})"])
    return rows


def _passes(row: Row, level: float) -> bool:
    return bool(row["perplexity_ratio"] <= level and row["kl_divergence"] <= most_divergence(level))
