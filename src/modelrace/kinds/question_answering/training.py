"""Training a model to point at the first and the last token of an answer."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from modelrace.datasets.samples import Sample
from modelrace.errors import BadInput
from modelrace.kinds.objective import Objective
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments


class AnswerSpans(Objective):
    """A window that doesn't hold the whole answer points at its own first token."""

    def __init__(self, may_abstain: bool) -> None:
        self._may_abstain = may_abstain

    def learnt(self) -> dict[str, Any]:
        return {"may_abstain": self._may_abstain}

    def examples(self, preprocessor: Any, sample: Sample) -> Iterator[Sample]:
        start, end = _place_of_answer(sample)
        for row in (part.value.row for part in preprocessor.rows_of(sample)):
            own = [i for i, (a, b) in enumerate(row.spans, row.start) if a < end and start < b]
            is_whole = own and row.spans[0][0] <= start and end <= row.spans[-1][1]
            yield Sample(sample.where, row, (own[0], own[-1]) if is_whole else (0, 0))

    def batch(self, preprocessor: Any, examples: Sequence[Sample]) -> tuple[Arguments, Array]:
        arguments = preprocessor.arguments([example.value for example in examples])
        length = arguments.kwargs["input_ids"].shape[1]
        padding = [[preprocessor.tokens.padding_before(each.value, length)] for each in examples]
        return arguments, np.array([example.label for example in examples]) + padding

    def loss(self, result: Any, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits = torch.stack([result.start_logits, result.end_logits], 2)  # [batch, length, 2]
        return torch.nn.functional.cross_entropy(logits, labels), (logits.argmax(1) == labels).all(
            1
        )


def _place_of_answer(sample: Sample) -> tuple[int, int]:
    """Of the first. Where its stated start is missing or wrong, it is looked for."""
    context, answers, starts = (sample.label[key] for key in ("context", "answers", "starts"))
    if not answers:
        return 0, 0
    answer = answers[0].strip()
    is_stated = starts and starts[0] >= 0 and context.startswith(answer, starts[0])
    if (start := starts[0] if is_stated else context.find(answer)) < 0:
        raise BadInput(f"The answer of {sample.where} is not in its context: {answer:.60}")
    return start, start + len(answer)
