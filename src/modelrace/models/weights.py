"""Saving a model's weights in a snapshot, and loading them again."""

import contextlib
import json
import mmap
import warnings
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from modelrace.models.adapter import as_tensors
from modelrace.runner.mapped import releasing_pages
from modelrace.spec.snapshot import EXAMPLE, WEIGHTS_FILE, Snapshot


def distinct_state(model: nn.Module) -> dict[str, torch.Tensor]:
    """The state dict's plain tensors, with tied weights under their first name only."""
    state: dict[int, tuple[str, torch.Tensor]] = {}
    for name, value in model.state_dict(keep_vars=True).items():
        if isinstance(value, torch.Tensor):
            state.setdefault(id(value), (name, value.detach()))
    return dict(state.values())


def save_weights(model: nn.Module, folder: Path, metadata: dict[str, str] | None = None) -> None:
    tensors, storages = {}, set()
    for name, tensor in distinct_state(model).items():
        storage = tensor.untyped_storage().data_ptr()
        # safetensors refuses two views of one buffer.
        tensors[name] = (tensor.clone() if storage in storages else tensor).contiguous()
        storages.add(storage)
    # safetensors makes its file private, and another user's worker may have to read it.
    (file := folder / WEIGHTS_FILE).touch()
    mode = file.stat().st_mode
    save_file(tensors, file, metadata)
    file.chmod(mode)


@contextlib.contextmanager
def weights_on_disk(model: nn.Module, file: Path) -> Iterator[None]:
    """Its weights become read-only views of their file, for an exporter that copies them all."""
    with file.open("rb") as opened:
        mapping = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(mapping[:8], "little")
    header = json.loads(mapping[8:start])
    for name, weight in model.named_parameters():
        offset = start + header[name]["data_offsets"][0]
        with warnings.catch_warnings(action="ignore"):  # that it is read-only
            flat = torch.frombuffer(
                mapping, dtype=weight.dtype, count=weight.numel(), offset=offset
            )
        weight.data = flat.view(weight.shape)
    with releasing_pages(mapping):
        yield


def load_weights(model: nn.Module, snapshot: Snapshot) -> None:
    if any(map(nn.parameter.is_lazy, model.state_dict(keep_vars=True).values())):
        with torch.no_grad():
            snapshot.behaviour.call.run(model, as_tensors(snapshot.inputs(EXAMPLE)))
    state = distinct_state(model)
    path = snapshot.folder / WEIGHTS_FILE
    with safe_open(path, "pt") as saved:  # type: ignore[no-untyped-call,unused-ignore]
        names = set(saved.keys())
    if differing := sorted(names ^ set(state)):
        raise ValueError(
            f"the model has other weights each time it is built, such as {differing[0]}"
        )
    for name, tensor in state.items():
        # One mapping at a time, or the whole file would count towards eager's peak memory.
        with safe_open(path, "pt") as saved:  # type: ignore[no-untyped-call,unused-ignore]
            tensor.copy_(saved.get_tensor(name))
