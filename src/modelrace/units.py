"""Figures as people read them. A figure that wasn't measured is a dash."""

import json
import math
from collections.abc import Iterable
from decimal import Decimal

NOT_MEASURED = "-"


def figure(value: float | None, unit: str = "") -> str:
    """Three significant digits, with no exponent."""
    if value is None:
        return NOT_MEASURED
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:.{decimals}f} {unit}".rstrip()


def rough(value: float) -> str:
    """Two significant digits, with no exponent."""
    return f"{Decimal(f'{value:.2g}'):f}"


def size(value: int | None) -> str:
    if value is None:
        return NOT_MEASURED
    scale, unit = unit_of_size(value)
    return f"{value} B" if scale == 1 else figure(value / scale, unit)


def unit_of_size(value: int) -> tuple[float, str]:
    """Its bytes, and its name."""
    scale, prefix = _prefix(value, ("", "k", "M", "G"))
    return scale, f"{prefix}B"


def operations(value: int, unit: str) -> str:
    scale, prefix = _prefix(value, ("", "k", "M", "G", "T"))
    return f"{value / scale:.4g} {prefix}{unit}"


def ratio(value: float) -> str:
    return f"{value:.2f}" if value >= 0.1 else figure(value)


def share(value: float | None) -> str:
    """Only all is 100%."""
    if value is None or not math.isfinite(value):
        return score(value)
    return "100%" if value == 1 else f"{value if value > 1 else min(value, 0.9999):.2%}"


def score(value: float | None) -> str:
    return NOT_MEASURED if value is None else f"{value:.5g}"


def shape(sizes: Iterable[int]) -> str:
    return "x".join(map(str, sizes)) or "scalar"


def shapes(stored: str) -> str:
    return " + ".join(map(shape, json.loads(stored)))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _prefix(value: int, prefixes: tuple[str, ...]) -> tuple[int, str]:
    step = min(len(prefixes) - 1, (len(str(value)) - 1) // 3)
    return 1000**step, prefixes[step]


def commit(name: str) -> str:
    """Shortened, but for its -dirty."""
    return name[:10] + name[40:]
