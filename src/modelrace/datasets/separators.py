"""Numbers with a decimal comma, or with a separator between thousands."""

import re
from collections.abc import Callable, Iterable

from modelrace.errors import BadInput

_TWO_WAYS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# Such as 2,5 or 1.250,5: any separator of thousands is the other mark.
_LAST_MARK = re.compile(
    r"[-+]?(?:[0-9]*|[0-9]{1,3}(?:,[0-9]{3})+(?=\.)|[0-9]{1,3}(?:\.[0-9]{3})+(?=,))"
    r"([.,])[0-9]+(?:[eE][-+]?[0-9]+)?"
)
_MILLIONS = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}(?:\1[0-9]{3})+")
_SPACED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:[\s'][0-9]{3})+(?:[.,][0-9]+)?")
_ENOUGH_SHOWN = 1000


def decimal_mark(numbers: Iterable[str], delimiter: str | None) -> str | None:
    """The one that the file's numbers show. With commas between cells, the point by default."""
    shown: list[str] = []
    has_commas = False
    for text in numbers:
        if _TWO_WAYS.fullmatch(text):
            has_commas |= "," in text
        elif mark := _mark_in(text):
            shown.append(mark)
        if len(shown) == _ENOUGH_SHOWN:
            break
    marks = set(shown) or ({"."} if delimiter == "," and not has_commas else set())
    return marks.pop() if len(marks) == 1 else None


def with_point(text: str, files_mark: Callable[[], str | None], place: str) -> str:
    """A number as Python writes it. Other text comes back as it is."""
    text = text.replace("\N{MINUS SIGN}", "-")
    if _SPACED.fullmatch(text):
        text = re.sub(r"[\s']", "", text)
    if not _TWO_WAYS.fullmatch(text):
        mark = _mark_in(text)
    elif (mark := files_mark()) is None:
        raise BadInput(
            f"{place} is {text}, which reads two ways. Write it with no thousands separator, "
            "or with another number of decimals."
        )
    return text.replace(_other(mark), "").replace(mark, ".") if mark else text


def _mark_in(text: str) -> str | None:
    if match := _LAST_MARK.fullmatch(text):
        return match[1]
    return _other(match[1]) if (match := _MILLIONS.fullmatch(text)) else None


def _other(mark: str) -> str:
    return "." if mark == "," else ","
