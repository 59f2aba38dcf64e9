"""Finding engines by name: the folders here, and the entry point group modelrace.engines."""

import functools
import importlib.metadata
import pkgutil
from pathlib import Path
from typing import Any, NoReturn

from modelrace.digests import source_digest
from modelrace.discovery import subpackages_with
from modelrace.engines.base import Engine
from modelrace.errors import Absent, BadInput, ModelraceError, one_line
from modelrace.spec.settings import Setting


class _Elsewhere(Engine):
    """One that the coordinator has and this host lacks. Its contestants are skipped."""

    package = "of this engine"

    def _absent(self, *_: Any, **__: Any) -> NoReturn:
        raise Absent(f"the engine {self.setting.engine} is not installed")

    runtime = load = devices = _absent


def names() -> list[str]:
    return [*built_in(), *_plug_ins()]


def built_in() -> list[str]:
    return sorted(_folders(), key=lambda name: get(name).position)


def defaults() -> list[str]:
    return [name for name in names() if get(name).default]


def engine_for_file(file: Path) -> str:
    """The engine that runs a user's own export."""
    suffixes = {suffix: name for name in names() for suffix in get(name).supplied_suffixes}
    if file.suffix.lower() not in suffixes:
        raise BadInput(f"No engine takes {file.name}. --artifact takes {', '.join(suffixes)}.")
    return suffixes[file.suffix.lower()]


def get(which: str | Setting) -> Engine:
    setting = Setting(which) if isinstance(which, str) else which
    name = setting.engine
    place = _folders().get(name) or _plug_ins().get(name)
    if place is None:
        return _Elsewhere(setting)
    try:
        engine: Engine = pkgutil.resolve_name(place)(setting)
    except Exception as error:
        raise ModelraceError(f"Can't load the engine {name}: {one_line(error)}") from error
    return engine


def code_digest(setting: Setting) -> str:
    """Of all the code that could shape the engine's artifacts: ours, and a plug-in's own."""
    classes = (each for each in type(get(setting)).__mro__ if issubclass(each, Engine))
    return source_digest(*sorted({each.__module__.partition(".")[0] for each in classes}))


@functools.cache
def _folders() -> dict[str, str]:
    modules = subpackages_with("modelrace.engines", "engine")
    return {name: f"{module}:ENGINE" for name, module in modules.items()}


@functools.cache
def _plug_ins() -> dict[str, str]:
    points = importlib.metadata.entry_points(group="modelrace.engines")
    return {point.name: point.value for point in points if point.name not in _folders()}
