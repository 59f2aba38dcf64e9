"""A BEIR folder: corpus, queries and qrels, as JSON Lines and TSV or as the Hub's Parquet."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from modelrace import units
from modelrace.datasets import folders, naming, readers
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.texts import files
from modelrace.datasets.texts.corpus import Corpus, Query, describe_left_out, require_small_enough
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

_IDS = ("_id", "id", "doc_id", "docid", "corpus_id", "query_id", "qid", "pid")
_TEXTS = ("text", "query", "passage", "contents")
_QRELS = (
    ("query_id", "qid"),
    ("corpus_id", "doc_id", "docid", "pid"),
    ("score", "relevance", "label", "rel"),
)


def find(data: Data) -> Corpus | None:
    """`data` is the folder, or one split's file in its qrels."""
    path = Path(data.source)
    folder = path.parent.parent if path.parent.name.lower() == "qrels" else path
    if not (folder.is_dir() and (corpus := _part(folder, "corpus"))):
        return None
    queries = _part(folder, "queries")
    qrels = path if folder != path else _part(folder, "qrels") or _part(folder, "data")
    if not (queries and qrels):
        raise BadInput(f"{folder} has a corpus, and no {'qrels' if queries else 'queries'}.")
    judged = files.open_split(Data(str(qrels), data.training), _read_qrels)
    name, notes = f"{folder.name}/{judged.name}", list[str]()
    return Corpus(name, functools.cache(lambda: _read(corpus, queries, judged, notes)), notes)


def _part(folder: Path, name: str) -> Path | None:
    named = (entry for entry in folders.visible(folder) if entry.stem.lower() == name)
    return next((e for e in named if e.is_dir() or e.suffix.lower() in readers.TABLES), None)


def _read(
    corpus: Path, queries: Path, judged: Dataset, notes: list[str]
) -> tuple[dict[str, tuple[str, str]], list[Query]]:
    passages, texts = _by_id(corpus), _by_id(queries)
    found: dict[str, Query] = {}
    for row in judged.samples():
        query, passage = row.value
        if query not in texts:
            raise BadInput(f"{row.where} is about the query {query}, which {queries.name} lacks.")
        found.setdefault(query, Query(*texts[query], {})).grades[passage] = row.label
    relevant = {id_ for query in found.values() for id_, grade in query.grades.items() if grade > 0}
    if not relevant & passages.keys():
        raise BadInput(f"{corpus.name} has none of the passages that {judged.name} calls relevant.")
    if absent := len(relevant - passages.keys()):
        notes.append(f"the corpus lacks {units.plural(absent, 'relevant passage')}")
    kept = [query for query in found.values() if max(query.grades.values()) > 0]
    if len(kept) < len(found):
        notes.append(describe_left_out(len(found) - len(kept)))
    return passages, kept


def _by_id(path: Path) -> dict[str, tuple[str, str]]:
    texts: dict[str, tuple[str, str]] = {}
    for sample in files.open_split(Data(str(path)), _read_texts).samples():
        if texts.setdefault(sample.label, (sample.where, sample.value))[1] != sample.value:
            raise BadInput(f"{sample.where} has the same id as {texts[sample.label][0]}.")
        require_small_enough(len(texts), path.name)
    return texts


def _read_texts(path: Path, data: Data) -> Dataset:
    """Each text, after its title, with its id as the label."""
    table = files.open_table(path, data, (*_IDS, *_TEXTS))
    id_, text, title = (files.column_of(table, names) for names in (_IDS, _TEXTS, ["title"]))
    if not files.has_header(table) and len(table.columns) == 2:
        id_, text = table.columns
    if not (id_ and text):
        raise BadInput(f"{path.name} needs _id and text, and has {naming.listed(table.columns)}.")
    parts = list(filter(None, [title, text]))

    def samples() -> Iterator[Sample]:
        for where, row in table.rows([id_, *parts]):
            whole = " ".join(str(row.get(part) or "") for part in parts).strip()
            yield Sample(where, whole, files.text_in(row.get(id_), where, id_))

    return Dataset(path.name, samples)


def _read_qrels(path: Path, data: Data) -> Dataset:
    table = files.open_table(path, replace(data, input_columns=()), sum(_QRELS, ()))
    columns = [files.column_of(table, names) for names in _QRELS]
    if not files.has_header(table) and len(table.columns) in (3, 4):  # TREC's has an unused second
        columns = [table.columns[0], *table.columns[-2:]]
    query, passage, score = columns
    if not (query and passage and score):
        raise BadInput(
            f"{path.name} needs query-id, corpus-id and score, and has "
            f"{naming.listed(table.columns)}."
        )

    def samples() -> Iterator[Sample]:
        for where, row in table.rows([query, passage, score]):
            ids = tuple(files.text_in(row.get(name), where, name) for name in (query, passage))
            yield Sample(where, ids, files.score_in(row.get(score), where, score))

    return Dataset(path.name, samples)
