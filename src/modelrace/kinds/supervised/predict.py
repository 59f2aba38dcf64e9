"""From class scores to labels. This source is copied into a shipped predict.py."""

from typing import Any

import numpy as np

from modelrace.kinds.predict import Model
from modelrace.spec.arrays import Array, Arrays


def ranked_classes(scores: Array, count: int) -> Array:
    """The likeliest classes, best first, from scores with the classes on axis 0."""
    return np.argsort(-scores, 0, kind="stable")[:count]


def likeliest_class(scores: Array, threshold: float | None) -> Array:
    """With a threshold, axis 0 holds the one score of class 1."""
    return np.asarray(scores.argmax(0) if threshold is None else scores[0] > threshold, np.int64)


class Classifier(Model):
    def result(self, outputs: Arrays) -> Any:
        """The five likeliest classes, if they have names."""
        labels, scores = self.manifest["labels"], outputs[self.manifest["main_output"]]
        if labels and self.manifest["threshold"] is not None and scores.size == 1:
            index = int(likeliest_class(scores.ravel(), self.manifest["threshold"]))
            return {"label": labels[index], "index": index, "score": scores.item()}
        if not labels or scores.shape[:-1] != (1,):
            return super().result(outputs)
        best = ranked_classes(scores[0], 5).tolist()
        top = [{"label": labels[i], "index": i, "score": scores[0, i].item()} for i in best]
        return top[0] | {"top": top}
