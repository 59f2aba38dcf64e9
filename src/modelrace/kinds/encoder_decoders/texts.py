"""When two texts agree, and how the report shows them."""

import difflib
from collections.abc import Sequence
from typing import Any

from modelrace.datasets.samples import Sample
from modelrace.kinds.metrics import Resampled
from modelrace.spec.arrays import Arrays
from modelrace.spec.settings import CONTROL


class TextMetric(Resampled):
    """A sample's outputs are its one text."""

    def words_of(self, text: str) -> list[str]:
        return text.split()

    def agreement(self, outputs: Arrays, reference: Arrays) -> float:
        """The share of their words that both have, in order."""
        own, eager = (self.words_of(str(each[0])) for each in (outputs, reference))
        return 1.0 if own == eager else difflib.SequenceMatcher(None, own, eager, False).ratio()

    def difference(self, outputs: Arrays, reference: Arrays) -> float:
        return 1 - self.agreement(outputs, reference)


def describe_texts(rows: Sequence[Sample], own: Arrays, eager: Arrays) -> dict[str, Any]:
    return {"texts": {"reference": rows[0].label, CONTROL: str(eager[0]), "own": str(own[0])}}
