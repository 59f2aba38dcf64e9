"""From a text to its entities. This source is copied into a shipped predict.py."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from modelrace.kinds.text_encoders.predict import Row, Tokens, softmax
from modelrace.spec.arrays import Array, Arrays


def split_tag(tag: str) -> tuple[str, str]:
    """Its place in an entity, as B, I, E or S, and the entity's type. ("O", "") outside one."""
    if tag.upper() == "O":
        return "O", ""
    if not (found := re.fullmatch(r"([BIESLUM])[-_](.+)", tag, re.IGNORECASE)):
        return "I", tag
    return found[1].upper().translate(str.maketrans("LUM", "ESI")), found[2]


def entity_spans(tags: Sequence[str]) -> list[tuple[str, int, int]]:
    """Each entity's type, first word and last, in IOB1, IOB2, BIOES or BILOU."""
    spans: list[tuple[str, int, int]] = []
    open_type = ""
    for index, (place, kind) in enumerate(map(split_tag, tags)):
        if kind and kind == open_type and place in "IE":
            spans[-1] = kind, spans[-1][1], index
        elif kind:
            spans.append((kind, index, index))
        open_type = kind if place in "BI" else ""
    return spans


def stands_alone(character: str) -> bool:
    """Some tokenizers part words only at spaces, and leave a comma or Chinese attached."""
    return unicodedata.category(character)[0] == "P" or "CJK" in unicodedata.name(character, "")


def word_starts(text: str, spans: Sequence[tuple[int, int]], words: Sequence[int]) -> list[int]:
    """The numbers of the tokens that begin a word."""
    firsts = []
    for index, (start, _) in enumerate(spans):
        edge = text[start - 1 : start + 1] if index and start >= spans[index - 1][1] else ""
        is_apart = any(map(stands_alone, edge)) and not edge[:1].isspace()
        if not index or words[index] != words[index - 1] or is_apart:
            firsts.append(index)
    return firsts


class TaggerTokens(Tokens):
    slides = True

    def rows(self, items: Sequence[Any]) -> list[list[Row]]:
        return [self.windows(encoding) for encoding in self.encoded(items)]

    def whole(
        self, rows: Sequence[Row], outputs: Sequence[Arrays]
    ) -> tuple[list[tuple[int, int]], list[int], Array]:
        """Each token's characters, word and logits. Windows share out what they overlap in."""
        half = self.steps["overlap"] // 2
        starts = [0, *(row.first + half for row in rows[1:]), rows[-1].first + len(rows[-1].spans)]
        spans: list[tuple[int, int]] = []
        words: list[int] = []
        logits = []
        for row, arrays, start, end in zip(rows, outputs, starts, starts[1:], strict=False):
            part = slice(start - row.first, end - row.first)
            spans += row.spans[part]
            words += row.words[part]
            logits.append(self.of_text(row, arrays[0])[part])
        return spans, words, np.concatenate(logits)

    def result(self, item: Any, rows: Sequence[Row], outputs: Sequence[Arrays]) -> Any:
        """A word has the tag of its first token."""
        spans, words, logits = self.whole(rows, outputs)
        firsts = word_starts(item, spans, words)
        bounds = [(spans[a][0], spans[b - 1][1]) for a, b in pairwise([*firsts, len(spans)])]
        shares = softmax(logits[firsts])
        tags, entities = [self.steps["tags"][best] for best in shares.argmax(1)], []
        for label, first, last in entity_spans(tags):
            text = item[bounds[first][0] : bounds[last][1]]
            start, text = bounds[last][1] - len(text.lstrip()), text.strip()
            score = float(shares[first : last + 1].max(1).mean())
            found = {"label": label, "start": start, "end": start + len(text), "text": text}
            entities += [found | {"score": score}] if text else []
        return {"entities": entities}
