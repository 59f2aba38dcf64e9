"""The one form in which every engine sees a model: tensors in, a flat tuple of tensors out."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping

import torch
from torch import nn

from modelrace.errors import BadInput
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call
from modelrace.spec.graphs import Graph, port_names
from modelrace.spec.snapshot import EXAMPLE, Axis

_SHORT_NAMES = {"float64": "fp64", "float32": "fp32", "float16": "fp16", "bfloat16": "bf16"}


class Adapter(nn.Module):
    def __init__(
        self,
        model: nn.Module,
        copy_inputs: bool,
        call: Call | None = None,
        axes: tuple[Axis, ...] = (),
    ) -> None:
        super().__init__()
        self.model = model
        self.copy_inputs = copy_inputs
        self.call = call
        self.axes = axes
        self.training = False

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(tensor for _, tensor in self._named_outputs(inputs))

    def port_names(self, example: tuple[torch.Tensor, ...]) -> tuple[list[str], list[str]]:
        """For an export's inputs and its outputs, as the model itself calls them."""
        numbered = [f"input_{index}" for index in range(len(example))]
        inputs = port_names(self.call.names if self.call else numbered)
        with torch.no_grad():
            outputs = self._named_outputs(tuple(tensor.clone() for tensor in example))
        return inputs, port_names([name for name, _ in outputs], inputs)

    def _named_outputs(self, inputs: tuple[torch.Tensor, ...]) -> list[tuple[str, torch.Tensor]]:
        if self.copy_inputs:
            inputs = tuple(tensor.clone() for tensor in inputs)
        result = self.call.run(self.model, inputs) if self.call else self.model(*inputs)
        return list(named_outputs(result))


def named_outputs(value: object, name: str = "output") -> Iterator[tuple[str, torch.Tensor]]:
    """Every tensor and number in a model's result, in order, with the path that leads to it."""
    if isinstance(value, torch.Tensor):
        yield name, value
    elif isinstance(value, bool | int | float):
        yield name, torch.tensor(value)
    elif isinstance(value, torch.SymFloat):  # a number, while torch.export is running
        yield name, torch.scalar_tensor(value, dtype=torch.float32)  # type: ignore[call-overload,arg-type,unused-ignore]
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from named_outputs(item, f"{name}[{key!r}]")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from named_outputs(item, f"{name}[{index}]")
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from named_outputs(getattr(value, field.name), f"{name}.{field.name}")
    elif value is not None:
        raise BadInput(
            f"The model's {name} is a {type(value).__name__}, which can't be compared. Return "
            "tensors or numbers, alone or in tuples, lists, dicts or dataclasses."
        )


def output_arrays(result: object) -> Arrays:
    """A model's result as arrays of their own: a view could change on the next call."""
    tensors = (tensor.detach() for _, tensor in named_outputs(result))
    return [
        (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True).copy()
        for tensor in tensors
    ]


def as_tensors(arrays: Arrays) -> tuple[torch.Tensor, ...]:
    return tuple(torch.from_numpy(array.copy()) for array in arrays)


def dtype_name(dtype: torch.dtype) -> str:
    name = str(dtype).removeprefix("torch.")
    return _SHORT_NAMES.get(name, name)


def main_dtype(tensors: Iterable[torch.Tensor]) -> str | None:
    """The type that holds the most elements."""
    counts: dict[torch.dtype, int] = {}
    for tensor in tensors:
        counts[tensor.dtype] = counts.get(tensor.dtype, 0) + tensor.numel()
    return dtype_name(max(counts, key=counts.__getitem__)) if counts else None


def adapt(graph: Graph, module: nn.Module) -> tuple[Adapter, tuple[torch.Tensor, ...]]:
    """A graph's module as exporters take it, and the example to export it with."""
    adapter = Adapter(module, graph.mutates_inputs, graph.call, graph.axes)
    return adapter, as_tensors(graph.probe(EXAMPLE))
