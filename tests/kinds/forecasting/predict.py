import numpy as np

from modelrace.kinds.predict import Model


def values_in(text):
    return np.array(text.split(), np.float32)


def from_series(manifest):
    return lambda texts: [np.stack([values_in(text) for text in texts])]


class Forecaster(Model):
    def run(self, inputs):
        return list(self.graphs["head"](list(self.graphs["encoder"](inputs))))

    def result(self, outputs):
        return {"forecast": outputs[0].item()}
