"""From texts to batches of like length. This source is copied into a shipped predict.py."""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from modelrace.kinds.predict import FOLDER, Manifest, Model
from modelrace.spec.arrays import Array, Arrays


class Row(NamedTuple):
    """One row of a batch, before it is padded."""

    ids: list[int]
    types: list[int]
    cut: bool = False
    start: int = 0
    """How many tokens come before the text itself: special ones, a prompt or a question."""
    first: int = 0
    """For a window: how many of the text's tokens come before it."""
    spans: Sequence[tuple[int, int]] = ()
    words: Sequence[int] = ()
    """For a window: the characters of each of the text's tokens in it, and the word it is of."""


class Tokens:
    """From items to rows, and from their outputs to results. An item is a text, or two."""

    takes_pairs = False
    slides = False
    """Whether a long text is read in windows. If not, it is cut."""

    def __init__(self, manifest: Manifest, folder: Path = FOLDER) -> None:
        self.steps = steps = manifest["preprocessing"]
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.shortest, self.longest = steps["length"]
        if not self.slides:
            self.tokenizer.enable_truncation(self.longest, direction=steps["cut_on"])

    def __call__(self, texts: Sequence[str]) -> Arrays:
        """For the folder's check."""
        items = [(text, text) if self.takes_pairs else text for text in texts]
        return self.padded([rows[0] for rows in self.rows(items)])

    def rows(self, items: Sequence[Any]) -> list[list[Row]]:
        return [[Row(e.ids, e.type_ids, bool(e.overflowing))] for e in self.encoded(items)]

    def result(self, item: Any, rows: Sequence[Row], outputs: Sequence[Arrays]) -> Any:
        raise NotImplementedError

    def encoded(self, items: Sequence[Any]) -> list[Any]:
        if len(items) > 1:
            return list(self.tokenizer.encode_batch(items))
        # Waking the tokenizer's threads takes longer than one text does.
        return [self.tokenizer.encode(*(i if self.takes_pairs else [i])) for i in items]

    def windows(self, encoding: Any) -> list[Row]:
        """Over the last text. Each has all that comes before it and after it."""
        ids, types, spans, words = (
            encoding.ids,
            encoding.type_ids,
            encoding.offsets,
            encoding.word_ids,
        )
        own = [i for i, text in enumerate(encoding.sequence_ids) if text == int(self.takes_pairs)]
        start, end = (own[0], own[-1] + 1) if own else (len(ids), len(ids))
        room, overlap = self.longest - (len(ids) - len(own)), self.steps["overlap"]
        rows = []
        for first in range(0, len(own) - overlap, room - overlap) if len(own) > room else [0]:
            part = slice(start + first, min(start + first + room, end))
            kept = [each[:start] + each[part] + each[end:] for each in (ids, types)]
            rows.append(Row(kept[0], kept[1], False, start, first, spans[part], words[part]))
        return rows

    def padded(self, rows: Sequence[Row], length: int = 0) -> Arrays:
        length = max(length, self.shortest, *(len(row.ids) for row in rows))
        ids, mask, types, pooled = np.zeros((4, len(rows), length), np.int64)
        ids[:] = self.steps["pad_id"]
        for number, row in enumerate(rows):
            at, count = self.padding_before(row, length), len(row.ids)
            own = number, slice(at, at + count)
            ids[own], mask[own], types[own] = row.ids, 1, row.types
            pooled[number, at + row.start : at + count] = 1
        made = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        return [made.get(name, pooled) for name in self.steps["inputs"]]

    def padding_before(self, row: Row, length: int) -> int:
        return length - len(row.ids) if self.steps["padded_on"] == "left" else 0

    def of_text(self, row: Row, output: Array) -> Array:
        """From [1, padded length, ...] to what belongs to the text's own tokens in a window."""
        start = self.padding_before(row, output.shape[1]) + row.start
        return output[0, start : start + len(row.spans)]


def by_length(lengths: Sequence[int], most: int) -> Iterator[list[int]]:
    """Batches of rows, by their numbers. A much longer row starts a new one."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) == most or lengths[index] > 1.5 * lengths[batch[0]] + 8):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def softmax(logits: Array) -> Array:
    shares = np.exp(logits.astype(np.float64) - logits.max(-1, keepdims=True))
    return np.asarray(shares / shares.sum(-1, keepdims=True))


class TextModel(Model):
    prepare: Tokens

    def predict(self, items: Any, **options: Any) -> list[Any]:
        """A result for each text, or each pair of texts, in their order."""
        tokens, items = self.prepare, self.listed(items)
        by_item = tokens.rows(items, **options)
        rows = [row for own in by_item for row in own]
        if any(row.cut for row in rows):
            warnings.warn(f"A text was cut to fit in {tokens.longest} tokens.", stacklevel=1)
        least, most = self.manifest["batch"]
        outputs: dict[int, Arrays] = {}

        def run_batch(batch: list[int]) -> None:
            filled = batch + batch[-1:] * (least - len(batch))
            arrays = self.run(tokens.padded([rows[index] for index in filled]))
            for place, index in enumerate(batch):
                outputs[index] = [array[place : place + 1] for array in arrays]

        batches = by_length([len(row.ids) for row in rows], most)
        if self.manifest["requests"] == 1 or len(rows) == 1:
            list(map(run_batch, batches))
        else:
            with ThreadPoolExecutor(self.manifest["requests"]) as threads:
                list(threads.map(run_batch, batches))
        each = (outputs[index] for index in range(len(rows)))
        return [
            tokens.result(item, own, [next(each) for _ in own])
            for item, own in zip(items, by_item, strict=True)
        ]

    def listed(self, items: Any) -> list[Any]:
        """One text or one pair needs no list around it."""
        if hasattr(items, "columns"):  # a DataFrame would give the names of its columns
            is_named = set(self.prepare.steps.get("pair", [None])) <= set(items.columns)
            items = items.to_dict("records") if is_named else items.to_numpy().tolist()
        given: list[Any] = [items] if isinstance(items, str | dict) else list(items)
        if not self.prepare.takes_pairs:
            if wrong := [item for item in given if not isinstance(item, str)]:
                raise ValueError(f"This model takes texts, and not {wrong[0]!r:.60}.")
            return given
        if len(given) == 2 and all(isinstance(item, str) for item in given):
            given = [given]
        names, pairs = self.prepare.steps["pair"], []
        for item in given:
            pair = [item.get(name) for name in names] if isinstance(item, dict) else item
            is_pair = isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2
            if not (is_pair and all(isinstance(text, str) for text in pair)):
                raise ValueError(f"This model takes ({', '.join(names)}), and not {item!r:.60}.")
            pairs.append(tuple(pair))
        return pairs

    def items_in(self, arguments: list[str]) -> Any:
        if self.prepare.takes_pairs and len(arguments) == 1:
            raise ValueError("Give a {}, and then each {}.".format(*self.prepare.steps["pair"]))
        return [(arguments[0], t) for t in arguments[1:]] if self.prepare.takes_pairs else arguments
