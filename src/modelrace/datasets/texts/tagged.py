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
from modelrace.datasets.text_files import lines_of
from modelrace.datasets.texts.files import column_of, first_rows
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".txt")
WORDS = ("tokens", "words", "token", "word")
_TAGS = ("ner_tags", "tags", "labels", "ner", "ner_tag", "tag", "label")
NAMES = (*WORDS, *_TAGS)
_TAG = re.compile(r"O|[BIESLUM][-_]\S+", re.IGNORECASE)
_SENTENCES = ("sentence_id", "sentence_#", "sentence", "sentence_idx", "sentence_no", "sent_id")
_SEPARATORS = "\t ;,"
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
    """None unless most lines are a word and its tag, with any other columns beside them."""
    first = [line for _, line in itertools.islice(lines_of(path), _SHOWING_THE_FORM)]
    lines = [line for line in first if not _ends_sentence(line)]
    for separator in _SEPARATORS:
        rows = [_fields(line, separator) for line in lines if not line.startswith("# ")]
        ((width, usual),) = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        even = [row for row in rows if len(row) == width]
        counts = (sum(bool(_TAG.fullmatch(row[at])) for row in even) for at in range(1, width))
        tags = [at for at, count in enumerate(counts, 1) if 2 * count > len(rows)]
        # Parts of speech have no prefix, so only their even columns show what they are.
        is_even = width > 1 and usual == len(rows) and len(rows) + 1 < len(first) < 1.5 * len(rows)
        if tags or (is_even and separator not in ";,"):
            return _Columns(path, data, separator, even, tags).dataset()
    return None


def _ends_sentence(line: str) -> bool:
    return not line.strip(' \t;,"') or line.lstrip('"').startswith("-DOCSTART-")


def _fields(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.split(r"[ \t]+", line.strip(" \t"))
    quoted = split([line], separator) if separator != "\t" else None
    return [field.strip(" ") for field in quoted or line.rstrip("\t").split(separator)]


class _Columns:
    """`first` are its first rows, and `tags` the columns that hold tags such as B-PER."""

    def __init__(
        self, path: Path, data: Data, separator: str, first: list[list[str]], tags: list[int]
    ) -> None:
        self._path, self._separator, self._width = path, separator, len(first[0])
        names = [naming.plain(name) for name in first[0]]
        is_header = not any(map(_TAG.fullmatch, (first[0][at] for at in tags)))
        self._header = first[0] if is_header and set(names) & set(_TAGS) else None
        self._names = names if self._header else []
        # Only the first of GermEval's two columns of tags is the usual one.
        is_numbered = self._width > 2 and 10 * sum(r[0].isdecimal() for r in first) > 8 * len(first)
        usual_tag = tags[0 if is_numbered else -1] if tags else self._width - 1
        self._word = self._column(next(iter(data.input_columns), None), WORDS, int(is_numbered))
        self._tag = self._column(data.label_column, _TAGS, usual_tag)
        self._sentence = self._column(None, _SENTENCES, -1)
        self._prefixed = self._tag in tags

    def dataset(self) -> Dataset:
        note = f"words from column {self._word + 1} and tags from column {self._tag + 1}"
        return Dataset(self._path.name, self._samples, notes=[note] * (self._width > 2))

    def _column(self, given: str | None, usual: tuple[str, ...], default: int) -> int:
        if given and given.isdecimal() and 1 <= int(given) <= self._width:
            return int(given) - 1
        if given and naming.plain(given) not in self._names:
            raise BadInput(f"{self._path.name} has columns 1 to {self._width}, and no {given}.")
        wanted = [naming.plain(given)] if given else usual
        return next((self._names.index(name) for name in wanted if name in self._names), default)

    def _samples(self) -> Iterator[Sample]:
        """A sentence ends at a blank line, or where a column of sentence ids has a new one."""
        rows: list[tuple[int, str, str]] = []
        sentence = ""
        for number, line in itertools.chain(lines_of(self._path), [(0, "")]):
            ends = _ends_sentence(line)
            fields = None if ends else self._checked(number, line, inside=bool(rows))
            own = fields[self._sentence] or sentence if fields and self._sentence >= 0 else sentence
            if rows and (ends or own != sentence):
                (numbers, words, tags), rows = zip(*rows, strict=True), []
                yield Sample(f"{self._path.name}, line {numbers[0]}", words, list(tags))
            if fields:
                rows.append((number, fields[self._word], fields[self._tag]))
                sentence = own

    def _checked(self, number: int, line: str, inside: bool) -> list[str] | None:
        """None for a header, a title, or a comment that opens a sentence."""
        fields, where = _fields(line, self._separator), f"{self._path.name}, line {number}"
        if fields == self._header:
            return None
        is_even = len(fields) == self._width
        is_filled = is_even and fields[self._word] and fields[self._tag]
        if is_filled and (not self._prefixed or _TAG.fullmatch(fields[self._tag])):
            return fields
        if not inside and (line.startswith("#") or number == 1):
            return None
        if is_even:
            raise BadInput(f"{where} needs a word and a tag such as O or B-PER: {line:.60}")
        raise BadInput(f"{where} has {len(fields)} columns where the others have {self._width}.")
