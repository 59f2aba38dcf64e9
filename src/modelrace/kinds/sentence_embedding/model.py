"""An encoder with its pooling and the layers after it, as one module."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from modelrace.errors import BadInput, one_line
from modelrace.kinds.sentence_embedding.head import FindFile


class Embedder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, encoder: Any, head: Mapping[str, Any]) -> None:
        super().__init__()
        is_optional = "add_pooling_layer" in inspect.signature(type(encoder).__init__).parameters
        if is_optional and hasattr(encoder, "pooler"):  # a head for pretraining, never read here
            del encoder.pooler  # IPEX fails on a submodule that is None
            encoder.pooler = None
        self.transformer, self.config, self.head = encoder, encoder.config, dict(head)
        self.layers = nn.Sequential(*(_LAYERS[layer["kind"]](layer) for layer in head["layers"]))
        self.eval()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor | None = None,
        pooling_mask: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """`pooling_mask` leaves out a prompt, for a model that pools without it."""
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        tokens = self.transformer(input_ids=input_ids, attention_mask=attention_mask, **types)[0]
        mask = attention_mask if pooling_mask is None else pooling_mask
        pooled = [_pooled(mode, tokens, mask, attention_mask) for mode in self.head["pooling"]]
        vector = self.layers(torch.cat(pooled, -1) if pooled[1:] else pooled[0])
        kept = self.head["dimensions"]
        return {"sentence_embedding": vector[:, :kept] if kept else vector}

    def load_layers(self, find: FindFile, name: str) -> None:
        for layer, settings in zip(self.layers, self.head["layers"], strict=True):
            if not layer.state_dict():
                continue
            folder = settings["path"]
            safe = find(f"{folder}/model.safetensors")
            if not (file := safe or find(f"{folder}/pytorch_model.bin")):
                raise BadInput(f"{name} has no weights in {folder}.")
            try:
                state = load_file(file) if safe else torch.load(file, "cpu", weights_only=True)
                layer.load_state_dict(state)
            except Exception as error:
                raise BadInput(f"Can't load {folder} of {name}: {one_line(error)}") from error


def _pooled(mode: str, tokens: Tensor, mask: Tensor, attended: Tensor) -> Tensor:
    """From [batch, length, width] to [batch, width], whichever side is padded."""
    weights = mask.float().unsqueeze(-1)
    if mode == "max":
        return tokens.masked_fill(weights == 0, -1e4).amax(1)
    if mode == "weightedmean":
        weights = weights * attended.float().cumsum(1).unsqueeze(-1)
    elif mode in ("cls", "lasttoken"):
        wanted = 1 if mode == "cls" else weights.sum(1, keepdim=True)
        weights = weights * (weights.cumsum(1) == wanted).float()
    # In fp32 whatever the model is in, since bf16 can't count beyond 256.
    total, count = (tokens.float() * weights).sum(1), weights.sum(1).clamp(min=1e-9)
    return (total / (count.sqrt() if mode == "mean_sqrt_len_tokens" else count)).to(tokens.dtype)


class _Dense(nn.Module):
    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        sizes = settings["in_features"], settings["out_features"]
        self.linear = nn.Linear(*sizes, bias=settings.get("bias", True))
        path = settings.get("activation_function") or "torch.nn.Tanh"
        known = getattr(nn, path.rpartition(".")[2], None) if path.startswith("torch.nn.") else None
        if not (isinstance(known, type) and issubclass(known, nn.Module)):
            raise BadInput(f"{settings['path']} has the activation {path}, which isn't torch's.")
        self.activation_function = known()
        self.residual: nn.Module | None = None
        if settings.get("use_residual"):
            self.residual = nn.Identity() if sizes[0] == sizes[1] else nn.Linear(*sizes, bias=False)

    def forward(self, vector: Tensor) -> Tensor:
        made: Tensor = self.activation_function(self.linear(vector))
        return made if self.residual is None else made + self.residual(vector)


class _LayerNorm(nn.Module):
    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings["dimension"])

    def forward(self, vector: Tensor) -> Any:
        return self.norm(vector)


class _Normalize(nn.Module):
    def __init__(self, _: Mapping[str, Any]) -> None:
        super().__init__()

    def forward(self, vector: Tensor) -> Tensor:
        return nn.functional.normalize(vector, dim=-1)


_LAYERS = {"Dense": _Dense, "LayerNorm": _LayerNorm, "Normalize": _Normalize}
