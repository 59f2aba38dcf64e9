"""Choosing a model's tokenizer, its sequence length, and the inputs that tokens become."""

import inspect
from pathlib import Path
from typing import Any

from modelrace.errors import BadInput
from modelrace.models.arguments import parameters_of
from modelrace.models.sources import huggingface
from modelrace.models.sources.built import Built
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import PROCESSOR_FOLDER

_DEFAULT_TOKENS = 128
_TOKEN_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def plan_tokens(case: Case, built: Built, folder: Path) -> dict[str, Any]:
    tokenizer = _tokenizer(case, built)
    stated = case.input_shapes[0].sizes[-1] if case.input_shapes else None
    length = case.sequence_length or stated or min(_DEFAULT_TOKENS, tokenizer.model_max_length)
    if length > tokenizer.model_max_length:
        raise BadInput(
            f"{case.name} reads {tokenizer.model_max_length} tokens at most, not {length}."
        )
    tokenizer.save_pretrained(folder / PROCESSOR_FOLDER)
    parameters = parameters_of(built.model)
    names = [parameter.name for parameter in parameters]
    if "input_ids" in names:
        made = ("input_ids", "attention_mask", *tokenizer.model_input_names)
        inputs = [name for name in _TOKEN_INPUTS if name in names and name in made]
        decoder = huggingface.is_decoder(built.model)
        if decoder and "position_ids" in names:
            inputs.append("position_ids")
        return {
            "tokens": length,
            "token_inputs": inputs,
            "tokens_by_name": True,
            "left_padded": decoder,
        }
    required = [
        p for p in parameters if p.default is inspect.Parameter.empty and p.kind < p.VAR_POSITIONAL
    ]
    inputs = list(_TOKEN_INPUTS[: max(1, len(required))])
    return {"tokens": length, "token_inputs": inputs, "tokens_by_name": False, "left_padded": False}


def _tokenizer(case: Case, built: Built) -> Any:
    if built.main_input == "input_ids" and built.processor:
        return built.processor()
    if name := case.preprocess.get("tokenizer"):
        return huggingface.load_tokenizer(name, case)
    raise BadInput(
        f"The data is text, and {case.name} has no tokenizer. Give one with "
        "--set preprocess.tokenizer=ID, or --set preprocess=file.py:CALLABLE."
    )
