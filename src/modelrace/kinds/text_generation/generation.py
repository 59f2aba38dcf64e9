"""The sizes of a generation, which a snapshot keeps as its details."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Generation:
    """Its counts are for each row of the batch."""

    prompt_tokens: int
    new_tokens: int
    text: str = ""
    """What eager makes of the first row."""

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.new_tokens
