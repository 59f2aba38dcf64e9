"""Sources with their targets: a table, or two files of aligned lines."""

import re
from collections.abc import Iterator
from pathlib import Path

from modelrace.datasets import folders, naming, readers
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.tables import Cells, Table
from modelrace.datasets.text_files import lines_of
from modelrace.datasets.texts import files, plain
from modelrace.errors import BadInput, OtherLayout
from modelrace.spec.cases import Data

_SOURCES = (
    *("source", "src", "source_text", "input", "input_text", "inputs", "article", "document"),
    *("dialogue", "text", "sentence"),
)
_TARGETS = (
    *("target", "tgt", "trg", "target_text", "targets", "output", "output_text", "reference"),
    *("ref", "translation", "summary", "highlights", "label"),
)
_LANGUAGES = ("en", "de", "fr", "es", "ro", "ru", "zh", "english", "german", "french", "spanish")
_DIRECTION = re.compile(r"(?<![a-z])([a-z]{2,3})[-_2]([a-z]{2,3})\.(\1|\2)$")
_HEADING = re.compile(r"[a-z]{2,3}([-_]\w{2,4})?|(?i:\w+ (words|sentences?|text)(/\w+)?)")
_ADVICE = "Name them with --set input_column=A --set label_column=B."


def open_parallel(data: Data) -> Dataset:
    path = Path(data.source)
    if path.is_dir() and (sources := [f for f in folders.visible(path) if _target_of(f, data)]):
        return readers.open_files(path, sources, data, _open_file)
    return files.open_split(data, _open_file, (".txt",))


def _open_file(path: Path, data: Data) -> Dataset:
    if target := _target_of(path, data):
        return _aligned(path, target)
    if path.suffix.lower() not in (*readers.TABLES, ".txt", ".json"):
        raise OtherLayout(
            f"{path.name} is no table, and no source with one file of targets beside it, as "
            "test.en-de.en is with test.en-de.de, or test.src with test.tgt."
        )
    table = files.open_table(path, data, (*_SOURCES, *_TARGETS, *_LANGUAGES))
    if path.suffix.lower() == ".txt" and not (table.delimiter == "\t" and table.columns[1:]):
        return plain.from_lines(path)
    return _from_table(table, data)


def _target_of(path: Path, data: Data) -> Path | None:
    """If this is a file of sources: by its ending, or by the direction in its name."""
    if path.suffix.lower() == ".txt" and path.is_file():
        return _beside_a_txt(path)
    ending, name = path.suffix[1:].lower(), path.name.lower()
    if not path.is_file() or path.suffix.lower() in (*readers.TABLES, ".json", ""):
        return None
    others = {
        each.suffix[1:].lower(): each
        for each in folders.visible(path.parent)
        if each.stem == path.stem and each != path
    }
    wanted: tuple[str, ...] = _TARGETS if ending in _SOURCES else ()
    if data.input_columns and data.label_column:
        wanted = (data.label_column.lower(),) if ending == data.input_columns[0].lower() else ()
    elif direction := _DIRECTION.search(name):
        is_named = path == Path(data.source)
        other = direction[2] if ending == direction[1] else direction[1]
        wanted = (other,) if is_named or ending == direction[1] else ()
    elif path == Path(data.source) and len(others) == 1 and ending not in _TARGETS:
        wanted = (*others,)
    return next((others[each] for each in wanted if each in others), None)


def _beside_a_txt(path: Path) -> Path | None:
    """As target.txt is beside source.txt, or test.en-de.de.txt beside test.en-de.en.txt."""
    swaps = (("source", "target"), ("src", "tgt"), (r"(\w+)-(\w+)\.\1(?=\.)", r"\1-\2.\2"))
    others = (path.with_name(re.sub(*swap, path.name)) for swap in swaps)
    return next((other for other in others if other != path and other.is_file()), None)


def _aligned(source: Path, target: Path) -> Dataset:
    def samples() -> Iterator[Sample]:
        counts = [
            max((n for n, line in lines_of(f) if line.strip()), default=0) for f in (source, target)
        ]
        if counts[0] != counts[1]:
            raise BadInput(
                f"{source.name} has {counts[0]:,} lines, and {target.name} has {counts[1]:,}. "
                "Each line must be the other's translation."
            )
        for (number, text), (_, wanted) in zip(lines_of(source), lines_of(target), strict=False):
            if bool(text.strip()) != bool(wanted.strip()):
                empty = target if text.strip() else source
                raise BadInput(f"{empty.name}, line {number} is empty, unlike its partner.")
            if text.strip():
                yield Sample(f"{source.name}, line {number}", text.strip(), wanted.strip())

    return Dataset(
        source.name, samples, notes=[f"with targets from {target.name}"], beside=[target]
    )


def _from_table(table: Table, data: Data) -> Dataset:
    table = _unnested(table)
    source = files.column_of(table, _SOURCES, next(iter(data.input_columns), None))
    target = files.column_of(table, _TARGETS, data.label_column)
    rest = [c for c in naming.unclaimed(table.columns, None) if c not in (source, target)]
    rivals = [column for column in rest if naming.plain(column) in _SOURCES]
    if source and rivals and not data.input_columns:
        raise BadInput(f"The source in {table.name} may be {source} or {rivals[0]}. {_ADVICE}")
    # Beside a column called text, another is more likely its language or its author.
    is_pair = not source or naming.plain(source) not in ("text", "sentence") or data.input_columns
    # A dict's languages are in alphabetical order, which says nothing of the direction.
    if not source and len(rest) in ((1,) if target else (1, 2)) and table.delimiter != "":
        source, *rest = rest
    if not target and len(rest) == 1 and source and is_pair:
        target, *rest = rest
    if not source or source == target or (rest and not target):
        has = naming.listed(table.columns, 12) if files.has_header(table) else "no header"
        raise OtherLayout(
            f"{table.name} needs the columns source and target. It has {has}. {_ADVICE}"
        )

    def samples() -> Iterator[Sample]:
        for index, (where, row) in enumerate(table.rows([source, *filter(None, [target])])):
            cells = [str(cell).strip() for cell in row.values()]
            if not (index or files.has_header(table)) and all(map(_HEADING.fullmatch, cells)):
                files.note_once(table.notes, f"took {where} for a header")
                continue
            label = files.text_in(row.get(target), where, target).strip() if target else None
            yield Sample(where, files.text_in(row.get(source), where, source).strip(), label)

    if target and naming.plain(source) not in _SOURCES:
        table.notes.insert(0, f"sources from column {source}, and targets from {target}")
    else:
        table.notes[:0] = naming.columns_used([source], target, table.columns)
    return Dataset(table.name, samples, notes=table.notes, label_column=target)


def _unnested(table: Table) -> Table:
    """Hugging Face's translation sets have one column, with a text for each language."""
    column = files.column_of(table, ["translation"])
    first = next(iter(files.first_rows(table, 1)), {}).get(column or "")
    if not (column and isinstance(first, dict)):
        return table

    def rows(_: object) -> Iterator[tuple[str, Cells]]:
        for where, row in table.rows([column]):
            yield where, row[column] if isinstance(row.get(column), dict) else {}

    return Table(table.name, list(first), rows, delimiter="", notes=table.notes)
