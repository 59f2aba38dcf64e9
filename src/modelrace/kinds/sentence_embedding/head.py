"""Reading what a model's sentence-transformers files say comes after its encoder."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from modelrace.errors import BadInput, one_line

FindFile = Callable[[str], Path | None]

POOLING_KEYS = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}
"""Each mode, and its key in the older files. Several are joined in this order."""
_PLAIN = {
    **{"stated": False, "pooling": ["mean"], "include_prompt": True, "layers": []},
    **{"limit": None, "lower_case": False, "dimensions": None, "similarity": "cosine"},
    **{"prompts": {}, "default_prompt": ""},
}
_WHOLE_VECTOR = (None, "sentence_embedding")


def read_head(find: FindFile, name: str) -> dict[str, Any]:
    """As JSON. A model with no such files gets mean pooling."""
    try:
        if (modules := _json(find, "modules.json")) is None:
            return dict(_PLAIN)
        return _PLAIN | _modules(find, modules) | _settings(find) | {"stated": True}
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else one_line(error)
        raise BadInput(
            f"Can't follow the sentence-transformers files of {name}: {cause}"
        ) from error


def _modules(find: FindFile, modules: list[dict[str, Any]]) -> dict[str, Any]:
    kinds = [each["type"].removeprefix("sentence_transformers") for each in modules]
    kinds = [kind.rpartition(".")[2] if kind.startswith(".") else kind for kind in kinds]
    if kinds[:2] != ["Transformer", "Pooling"]:
        raise BadInput(f"it starts with {' and '.join(kinds[:2])}, not Transformer and Pooling")
    pooling = _config(find, modules[1])
    modes = pooling.get("pooling_mode") or [
        mode for mode, key in POOLING_KEYS.items() if pooling.get(f"pooling_mode_{key}")
    ]
    modes = [modes] if isinstance(modes, str) else list(modes) or ["mean"]
    if unknown := set(modes) - set(POOLING_KEYS):
        raise BadInput(f"modelrace has no pooling by {min(unknown)}")
    later = zip(kinds[2:], modules[2:], strict=True)
    layers = [_layer(find, kind, module) for kind, module in later if kind != "Dropout"]
    return {
        "pooling": modes,
        "include_prompt": pooling.get("include_prompt", True),
        "layers": layers,
    }


def _layer(find: FindFile, kind: str, module: dict[str, Any]) -> dict[str, Any]:
    if kind not in ("Dense", "LayerNorm", "Normalize"):
        raise BadInput(f"modelrace has no {kind} module")
    config = _config(find, module, needed=kind != "Normalize")
    if any(config.get(f"module_{end}_name") not in _WHOLE_VECTOR for end in ("input", "output")):
        raise BadInput(f"its {kind} module doesn't work on the sentence's vector")
    return {"kind": kind, "path": module["path"], **config}


def _settings(find: FindFile) -> dict[str, Any]:
    encoder = _json(find, "sentence_bert_config.json") or {}
    whole = _json(find, "config_sentence_transformers.json") or {}
    prompts = {name: text for name, text in (whole.get("prompts") or {}).items() if text}
    return {
        "limit": encoder.get("max_seq_length"),
        "lower_case": bool(encoder.get("do_lower_case")),
        "dimensions": whole.get("truncate_dim"),
        "similarity": whole.get("similarity_fn_name") or "cosine",
        "prompts": prompts,
        "default_prompt": prompts.get(whole.get("default_prompt_name"), ""),
    }


def _config(find: FindFile, module: dict[str, Any], needed: bool = True) -> dict[str, Any]:
    name = f"{module['path']}/config.json"
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise BadInput(f"'{module['path']}' is no folder inside the model's")
    config: dict[str, Any] | None = _json(find, name)
    if config is None and needed:
        raise BadInput(f"{name} is missing")
    return config or {}


def _json(find: FindFile, name: str) -> Any:
    try:
        return json.loads(path.read_bytes()) if (path := find(name)) else None
    except json.JSONDecodeError as error:
        raise BadInput(f"{name}, line {error.lineno} is not JSON") from error
