"""JSON Lines: an object on each line, whose keys are the columns."""

import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from modelrace.datasets.tables import FIRST_ROWS, Table
from modelrace.datasets.text_files import lines_of
from modelrace.errors import BadInput

_ADVICE = "JSON Lines has one object on each line, as to_json(orient='records', lines=True) writes."


def open_table(path: Path) -> Table:
    def rows(_: Sequence[str] = ()) -> Iterator[tuple[str, dict[str, Any]]]:
        for number, line in lines_of(path):
            if line.strip():
                where = f"{path.name}, line {number}"
                yield where, _object_in(line, where)

    keys = (key for _, row in itertools.islice(rows(), FIRST_ROWS) for key in row)
    if not (columns := list(dict.fromkeys(keys))):
        raise BadInput(f"{path.name} is empty.")
    return Table(path.name, columns, rows, delimiter=",")


def _object_in(line: str, where: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except RecursionError:
        raise BadInput(f"{where} is nested too deeply.") from None
    except ValueError as error:
        raise BadInput(f"{where} is not JSON ({getattr(error, 'msg', error)}). {_ADVICE}") from None
    if not isinstance(row, dict):
        raise BadInput(f"{where} is not an object. {_ADVICE}")
    return row
