"""From texts to token arrays. This source is copied into a shipped predict.py."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from modelrace.kinds.predict import FOLDER, Manifest, Prepare
from modelrace.spec.arrays import Arrays, positions_of


def with_prefix(item: Any, prefix: str) -> Any:
    return prefix + item if isinstance(item, str) else (prefix + item[0], *item[1:])


def text_encoder(tokenizer: Any, steps: dict[str, Any]) -> Prepare:
    tokenizer.no_padding()
    tokenizer.enable_truncation(steps["length"][1], direction=steps["cut_on"])

    def prepare(texts: Sequence[Any]) -> Arrays:
        """Each is a text, or a tuple of two."""
        rows = tokenizer.encode_batch(list(texts))
        length = max(steps["length"][0], *map(len, rows))
        for row in rows:
            row.pad(length, direction=steps["padded_on"], pad_id=steps["pad_id"])
        mask = np.array([row.attention_mask for row in rows])
        made = {"attention_mask": mask, "position_ids": positions_of(mask)}
        made["input_ids"] = np.array([row.ids for row in rows])
        made["token_type_ids"] = np.array([row.type_ids for row in rows])
        return [made[name] for name in steps["inputs"]]

    return prepare


def from_texts(manifest: Manifest) -> Prepare:
    tokenizer = Tokenizer.from_file(str(FOLDER / "tokenizer.json"))
    encode = text_encoder(tokenizer, manifest["preprocessing"])

    def prepare(texts: Sequence[Any]) -> Arrays:
        texts = [with_prefix(text, manifest["preprocessing"].get("prefix", "")) for text in texts]
        if any(row.overflowing for row in tokenizer.encode_batch(list(texts))):
            longest = manifest["preprocessing"]["length"][1]
            warnings.warn(f"A text was cut to {longest} tokens.", stacklevel=1)
        return encode(texts)

    return prepare
