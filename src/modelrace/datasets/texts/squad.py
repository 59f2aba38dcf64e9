"""Questions on a context: SQuAD's JSON, 1.1 or 2.0, and tables such as its Parquet.

A sample is (question, context), labelled {"context", "answers", "starts"}. One that the context
doesn't answer has no answers.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from modelrace.datasets import naming
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.tables import Table
from modelrace.datasets.text_files import read_text
from modelrace.datasets.texts.files import column_of, require_no_spelt_list, text_in
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

_QUESTIONS, _CONTEXTS = ("question", "query"), ("context", "passage", "paragraph")
_ANSWERS = ("answers", "answer", "answer_text")
NAMES = (*_QUESTIONS, *_CONTEXTS, *_ANSWERS)
_MOST_MIB = 256


def from_json(path: Path) -> Dataset | None:
    """None for JSON Lines, and for other JSON."""
    text = read_text(path, _MOST_MIB)
    try:
        content = json.loads(text)
    except RecursionError:
        raise BadInput(f"{path.name} is nested too deeply.") from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" or '"question"' not in text:
            return None
        raise BadInput(f"{path.name}, line {error.lineno} is not JSON: {error.msg}.") from None
    articles = content.get("data") if isinstance(content, dict) else content
    if not (isinstance(articles, list) and articles and isinstance(articles[0], dict)):
        return None
    if not {"paragraphs", "question"} & articles[0].keys():
        return None

    def samples() -> Iterator[Sample]:
        for number, row in enumerate(_questions(articles, path.name), 1):
            where = f"{path.name}, question {number}"
            answers = next((row[name] for name in _ANSWERS if name in row), None)
            answers = [] if row.get("is_impossible") else answers
            yield _sample(where, row.get("question"), row.get("context"), answers)

    return Dataset(path.name, samples)


def from_table(table: Table, data: Data) -> Dataset | None:
    if data.input_columns and len(data.input_columns) != 2:
        raise BadInput("Name two input columns: the question's and the context's.")
    given = data.input_columns or (None, None)
    question, context = (
        column_of(table, _QUESTIONS, given[0]),
        column_of(table, _CONTEXTS, given[1]),
    )
    if not (question and context):
        return None
    answers = column_of(table, _ANSWERS, data.label_column)

    def samples() -> Iterator[Sample]:
        for where, row in table.rows([question, context, *filter(None, [answers])]):
            cell = row.get(answers) if answers else None
            cell = [] if answers and cell in (None, "") else cell
            yield _sample(where, row.get(question), row.get(context), cell)

    table.notes[:0] = naming.columns_used([question, context], answers, table.columns)
    return Dataset(table.name, samples, notes=table.notes, label_column=answers)


def _questions(articles: list[Any], name: str) -> Iterator[Mapping[str, Any]]:
    """Nested in paragraphs, or one after another as pandas writes them."""
    for number, article in enumerate(articles, 1):
        try:
            if "question" in article:
                yield {**article}
                continue
            for paragraph in article["paragraphs"]:
                yield from ({**each, "context": paragraph["context"]} for each in paragraph["qas"])
        except (KeyError, TypeError):
            raise BadInput(
                f"{name}, article {number} needs paragraphs, each with a context and qas."
            ) from None


def _sample(where: str, question: Any, context: Any, answers: Any) -> Sample:
    texts = text_in(question, where, "question"), text_in(context, where, "context")
    if answers is None:
        return Sample(where, texts)
    require_no_spelt_list(answers, where, "answers")
    if isinstance(answers, Mapping):
        found, starts = _listed(answers.get("text")), _listed(answers.get("answer_start", []))
    else:
        each = [a if isinstance(a, Mapping) else {"text": a} for a in _listed(answers)]
        found, starts = [a.get("text") for a in each], [a.get("answer_start") for a in each]
    found = [text_in(text, where, "answers") for text in found if text != ""]
    starts = [start for start in starts if isinstance(start, int)]
    return Sample(where, texts, {"context": texts[1], "answers": found, "starts": starts})


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
