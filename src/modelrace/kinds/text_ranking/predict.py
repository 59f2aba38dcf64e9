"""From a query and a passage to a score. This source is copied into a shipped predict.py."""

from collections.abc import Sequence
from typing import Any

from modelrace.kinds.text_encoders.predict import Row, Tokens
from modelrace.spec.arrays import Arrays


def relevance(logits: Any) -> Any:
    """Of [batch, 1] the logit itself. Of [batch, 2], the log odds of the second class."""
    return logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]


class RankerTokens(Tokens):
    takes_pairs = True

    def result(self, item: Any, rows: Sequence[Row], outputs: Sequence[Arrays]) -> Any:
        return {"score": relevance(outputs[0][0]).item()}
