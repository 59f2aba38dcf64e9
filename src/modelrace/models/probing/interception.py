"""Seeing, and changing, each ATen operator that a model runs."""

from typing import Any

import torch
from torch._ops import HigherOrderOperator
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class Interceptor(TorchDispatchMode):
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # shielding it from dynamo would import that, which takes 2 s

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        if isinstance(func, HigherOrderOperator):  # such as torch.cond, whose inside is hidden
            return func(*args, **(kwargs or {}))
        return self.run(func.overloadpacket.__name__.strip("_"), func, args, kwargs or {})

    def run(self, name: str, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """`name` is the operator's, without underscores at either end."""
        raise NotImplementedError


def dense_tensors(value: object) -> list[torch.Tensor]:
    found = (leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor))
    return [t for t in found if t.layout == torch.strided and not t.is_nested]
