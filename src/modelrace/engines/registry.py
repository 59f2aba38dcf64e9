"""Finding engines by name: ours, and those in the entry point group modelrace.engines."""

import functools
import importlib.metadata
import pkgutil
from pathlib import Path
from typing import Any, NoReturn

from modelrace.engines.base import Engine
from modelrace.engines.settings import CONTROL, Setting
from modelrace.errors import Absent, BadInput, ModelraceError, one_line

_BUILT_IN = {
    CONTROL: "modelrace.engines.eager:Eager",
    "torchscript": "modelrace.engines.torchscript:TorchScript",
    "executorch": "modelrace.engines.executorch:ExecuTorch",
    "openvino": "modelrace.engines.openvino:OpenVino",
    "onnxruntime": "modelrace.engines.onnxruntime:OnnxRuntime",
    "inductor": "modelrace.engines.inductor:Inductor",
    "ipex": "modelrace.engines.ipex:Ipex",
    "ipex-llm": "modelrace.engines.ipex_llm:IpexLlm",
}


class _Elsewhere(Engine):
    """One that the coordinator has and this host lacks. Its contestants are skipped."""

    package = "of this engine"

    def _absent(self, *_: Any, **__: Any) -> NoReturn:
        raise Absent(f"the engine {self.setting.engine} is not installed")

    runtime = load = devices = _absent


def names() -> list[str]:
    return list(_classes())


def defaults() -> list[str]:
    return [name for name in names() if get(name).default]


def taking(file: Path) -> str:
    """The engine that runs a user's own export."""
    suffixes = {suffix: name for name in names() for suffix in get(name).supplied_suffixes}
    if file.suffix.lower() not in suffixes:
        raise BadInput(f"No engine takes {file.name}. --artifact takes {', '.join(suffixes)}.")
    return suffixes[file.suffix.lower()]


def get(which: str | Setting) -> Engine:
    setting = Setting(which) if isinstance(which, str) else which
    name = setting.engine
    if name not in _classes():
        return _Elsewhere(setting)
    try:
        engine: Engine = pkgutil.resolve_name(_classes()[name])(setting)
    except Exception as error:
        raise ModelraceError(f"Can't load the engine {name}: {one_line(error)}") from error
    return engine


@functools.cache
def _classes() -> dict[str, str]:
    points = importlib.metadata.entry_points(group="modelrace.engines")
    return _BUILT_IN | {point.name: point.value for point in points if point.name not in _BUILT_IN}
