"""Continuing a text. This source is copied into a shipped predict.py."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from modelrace.kinds.predict import FOLDER, Manifest, Model
from modelrace.parity.tokens import log_probabilities
from modelrace.spec.arrays import Arrays
from modelrace.spec.graphs import MAIN


def load_tokenizer_file(_: Manifest) -> Any:
    return Tokenizer.from_file(str(FOLDER / "tokenizer.json"))


class Generator(Model):
    def answer(self, inputs: Arrays) -> Arrays:
        """Teacher-forced on the sample's text: the log-probabilities of the listed tokens."""
        *prompt, listed = inputs
        steps = enumerate(self.graphs[MAIN].score(prompt, listed[..., 0]))
        found = [np.take_along_axis(log_probabilities(x), listed[:, i], -1) for i, x in steps]
        return [np.stack(found, 1)]

    def predict(self, items: Sequence[Any], new_tokens: int | None = None) -> list[Any]:
        """Greedy text, up to end-of-text."""
        limits, results = self.manifest["generation"], []
        for text in [items] if isinstance(items, str) else items:
            ids = np.tile(self.prepare.encode(text).ids, (self.manifest["batch"][0], 1))
            count = min(new_tokens or limits["new_tokens"], limits["most_tokens"] - ids.shape[1])
            if not 0 < ids.shape[1] <= limits["longest_prompt"] or count < 1:
                raise ValueError(f"a prompt must have 1 to {limits['longest_prompt']} tokens")
            tokens = []
            for token in self.graphs[MAIN].generate([ids, np.ones_like(ids)], count):
                if token[0] in limits["end_of_text"]:
                    break
                tokens.append(int(token[0]))
            results.append({"text": self.prepare.decode(tokens)})
        return results
