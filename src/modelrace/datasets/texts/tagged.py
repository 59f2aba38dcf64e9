"""Sentences with a tag for each word: CoNLL columns, or a table of tokens and ner_tags.

A sample is a tuple of words and a list of tags. A tag with no name is its number, as text.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from modelrace.datasets import naming
from modelrace.datasets.delimited import split
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.tables import Table
from modelrace.datasets.text_files import Line, lines_of
from modelrace.datasets.texts.files import column_of, first_rows
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".txt")
WORDS = ("tokens", "words", "token", "word")
_TAGS = ("ner_tags", "tags", "labels", "ner", "ner_tag", "tag", "label")
NAMES = (*WORDS, *_TAGS)
_TAG = re.compile(r"O|[BIESLUM][-_]\S+", re.IGNORECASE)
_SEPARATORS = (r"\t+", r"[ \t]+", ";", ",")
_SHOWING_THE_FORM = 400


def from_table(table: Table, data: Data) -> Dataset | None:
    words = column_of(table, WORDS, next(iter(data.input_columns), None))
    if not (words and all(isinstance(row.get(words), list) for row in first_rows(table, 1))):
        return None
    tags = column_of(table, _TAGS, data.label_column)
    names = table.class_names(tags)

    def named(tag: Any, where: str) -> str:
        if isinstance(tag, int) and names and not 0 <= tag < len(names):
            raise BadInput(f"{where} has the tag {tag}, and only {len(names)} tags have names.")
        if not isinstance(tag, int | str) or tag == "":
            raise BadInput(f"{where} has a word with no tag in {tags}.")
        return names[tag] if isinstance(tag, int) and names else str(tag)

    def samples() -> Iterator[Sample]:
        for where, row in table.rows([words, *filter(None, [tags])]):
            own, labels = row.get(words), row.get(tags) if tags else None
            if not (isinstance(own, list) and all(isinstance(word, str) for word in own)):
                raise BadInput(f"{where} has no list of words in {words}.")
            if tags and not (isinstance(labels, list) and len(labels) == len(own)):
                raise BadInput(f"{where} needs a tag in {tags} for each of its {len(own)} words.")
            if own:
                yield Sample(where, tuple(own), labels and [named(tag, where) for tag in labels])

    table.notes[:0] = naming.columns_used([words], tags, table.columns)
    return Dataset(table.name, samples, names, table.notes, tags)


def from_columns(path: Path, data: Data) -> Dataset | None:
    """None unless most lines are a word and its tag. By default that is in the last column."""
    first = [line for _, line in itertools.islice(lines_of(path), _SHOWING_THE_FORM)]
    lines = [line for line in first if not _ends_sentence(line)]
    for separator in _SEPARATORS:
        rows = [_fields(line, separator) for line in lines]
        ((width, usual),) = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        tagged = [row for row in rows if len(row) == width > 1 and _TAG.fullmatch(row[-1])]
        # Parts of speech have no prefix, so only their even columns show what they are.
        is_even = width > 1 and usual == len(rows) and len(rows) + 1 < len(first) < 1.5 * len(rows)
        if 2 * len(tagged) > len(rows) or (is_even and separator in _SEPARATORS[:2]):
            return _Columns(path, data, separator, width, rows, not is_even).dataset()
    return None


def _ends_sentence(line: str) -> bool:
    return not line.strip(' \t;,"') or line.lstrip('"').startswith("-DOCSTART-")


def _fields(line: str, separator: str) -> list[str]:
    if separator in ";,":
        return [field.strip() for field in split([line], separator) or line.split(separator)]
    return [field.strip(" ") for field in re.split(separator, line.strip(" \t"))]


class _Columns:
    def __init__(
        self,
        path: Path,
        data: Data,
        separator: str,
        width: int,
        first: list[list[str]],
        prefixed: bool,
    ) -> None:
        self._path, self._separator, self._width = path, separator, width
        even = [row for row in first if len(row) == width]
        self._prefixed = prefixed and 2 * sum(bool(_TAG.fullmatch(r[-1])) for r in even) > len(even)
        is_numbered = width > 2 and 10 * sum(row[0].isdecimal() for row in even) > 9 * len(even)
        self._word = self._column(next(iter(data.input_columns), None), int(is_numbered))
        self._tag = self._column(data.label_column, width - 1)
        self._prefixed &= self._tag == width - 1

    def dataset(self) -> Dataset:
        note = f"words from column {self._word + 1} and tags from column {self._tag + 1}"
        return Dataset(self._path.name, self._samples, notes=[note] * (self._width > 2))

    def _column(self, given: str | None, default: int) -> int:
        if given and not (given.isdecimal() and 1 <= int(given) <= self._width):
            raise BadInput(f"{self._path.name} has columns 1 to {self._width}, and no {given}.")
        return int(given) - 1 if given else default

    def _samples(self) -> Iterator[Sample]:
        begun = False
        for ends, lines in itertools.groupby(lines_of(self._path), lambda l: _ends_sentence(l[1])):  # noqa: E741
            if not ends and (rows := list(self._rows(lines, begun))):
                begun, (numbers, words, tags) = True, zip(*rows, strict=True)
                yield Sample(f"{self._path.name}, line {numbers[0]}", words, list(tags))

    def _rows(self, lines: Iterator[Line], begun: bool) -> Iterator[tuple[int, str, str]]:
        """Comments may open a sentence, and a title or a header the file."""
        inside = False
        for number, line in lines:
            fields, where = _fields(line, self._separator), f"{self._path.name}, line {number}"
            is_even = len(fields) == self._width
            is_tagged = is_even and bool(fields[self._tag]) and fields[self._word] != ""
            is_tagged = is_tagged and (
                not self._prefixed or bool(_TAG.fullmatch(fields[self._tag]))
            )
            is_header = not (begun or inside) and naming.plain(fields[-1]) in _TAGS
            if is_tagged and not is_header:
                inside = True
                yield number, fields[self._word], fields[self._tag]
            elif not inside and (line.startswith("#") or is_header or (number == 1 and not begun)):
                continue
            elif is_even:
                raise BadInput(f"{where} needs a word and a tag such as O or B-PER: {line:.60}")
            else:
                raise BadInput(
                    f"{where} has {len(fields)} columns where the others have {self._width}."
                )
