"""Refusing a language model that this host's memory can't hold."""

from typing import Any

import torch
import transformers

from modelrace import units
from modelrace.errors import BadInput
from modelrace.runner.host import available_memory_bytes
from modelrace.spec.cases import Case

# Eager's own weights, with room for its cache and for logits.
_LEAST_ROOM = 1.2
_WHOLE_RACE = 2.5


def require_memory(case: Case, config: Any) -> None:
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(
            config, trust_remote_code=case.trust.trust_remote_code
        )
    count, free = sum(weight.numel() for weight in model.parameters()), available_memory_bytes()
    if 4 * count * _LEAST_ROOM > free:
        raise BadInput(
            f"{case.name} is too large for this host: its {count:,} parameters take "
            f"{units.size(4 * count)} in fp32, which every contestant is checked against, and "
            f"{units.size(free)} of memory is free. Take a smaller model, or a host with "
            f"{units.size(int(4 * count * _WHOLE_RACE))}."
        )
