"""How a generator is called. It is part of a snapshot, so importing it must not import torch."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from modelrace.models.calls import Call
from modelrace.models.greedy import Greedy


@dataclass(frozen=True)
class GreedyCall(Call):
    """A whole generation, where other models have one forward pass."""

    new_tokens: int

    def bind(self, model: Callable[..., Any], tensors: Sequence[Any]) -> Callable[[], Any]:
        return functools.partial(self.run, model, tensors)

    def run(self, model: Callable[..., Any], tensors: Sequence[Any]) -> Any:
        import torch

        from modelrace.models.decoding import growing_cache

        prompt = [tensor.numpy() for tensor in tensors]
        return torch.from_numpy(Greedy(growing_cache(model), self.new_tokens, prompt)())
