"""Tokenising texts, for scoring and for shipping."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets.samples import Sample
from modelrace.kinds.predict import Prepare, all_close
from modelrace.kinds.preprocessor import Preprocessor, RawItems
from modelrace.kinds.text_classification.predict import from_texts, text_encoder, with_prefix
from modelrace.kinds.tokenizer_files import saved_tokenizer, ship_tokenizer
from modelrace.models.arguments import stacked
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Arrays, positions_of
from modelrace.spec.calls import Arguments
from modelrace.spec.cases import Case
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import Snapshot

_SAMPLE = "A slow, warm film about 3 old friends: I didn't want it to end!"
TEXTS = RawItems("text", lambda text: text, lambda _: (_SAMPLE, _SAMPLE))


class TextPreprocessor(Preprocessor):
    items = TEXTS
    sequence_length: int

    def __init__(self, settings: Mapping[str, Any], folder: Path, case: Case) -> None:
        super().__init__(settings)
        self.sequence_length, self._names = settings["tokens"], settings["token_inputs"]
        self.random_texts = self._random_texts
        self._tokenizer = saved_tokenizer(folder, case)
        if settings["left_padded"]:
            self._tokenizer.padding_side = "left"
        self._encode = self._shipped_encoder() or self._encode_by_transformers

    def __str__(self) -> str:
        side = " on the left" if self.settings["left_padded"] else ""
        return f"tokenised and padded{side} to {self.sequence_length} tokens"

    def apply(self, sample: Sample) -> Any:
        texts = self._texts_of(sample.value)
        item = texts[:2] if texts[1:] else texts[0]
        return self._arranged([rows[0] for rows in self._encode([item])])

    def count_cut(self, samples: Iterable[Sample]) -> int:
        cut = 0
        for number, sample in enumerate(samples, 1):
            report("tokenising", number, None)
            texts = self._texts_of(sample.value)
            cut += len(self._tokenizer(*texts)["input_ids"]) > self.sequence_length
        return cut

    def made_up_batch(self, size: int) -> Arguments:
        return self._random_texts(np.random.default_rng(0), size, full=True)

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        raw, expected = self.shipped_sample(snapshot, folder)
        ship_tokenizer(self._tokenizer, folder)
        places, length = snapshot.behaviour.call.places, [self.sequence_length] * 2
        names = [top if isinstance(top, str) else self._names[top] for top, *_ in places]
        if axis := next((a for a in snapshot.behaviour.axes if a.name == "sequence"), None):
            # It then pads no further than it must.
            length, count = (
                [axis.low, axis.high],
                len(self._tokenizer(*self._texts_of(_SAMPLE))["input_ids"]),
            )
            fits = axis.low <= count <= min(axis.high, self.sequence_length)
            left = self._tokenizer.padding_side == "left"
            expected = [rows[:, -count:] if left else rows[:, :count] for rows in expected if fits]
        steps, raw = self._steps(names, length), raw if expected else None
        return ShippedPreprocessing(
            Definition.of(from_texts), steps, ("tokenizers",), raw, expected
        )

    def _texts_of(self, value: Any) -> Any:
        texts = value if isinstance(value, tuple) else (value,)
        return with_prefix(texts, self.settings.get("prefix", ""))

    def _steps(self, names: Sequence[str], length: list[int]) -> dict[str, Any]:
        tokenizer = self._tokenizer
        steps = {"inputs": names, "length": length, "pad_id": tokenizer.pad_token_id}
        steps |= {"prefix": self.settings["prefix"]} if "prefix" in self.settings else {}
        return steps | {"padded_on": tokenizer.padding_side, "cut_on": tokenizer.truncation_side}

    def _shipped_encoder(self) -> Prepare | None:
        """None for a tokenizer that does part of its work in Python, which can't be shipped."""
        if not (backend := getattr(self._tokenizer, "backend_tokenizer", None)):
            return None
        steps = self._steps(self._names, [self.sequence_length] * 2)
        encode = text_encoder(type(backend).from_str(backend.to_str()), steps)
        texts = [_SAMPLE, (f"{self._tokenizer.pad_token} Café", _SAMPLE)]
        exact = [0.0] * len(self._names)
        return (
            encode if all_close(encode(texts), self._encode_by_transformers(texts), exact) else None
        )

    def _encode_by_transformers(self, texts: Sequence[Any]) -> Arrays:
        options = {"padding": "max_length", "truncation": True, "max_length": self.sequence_length}
        options |= {"return_attention_mask": True, "return_token_type_ids": True}
        parts = (text if isinstance(text, tuple) else (text,) for text in texts)
        return list(stacked([self._rows(self._tokenizer(*each, **options)) for each in parts]))

    def _random_texts(self, generator: np.random.Generator, batch: int, full: bool) -> Arguments:
        """Random words. Unless `full`, rows end early and are padded as real text is."""
        tokenizer, length = self._tokenizer, self.sequence_length
        words = np.setdiff1d(np.arange(tokenizer.vocab_size), tokenizer.all_special_ids)
        rows = []
        for _ in range(batch):
            count = length if full else int(generator.integers(1, max(2, length)))
            row = {"input_ids": generator.choice(words, count).tolist()}
            row["token_type_ids"] = [0] * count
            padded = tokenizer.pad(
                row, padding="max_length", max_length=length, return_attention_mask=True
            )
            rows.append(self._arranged(self._rows(padded)))
        return Arguments.of(stacked(rows))

    def _rows(self, encoded: Mapping[str, Any]) -> Arrays:
        length = self.sequence_length
        encoded = {**encoded, "position_ids": positions_of(encoded["attention_mask"])}
        return [np.asarray([*encoded[n], *[0] * length][:length], np.int64) for n in self._names]

    def _arranged(self, rows: Arrays) -> Any:
        by_name = self.settings["tokens_by_name"]
        return dict(zip(self._names, rows, strict=True)) if by_name else tuple(rows)
