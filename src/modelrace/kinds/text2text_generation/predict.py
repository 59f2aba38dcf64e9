"""From a text to a source. This source is copied into a shipped predict.py."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.kinds.encoder_decoders.predict import load_vocabulary
from modelrace.kinds.predict import FOLDER, Manifest
from modelrace.spec.arrays import Array, Arrays


class SourceTexts:
    def __init__(self, manifest: Manifest, folder: Path = FOLDER) -> None:
        self.settings = manifest["preprocessing"]
        self.vocabulary = load_vocabulary(self.settings, folder)

    def __call__(self, items: Sequence[Any]) -> Arrays:
        return [self.sources_of(items[0])[0][None]]

    def listed(self, items: Any) -> Any:
        return [items] if isinstance(items, str) else items

    def encoded(self, text: Any) -> tuple[Array, bool]:
        """Its ids, and whether it was cut to fit."""
        if not isinstance(text, str):
            raise ValueError(f"This model takes texts, and not a {type(text).__name__}.")
        text.encode()  # a lone surrogate raises a ValueError here, and a TypeError below
        ids, is_cut = self.vocabulary.encode(
            self.settings["prefix"] + text, self.settings["longest"]
        )
        if not ids:
            raise ValueError("The tokenizer makes no token of the text.")
        return np.array(ids, np.int64), is_cut

    def sources_of(self, text: Any) -> Arrays:
        ids, is_cut = self.encoded(text)
        if is_cut:
            warnings.warn(f"A text was cut to {len(ids)} tokens, as it was raced.", stacklevel=1)
        return [ids]
