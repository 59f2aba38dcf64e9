"""An input as --input-shape states it: name, sizes, type and range of values."""

import math
import re
from dataclasses import dataclass

from modelrace.errors import BadInput, unknown_name

Bounds = tuple[int | float, int | float]
"""The least and the greatest value."""

LIMITS: dict[str, Bounds] = {
    "float32": (-3.4e38, 3.4e38),
    "int64": (-(2**63), 2**63 - 1),
    "int32": (-(2**31), 2**31 - 1),
    "uint8": (0, 255),
    "bool": (0, 1),
}
_ALIASES = {"float": "float32", "fp32": "float32", "int": "int64", "long": "int64"}
_NUMBER = r"[-+]?(?:inf|(?:[0-9]{1,39}(?:\.[0-9]{1,39})?|\.[0-9]{1,39})(?:[eE][-+]?[0-9]{1,2})?)"
_SHAPE = re.compile(
    r"(?:(?P<name>[^\W\d]\w*)=)?[(\[]?(?P<sizes>[0-9]{1,9}(?:[,x][0-9]{1,9})*),?[)\]]?"
    rf"(?::(?P<dtype>\w+))?(?::(?P<low>{_NUMBER})\.\.(?P<high>{_NUMBER}))?"
)


@dataclass(frozen=True)
class InputShape:
    sizes: tuple[int, ...]
    name: str | None = None
    dtype: str = "float32"
    values: Bounds | None = None

    @classmethod
    def parse(cls, text: str) -> "InputShape":
        match = _SHAPE.fullmatch(re.sub(r"\s*([,x=:()\[\]]|\.\.)\s*", r"\1", text.strip()))
        sizes = tuple(map(int, re.split("[,x]", match["sizes"]))) if match else (0,)
        if not match or 0 in sizes:
            raise BadInput(
                f"expected sizes of 1 or more, as in 1,10,5 or ids=1,128:int64:0..999, not '{text}'"
            )
        dtype = match["dtype"] or "float32"
        dtype = _ALIASES.get(dtype, dtype)
        if dtype not in LIMITS:
            raise unknown_name("input type", dtype, LIMITS)
        values = _bounds(match["low"], match["high"], dtype, text) if match["low"] else None
        return cls(sizes, match["name"], dtype, values)

    def __str__(self) -> str:
        name = f"{self.name}=" if self.name else ""
        dtype = "" if self.dtype == "float32" and not self.values else f":{self.dtype}"
        values = f":{spell_bounds(self.values)}" if self.values else ""
        return name + ",".join(map(str, self.sizes)) + dtype + values


def spell_bounds(bounds: Bounds) -> str:
    return "..".join(repr(bound).removesuffix(".0") for bound in bounds)


def _bounds(low: str, high: str, dtype: str, text: str) -> Bounds:
    least, most = (int(n) if n.lstrip("+-").isdecimal() else float(n) for n in (low, high))
    if not (math.isfinite(least) and math.isfinite(most) and least <= most):
        raise BadInput(f"a range is two finite numbers, and starts low, unlike '{text}'")
    lowest, highest = LIMITS[dtype]
    if most < lowest or least > highest:
        raise BadInput(f"{dtype} holds no value in the range of '{text}'")
    least, most = max(least, lowest), min(most, highest)
    if dtype == "float32":
        return float(least), float(most)
    if least % 1 or most % 1:
        raise BadInput(f"the range of {dtype} is two whole numbers, unlike '{text}'")
    return int(least), int(most)
