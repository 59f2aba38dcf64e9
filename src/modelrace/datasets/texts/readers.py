"""Finding the reader of each text task's data. Each raises OtherLayout for another task's."""

from pathlib import Path

from modelrace.datasets import naming, readers
from modelrace.datasets.samples import Dataset
from modelrace.datasets.tables import Table
from modelrace.datasets.texts import beir, files, pairs, plain, queries, squad, tagged
from modelrace.datasets.texts.corpus import Corpus
from modelrace.errors import BadInput, OtherLayout
from modelrace.spec.cases import Data

_NAME_THEM = "Or name the columns with --set input_column=A,B --set label_column=C."


def open_for_embedding(data: Data) -> Dataset:
    """Pairs with a score, queries with passages, or texts alone."""
    if corpus := beir.find(data):
        return corpus.for_retrieval()
    return files.open_split(data, _for_embedding, (".txt",))


def open_for_ranking(data: Data) -> Dataset:
    if corpus := beir.find(data):
        return corpus.for_reranking()
    return files.open_split(data, _for_ranking, (".txt",))


def open_tagged(data: Data) -> Dataset:
    """Or texts alone."""
    return files.open_split(data, _tagged, tagged.SUFFIXES)


def open_questions(data: Data) -> Dataset:
    return files.open_split(data, _questions, (".json",))


def _for_embedding(path: Path, data: Data) -> Dataset:
    table = files.open_table(path, data, (*queries.NAMES, *plain.NAMES))
    if _is_prose(path, table, data):
        return plain.from_lines(path)
    found = queries.from_table(table, data)
    if not found and (columns := pairs.find_columns(table, data)):
        found = pairs.as_dataset(table, columns)
    if not (found := found or _texts_alone(table, data)):
        raise _unknown(table, "sentence1, sentence2 and score; query, passage and label; or text")
    return found.for_retrieval() if isinstance(found, Corpus) else found


def _for_ranking(path: Path, data: Data) -> Dataset:
    table = files.open_table(path, data, queries.NAMES)
    if not (found := queries.from_table(table, data, any_pairs=True)):
        raise _unknown(table, "query, passage and label; or query, positive and negative")
    return found.for_reranking() if isinstance(found, Corpus) else found


def _tagged(path: Path, data: Data) -> Dataset:
    suffix = path.suffix.lower()
    is_text = suffix not in readers.TABLES or suffix in (".tsv", ".tab", ".csv")
    if is_text and suffix != ".json" and (found := tagged.from_columns(path, data)):
        return found
    if is_text and suffix not in (*readers.TABLES, ".txt", ".json"):
        raise OtherLayout(f"{path.name} is not CoNLL, with a word and its tag on each line.")
    table = files.open_table(path, data, (*tagged.NAMES, *plain.NAMES))
    if _is_prose(path, table, data):
        return plain.from_lines(path)
    if not (found := tagged.from_table(table, data) or _texts_alone(table, data)):
        raise _unknown(table, "tokens and ner_tags, as lists; or text")
    return found


def _questions(path: Path, data: Data) -> Dataset:
    if path.suffix.lower() == ".json" and (found := squad.from_json(path)):
        return found
    table = files.open_table(path, data, squad.NAMES)
    if not (found := squad.from_table(table, data)):
        raise _unknown(table, "question, context and answers")
    return found


def _is_prose(path: Path, table: Table, data: Data) -> bool:
    """In a .txt file with no header, commas are punctuation unless they set off a score."""
    has_columns = table.columns[1:] and (files.has_header(table) or table.delimiter == "\t")
    if path.suffix.lower() != ".txt" or has_columns or data.input_columns or data.label_column:
        return False
    try:
        return not pairs.find_columns(table, data)
    except BadInput:
        return True


def _texts_alone(table: Table, data: Data) -> Dataset | None:
    if not files.has_header(table) and table.columns == ["1"] and not data.input_columns:
        data = Data(data.source, input_columns=("1",))
    return plain.from_table(table, data)


def _unknown(table: Table, wanted: str) -> OtherLayout:
    has = naming.listed(table.columns, 12) if files.has_header(table) else "no header that says so"
    return OtherLayout(f"{table.name} needs the columns {wanted}. It has {has}. {_NAME_THEM}")
