"""Finding a model's weights within a checkpoint, and loading all of them or none.

A lax load would race a model that is partly random, and parity could never notice.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from modelrace.errors import BadInput, one_line, unknown_name
from modelrace.models.adapter import main_dtype
from modelrace.models.checkpoints.reading import Checkpoint

_DEPTH = 64
_KEYS_NAMED = 3
# What torch.compile, DataParallel, FSDP and activation checkpointing put into names.
_WRAPPERS = {"_orig_mod", "module", "_fsdp_wrapped_module", "_checkpoint_wrapped_module"}
_OLD_WEIGHT_NORM = re.compile(r"parametrizations\.(\w+)\.original([01])$")

State = dict[str, Any]


@dataclass(frozen=True)
class _Fit:
    """How one part of a checkpoint compares with the model."""

    key: str
    """What --weights-key would call it."""
    state: State
    """Under the model's own names."""
    missing: list[str]
    unexpected: list[str]
    misshapen: list[str]
    beside: list[str]
    """Tensors in the same state dict, but outside this part's prefix."""

    @property
    def complete(self) -> bool:
        return not (self.missing or self.unexpected or self.misshapen)


def load_into(model: nn.Module, checkpoint: Checkpoint, key: str | None) -> str | None:
    """Gives the type that the weights were saved in."""
    target = _Target(model)
    tables = dict(_tables(checkpoint.content))
    if not tables:
        raise BadInput(f"{checkpoint.name} holds no tensors.")
    fits = [fit for place, table in tables.items() for fit in target.fits(place, table, key)]
    if not fits:
        keys = {_joined(p, name.split(".")[0]) for p, table in tables.items() for name in table}
        raise unknown_name(f"key in {checkpoint.name}:", key or "", (keys | set(tables)) - {""})
    complete = [fit for fit in fits if fit.complete]
    complete = [fit for fit in complete if fit.key == key] or complete
    if len(complete) > 1:
        keys_text = ", ".join(fit.key or "." for fit in complete)
        count = "two" if len(complete) == 2 else len(complete)
        raise BadInput(
            f"{checkpoint.name} holds {count} sets of weights that fit ({keys_text}). "
            "Choose one with --weights-key."
        )
    best = complete[0] if complete else max(fits, key=lambda f: (len(f.state), -len(f.beside)))
    if not best.complete:
        raise BadInput(_differences(checkpoint.name, best))
    if best.beside:
        raise BadInput(
            f"{checkpoint.name} also has {_listed(best.beside)}, which the model doesn't. "
            f"To load only the rest, add --weights-key {best.key}."
        )
    state = target.with_ties(best.state, checkpoint.name)
    try:
        model.load_state_dict(model.state_dict() | state)
    except RuntimeError as error:
        raise BadInput(f"Can't load {checkpoint.name}: {one_line(error)}") from error
    return main_dtype(v for v in state.values() if torch.is_tensor(v) and v.is_floating_point())


