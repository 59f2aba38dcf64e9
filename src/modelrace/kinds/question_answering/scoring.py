"""A question's answer from its windows, and SQuAD's two metrics."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from modelrace.datasets.samples import Sample
from modelrace.kinds.metrics import Resampled, metric_library
from modelrace.kinds.question_answering.predict import AnswerTokens
from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
from modelrace.spec.arrays import Arrays


class AnswerPreprocessor(RowPreprocessor):
    tokens_class = AnswerTokens
    tokens: AnswerTokens

    def __str__(self) -> str:
        abstains = ", and it may give no answer" if self.settings["may_abstain"] else ""
        return super().__str__() + abstains

    def items_of(self, sample: Sample) -> list[tuple[Any, dict[str, Any]]]:
        return [(tuple(sample.value), {})]

    def joined(self, rows: Sequence[Sample], outputs: Sequence[Arrays]) -> Arrays:
        """The answer's first character and its end."""
        return [np.array(self.tokens.best_span([each.value.row for each in rows], outputs)[:2])]


class Squad(Resampled):
    """Against the best of a question's answers, with SQuAD's normalisation."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def numbers_of(self, outputs: Arrays, label: Any) -> float:
        squad = metric_library("torchmetrics.functional.text", self._name).squad
        given = {"id": "", "prediction_text": label["context"][slice(*outputs[0])]}
        scores = squad(given, {"id": "", "answers": {"text": label["answers"] or [""]}})
        return float(scores["f1" if self._name == "squad-f1" else "exact_match"]) / 100

    def agreement(self, outputs: Arrays, reference: Arrays) -> float:
        return float(np.array_equal(outputs[0], reference[0]))
