"""Users' text files: UTF-8, or UTF-16 with a byte-order mark."""

import re
from collections.abc import Iterator
from pathlib import Path

from modelrace.errors import BadInput

MAX_LINE_CHARACTERS = 1 << 20
_UNDECODED = re.compile("[\udc80-\udcff]")

Line = tuple[int, str]


def lines_of(path: Path, longest: int = MAX_LINE_CHARACTERS) -> Iterator[Line]:
    """Each line with its number, and without its ending."""
    import webencodings  # side environments import this module, and read no file

    try:
        with path.open("rb") as raw:
            start = raw.read(4)
        if start == b"PK\x03\x04":
            raise BadInput(f"{path.name} is a workbook or a zip file. Save it as text.")
        encoding = webencodings.decode(start, webencodings.UTF8)[1].name
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            lines = iter(lambda: file.readline(longest), "")
            for number, line in enumerate(lines, 1):
                _require_text(line, longest, path, number)
                yield number, line.removesuffix("\n").removeprefix("\N{BYTE ORDER MARK}")
    except OSError as error:
        raise BadInput(f"Can't read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path.name} is damaged UTF-16. Save it as UTF-8.") from error


def read_text(path: Path, most_mib: int) -> str:
    if path.is_file() and path.stat().st_size > most_mib << 20:
        raise BadInput(f"{path} is larger than {most_mib} MiB, the limit.")
    return "".join(f"{line}\n" for _, line in lines_of(path, (most_mib << 20) + 1))


def _require_text(line: str, longest: int, path: Path, number: int) -> None:
    if len(line) == longest:
        raise BadInput(f"{path.name}, line {number} is over the limit of {longest >> 20} MiB.")
    if "\0" in line:
        raise BadInput(f"{path.name}, line {number} holds a NUL. Save it as UTF-8 text.")
    if _UNDECODED.search(line):
        raise BadInput(f"{path.name}, line {number}: this is not UTF-8. Save it as UTF-8.")
