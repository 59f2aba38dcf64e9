"""From class scores to labels. This source is copied into a shipped predict.py."""

from typing import Any

import numpy as np

from modelrace.kinds.predict import Model
from modelrace.spec.arrays import Array, Arrays


def ranked_classes(scores: Array, count: int) -> Array:
    """The likeliest classes, best first, from scores with the classes on axis 0."""
    return scores.argmax(0)[None] if count == 1 else np.argsort(-scores, 0, kind="stable")[:count]


class Classifier(Model):
    def result(self, outputs: Arrays) -> Any:
        """The five likeliest classes, if they have names."""
        labels, scores = self.manifest["labels"], outputs[self.manifest["main_output"]]
        if not labels or len(scores) != 1:
            return super().result(outputs)
        best = ranked_classes(scores[0], 5).tolist()
        top = [{"label": labels[i], "index": i, "score": scores[0, i].item()} for i in best]
        return top[0] | {"top": top}
