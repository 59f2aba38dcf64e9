"""Choosing a text encoder's tokenizer, its inputs and the lengths that it takes."""

from pathlib import Path
from typing import Any

from modelrace.errors import BadInput, ModelraceError
from modelrace.kinds.tokenizer_files import ship_tokenizer
from modelrace.models.arguments import parameters_of
from modelrace.models.sources.built import Built
from modelrace.models.sources.huggingface import is_decoder
from modelrace.spec.cases import Case

# Attention's memory grows with the square of the length, and every export is checked at its limit.
LONGEST_UNASKED = 2048
_SHORTEST, _LEAST_LIMIT = 2, 8


def plan_tokens(case: Case, built: Built, folder: Path, usual: int | None = None) -> dict[str, Any]:
    """`usual` is the limit to keep to unless the user gives one."""
    if built.main_input != "input_ids" or not built.processor:
        raise BadInput(f"{case.name} doesn't read text, as {built.task} needs.")
    tokenizer = built.processor()
    try:
        ship_tokenizer(tokenizer, folder)
    except ModelraceError as error:
        raise BadInput(f"{case.name} can't be raced as {built.task}: {error}.") from error
    positions = _positions(built.model)
    own = min(usual or tokenizer.model_max_length, positions or tokenizer.model_max_length)
    low, high = next((r.bounds for r in case.dynamic if r.name == "sequence"), None) or (0, 0)
    longest = high or case.sequence_length or min(own, LONGEST_UNASKED)
    if longest > (most := positions or max(own, tokenizer.model_max_length)):
        raise BadInput(f"{case.name} reads {most} tokens at most, not {longest}.")
    if longest < _LEAST_LIMIT:
        raise BadInput(f"{longest} tokens leave no room for text. Give {_LEAST_LIMIT} or more.")
    names = [parameter.name for parameter in parameters_of(built.model)]
    has_types = "token_type_ids" in names and "token_type_ids" in tokenizer.model_input_names
    return {
        "inputs": ["input_ids", "attention_mask", *["token_type_ids"] * has_types],
        "length": [max(low, _SHORTEST), longest],
        "own_limit": min(own, 1 << 20),
        "pad_id": tokenizer.pad_token_id or 0,
        # A decoder's tokens never see what follows them, and keep their positions this way.
        "padded_on": "right" if is_decoder(built.model) else tokenizer.padding_side,
        "cut_on": tokenizer.truncation_side,
    }


def _positions(model: Any) -> int | None:
    """RoBERTa counts its positions from after its padding token."""
    count = getattr(model.config, "max_position_embeddings", None)
    tables = (m for name, m in model.named_modules() if name.endswith("position_embeddings"))
    padding = getattr(next(tables, None), "padding_idx", None)
    return count - (0 if padding is None else padding + 1) if count and count > 0 else None
