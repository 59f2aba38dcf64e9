"""An embedder's prompts and tokenizer, and the texts of each sample."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, normalizers

from modelrace.datasets.samples import Sample
from modelrace.kinds.sentence_embedding.predict import EmbedderTokens
from modelrace.kinds.text_encoders.planning import plan_tokens
from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
from modelrace.models.sources.built import Built
from modelrace.spec.arrays import Arrays
from modelrace.spec.cases import Case


def plan_embedding(case: Case, built: Built, folder: Path) -> dict[str, Any]:
    head: Any = built.model.head
    settings = plan_tokens(case, built, folder, head["limit"])
    if head["lower_case"]:
        tokenizer = Tokenizer.from_file(file := str(folder / "tokenizer.json"))
        steps = [normalizers.Lowercase(), *filter(None, [tokenizer.normalizer])]
        tokenizer.normalizer = normalizers.Sequence(steps)
        tokenizer.save(file)
    own = head["prompts"]
    document = next((own[name] for name in ("document", "passage", "corpus") if name in own), "")
    prompts = {"query": "", **own, "document": document, "default": head["default_prompt"]}
    if case.text_prefix:
        prompts = dict.fromkeys(prompts, case.text_prefix)
    if any(prompts.values()) and not head["include_prompt"]:
        settings["inputs"].append("pooling_mask")
    return settings | {"prompts": prompts, "head": head}


class EmbedderPreprocessor(RowPreprocessor):
    tokens_class = EmbedderTokens

    def items_of(self, sample: Sample) -> list[tuple[Any, dict[str, Any]]]:
        texts = [sample.value] if isinstance(sample.value, str) else sample.value
        prompts: list[str | None] = [None] * len(texts)
        if isinstance(sample.label, dict):
            prompts = ["query" if "grades" in sample.label else "document"]
        elif isinstance(sample.label, list) or len(texts) > 2:
            prompts = ["query", *["document"] * (len(texts) - 1)]
        return [(text, {"prompt": prompt}) for text, prompt in zip(texts, prompts, strict=True)]

    def joined(self, rows: Sequence[Sample], outputs: Sequence[Arrays]) -> Arrays:
        """A vector for each of its texts."""
        return [np.concatenate([each[0] for each in outputs])]
