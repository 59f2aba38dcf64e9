"""How far an embedder in 8 bits is from eager."""

import numpy as np

from modelrace.kinds.text_encoders.session import TextSession
from modelrace.parity.features import cosine
from modelrace.spec.arrays import Array


class EmbedderSession(TextSession):
    distance_name = "a cosine distance"

    def distance(self, own: Array, eager: Array, mask: Array) -> float:
        return 1 - float(np.mean([*map(cosine, own, eager)]))