class _Target:
    def __init__(self, model: nn.Module) -> None:
        self._state = model.state_dict(keep_vars=True)
        self._ties: defaultdict[int, list[str]] = defaultdict(list)
        for name, value in self._state.items():
            self._ties[id(value)].append(name)
        self._unsaved = {_plain(n): b for n, b in model.named_buffers() if n not in self._state}
        names = {_plain(name): name for name in self._state}
        self._namings = [names]
        # The model may be a wrapper around what was saved.
        while len(heads := {name.partition(".")[0] for name in names}) == 1:
            if heads & set(names):
                break
            names = {name.partition(".")[2]: real for name, real in names.items()}
            self._namings.append(names)

    def fits(self, place: str, table: State, key: str | None) -> Iterator[_Fit]:
        """The ways to read a state dict as the model's, or the nearest if there is none."""
        saved = {_plain(name): value for name, value in table.items() if name != "n_averaged"}
        for name, value in table.items():
            twin: Any = saved.get(_plain(name), value)
            if twin is not value and not (torch.is_tensor(value) and torch.equal(twin, value)):
                raise BadInput(
                    f"The checkpoint holds {_plain(name)} twice, once inside a wrapper such as "
                    "module. Save the set that you want on its own."
                )
        wanted = None if key is None else _plain(key.strip("."))
        whole = wanted is None or wanted == _plain(place)
        if not whole:
            inside = f"{_plain(place)}." if _plain(place) else ""
            if not (wanted and wanted.startswith(inside)):
                return
            start = wanted.removeprefix(inside) + "."
            saved = {n.removeprefix(start): v for n, v in saved.items() if n.startswith(start)}
            place = key or ""
        if not saved:
            return
        found: dict[frozenset[str], _Fit] = {}
        for names in self._namings:
            prefixes = {
                name[:start]
                for name in saved
                for start in (0, *(dot.end() for dot in re.finditer(r"\.", name)))
                if name[start:] in names
            }
            for prefix in sorted(prefixes | {""}):
                # Peeling both sides at once would match layers by their last name alone.
                if names is self._namings[0] or not prefix:
                    fit = self._fit(_joined(place, prefix.rstrip(".")), saved, prefix, names)
                    part = frozenset(name for name in saved if name.startswith(prefix))
                    if part not in found or len(fit.state) > len(found[part].state):
                        found[part] = fit
        yield from found.values()

    def with_ties(self, state: State, file: str) -> State:
        """Tied weights may be saved under any one of their names."""
        state = dict(state)
        for names in self._ties.values():
            saved = [name for name in names if name in state]
            for other in saved[1:]:
                if torch.is_tensor(state[other]) and not torch.equal(state[saved[0]], state[other]):
                    raise BadInput(
                        f"The model ties {saved[0]} to {other}, but they differ in {file}."
                    )
            if saved:
                state |= {name: state[saved[0]] for name in names if name not in state}
        return state

    def _fit(self, key: str, saved: State, prefix: str, names: dict[str, str]) -> _Fit:
        part = {n.removeprefix(prefix): v for n, v in saved.items() if n.startswith(prefix)}
        state = {names[name]: value for name, value in part.items() if name in names}
        return _Fit(
            key=key,
            state=state,
            missing=[
                tied[0]
                for tied in self._ties.values()
                # Older checkpoints lack this counter, which only training reads.
                if not any(name in state for name in tied)
                and not tied[0].endswith("num_batches_tracked")
            ],
            unexpected=[n for n, v in part.items() if n not in names and not self._is_known(n, v)],
            misshapen=[
                f"{name} is {_shape(value)} there and {_shape(self._state[name])} in the model"
                for name, value in state.items()
                if not nn.parameter.is_lazy(self._state[name])
                and _shape(value) != _shape(self._state[name])
            ],
            beside=[n for n, v in saved.items() if not n.startswith(prefix) and torch.is_tensor(v)],
        )

    def _is_known(self, name: str, value: Any) -> bool:
        """A note such as the epoch, or a buffer that the model now makes for itself."""
        if not torch.is_tensor(value):
            return True
        buffer = self._unsaved.get(name)
        return buffer is not None and torch.equal(buffer, value.to(buffer.dtype))


def _tables(value: Any, place: str = "", depth: int = 0) -> Iterator[tuple[str, State]]:
    """Every mapping of names to tensors, with the keys that lead to it."""
    if hasattr(value, "_modules") and hasattr(value, "_parameters"):
        value = dict(_module_state(value))
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if not isinstance(value, Mapping) or depth > 4:
        return
    if any(isinstance(name, str) and torch.is_tensor(item) for name, item in value.items()):
        yield place, {name: item for name, item in value.items() if isinstance(name, str)}
    for name, item in value.items():
        if not re.fullmatch("optimizer.*|.*_extra_state", str(name)):
            yield from _tables(item, _joined(place, str(name)), depth + 1)


def _module_state(module: Any, prefix: str = "") -> Iterator[tuple[str, torch.Tensor]]:
    """A pickled module's weights. Its class may be one that can't be imported."""
    skipped = getattr(module, "_non_persistent_buffers_set", ())
    for name, tensor in (module._parameters | module._buffers).items():
        if tensor is not None and name not in skipped:
            yield prefix + name, tensor.detach()
    for name, child in module._modules.items():
        if child is not None and prefix.count(".") < _DEPTH:
            yield from _module_state(child, f"{prefix}{name}.")


def _plain(name: str) -> str:
    name = _OLD_WEIGHT_NORM.sub(lambda found: f"{found[1]}_{'gv'[int(found[2])]}", name)
    return ".".join(part for part in name.split(".") if part not in _WRAPPERS)


def _joined(*parts: str) -> str:
    return ".".join(filter(None, parts))


def _shape(value: Any) -> str:
    if not torch.is_tensor(value):
        return "no tensor"
    # Quantised weights would be cast without their scales. Older masks are bytes or floats.
    integers = " int8" if value.dtype in (torch.int8, torch.qint8) else ""
    return ("x".join(map(str, value.shape)) or "one value") + integers


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _KEYS_NAMED} more" if len(names) > _KEYS_NAMED else ""
    return ", ".join(names[:_KEYS_NAMED]) + more


def _differences(file: str, fit: _Fit) -> str:
    parts = [
        f"{title}{_listed(names)}"
        for title, names in (
            ("missing: ", fit.missing),
            ("not in the model: ", fit.unexpected),
            ("", fit.misshapen),
        )
        if names
    ]
    where = f"{file} (under {fit.key})" if fit.key else file
    return f"{where} doesn't fit the model; {'; '.join(parts)}. Check the target and its --arg."
