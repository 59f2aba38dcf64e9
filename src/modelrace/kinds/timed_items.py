"""Choosing the real items that contestants are timed on."""


def fair_quantiles(count: int) -> list[float]:
    """Evenly spread, in an order of which any run is a fair mix."""
    ranks = sorted(range(count), key=lambda rank: f"{rank:08b}"[::-1])
    return [(rank + 0.5) / count for rank in ranks]
