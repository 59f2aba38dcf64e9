"""From a question and its context to an answer. This source is copied into predict.py."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from modelrace.kinds.text_encoders.predict import Row, Tokens, softmax
from modelrace.spec.arrays import Arrays


class AnswerTokens(Tokens):
    takes_pairs = slides = True

    def rows(self, items: Sequence[Any]) -> list[list[Row]]:
        pairs = zip(items, self.encoded(items), strict=True)
        return [self.fitted(item, encoding) for item, encoding in pairs]

    def fitted(self, item: Any, encoding: Any) -> list[Row]:
        """A question is cut only if it would leave a window too little room to move on."""
        most = self.steps["longest_question"]
        question = [
            s for s, text in zip(encoding.offsets, encoding.sequence_ids, strict=True) if text == 0
        ]
        if len(question) <= most or len(encoding) <= self.longest:
            return self.windows(encoding)
        shorter = item[0][: min(question[most][0], len(item[0]) - 1)], item[1]
        return [row._replace(cut=True) for row in self.fitted(shorter, self.encoded([shorter])[0])]

    def best_span(self, rows: Sequence[Row], outputs: Sequence[Arrays]) -> tuple[int, int, float]:
        """Its first character, its end and its probability. It is empty for no answer."""
        best, no_answer = (-math.inf, 0, 0, 0.0), (math.inf, 0, 0, 0.0)
        for row, arrays in zip(rows, outputs, strict=True):
            # The first token stands for no answer.
            first = self.padding_before(row, arrays[0].shape[1])
            starts, ends = (
                np.append(self.of_text(row, each), each[0, first]) for each in arrays[:2]
            )
            shares = softmax(np.stack([starts, ends]))
            no_answer = min(no_answer, (starts[-1] + ends[-1], 0, 0, shares[:, -1].prod()))
            if not row.spans:
                continue
            sums = starts[:-1, None] + ends[:-1]
            allowed = np.triu(np.tri(len(sums), k=self.steps["longest_answer"] - 1, dtype=bool))
            start, end = divmod(int(np.where(allowed, sums, -np.inf).argmax()), len(sums))
            if sums[start, end] > best[0]:
                share = shares[0, start] * shares[1, end]
                best = sums[start, end], row.spans[start][0], row.spans[end][1], share
        chosen = no_answer if self.steps["may_abstain"] and no_answer[0] > best[0] else best
        return chosen[1], chosen[2], float(chosen[3])

    def result(self, item: Any, rows: Sequence[Row], outputs: Sequence[Arrays]) -> Any:
        start, end, score = self.best_span(rows, outputs)
        answer = item[1][start:end].lstrip()  # a token may include the space before it
        return {"answer": answer, "start": end - len(answer), "end": end, "score": score}
