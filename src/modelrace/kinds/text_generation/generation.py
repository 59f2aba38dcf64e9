"""The sizes of a generation, which a snapshot keeps as its details."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Generation:
    """Its counts are for each row of the batch."""

    prompt_tokens: int
    new_tokens: int
    text: str = ""
    """What eager makes of the first row."""
    chat: bool = False
    end_tokens: Sequence[int] = ()
    """Those of the model's generation settings, which its config may lack."""
    tokenizer_digest: str = ""
    positions: int | None = None
    """The most tokens that the model holds, if it has a limit."""

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.new_tokens
