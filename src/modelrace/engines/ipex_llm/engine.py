"""IPEX-LLM: a Hugging Face model with its linear layers in a low-bit format."""

import dataclasses
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelrace.engines.base import Source
from modelrace.engines.torch_based.base import TorchEngine
from modelrace.environments.side import SideEnvironment
from modelrace.runner.launchers import Runtime
from modelrace.spec.graphs import LoadedGraph
from modelrace.spec.settings import LOW_BIT
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

_FORMATS = {"int4": "sym_int4", "int8": "sym_int8", "fp16": "fp16"}
_GROUP = 64


class IpexLlm(TorchEngine):
    position = 8
    package = "ipex-llm"
    default = False
    precisions = {"cpu": ("int4", "int8"), "xpu": ("int4", "int8", "fp16")}  # noqa: RUF012
    environment = SideEnvironment(
        "ipex-llm",
        Path(__file__).with_name("ipex-llm.txt"),
        size_gb=7,
        newest_python=(3, 12),
        x86_linux_only=True,
    )

    @property
    def options(self) -> Mapping[str, Any]:
        return {"low_bit": _FORMATS.get(self.setting.precision)}

    def refusal(self, snapshot: Snapshot) -> str | None:
        if snapshot.case.target.source != "hf":
            return "ipex-llm takes only Hugging Face models, given as hf:ID or hf:FOLDER"
        return super().refusal(snapshot)

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime((*super().runtime(snapshot).imports, "ipex_llm.transformers"))

    def load(self, source: Source) -> LoadedGraph:
        from ipex_llm import optimize_model

        from modelrace.engines.torch_based import modules
        from modelrace.models.sources.huggingface import with_linear_layers

        model = with_linear_layers(source.graph.build())
        model = optimize_model(model, low_bit=self.options["low_bit"])
        model = modules.move_model(model, self.setting)
        labels = dataclasses.replace(
            modules.labels_of(model, source),
            weight_dtype=(found := _format_of(model)),
            scheme=f"{_FORMATS[found]} (linear layers)" if found and found in LOW_BIT else None,
            group_size=_GROUP,
            compute_precision=None,  # its kernels don't say
        )
        return modules.wrap_module(model, source, labels, source.graph.call)


def _format_of(model: "torch.nn.Module") -> str | None:
    """What most of the linear layers' weights are now kept in. Embeddings always stay floats."""
    import torch
    from ipex_llm.ggml.quantize import ggml_tensor_qtype

    from modelrace.models.adapter import dtype_name

    names = {ggml_tensor_qtype[theirs]: ours for ours, theirs in _FORMATS.items()}
    sizes: Counter[str] = Counter()
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear) and layer.weight is not None:
            name = names.get(getattr(layer, "qtype", None)) or dtype_name(layer.weight.dtype)
            sizes[name] += layer.in_features * layer.out_features
    return max(sizes, key=sizes.__getitem__, default=None)


ENGINE = IpexLlm
