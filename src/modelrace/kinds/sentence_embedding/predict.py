"""From texts to vectors. This source is copied into a shipped predict.py."""

from collections.abc import Sequence
from typing import Any

from modelrace.kinds.text_encoders.predict import Row, Tokens
from modelrace.spec.arrays import Arrays


class EmbedderTokens(Tokens):
    def rows(self, items: Sequence[Any], prompt: str | None = None) -> list[list[Row]]:
        """`prompt` names one of the model's, such as query or document."""
        prompts = self.steps["prompts"]
        if prompt is not None and prompt not in prompts:
            raise ValueError(f"The prompts are {', '.join(prompts)}, and not {prompt}.")
        prefix = prompts[prompt or "default"]
        rows = super().rows([prefix + text for text in items])
        if not (prefix and "pooling_mask" in self.steps["inputs"]):
            return rows
        special = self.tokenizer.encode(prefix).special_tokens_mask
        return [[row._replace(start=len(special) - special[-1])] for (row,) in rows]

    def result(self, item: Any, rows: Sequence[Row], outputs: Sequence[Arrays]) -> Any:
        return {"embedding": outputs[0][0][0].tolist()}
