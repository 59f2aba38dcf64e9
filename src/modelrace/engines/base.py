"""The interface of an engine. The coordinator reads its declarations; children call the rest."""

import dataclasses
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.datasets.calibration import Calibration
from modelrace.environments.side import SideEnvironment
from modelrace.errors import Unsupported
from modelrace.runner.launchers import Runtime
from modelrace.spec.arrays import Arrays
from modelrace.spec.blame import Intermediate
from modelrace.spec.exports import Exported, LoadSpec
from modelrace.spec.graphs import DecoderGraph, EncoderDecoderGraph, Graph, LoadedGraph
from modelrace.spec.settings import Device, Knob, Setting
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter


@dataclass(frozen=True)
class Source(LoadSpec):
    """A LoadSpec for one graph, whose own files are in `artifact` and `compiled`."""

    _: dataclasses.KW_ONLY
    graph: Graph
    compiled_for: Mapping[str, Any] | None = None
    """When shipping: the `runtime` (its `compile_key`) and `cpu` that `compiled` was made for."""


@dataclass(frozen=True)
class QuantizeJob:
    """The graph, recipe and samples that `Engine.quantize` makes a low-bit artifact from."""

    recipe: str
    snapshot: Snapshot
    graph: Graph
    exported: Path | None
    """The engine's fp32 artifact, if it starts from that."""
    calibration: Calibration | None
    """Of several graphs, None for all but an encoder."""
    float_layers: tuple[str, ...] = ()
    """Modules to leave in float, as in `named_modules()`, for an engine that `keeps_layers`."""
    may_saturate: bool = False
    """Whether it may run on x86 without VNNI, where some kernels need weights of 7 bits."""


@dataclass(frozen=True)
class Shipped:
    """An engine's part of predict.py, and what that needs to load a graph as it was raced."""

    runners: Callable[[Path, dict[str, Any]], Iterator[Any]]
    """Takes the graph's folder and `settings`, and yields a function from a list of arrays to a
    list of arrays, or a Decoder. If that fails the folder's check, the next one is tried.
    Its source is copied into predict.py, with the definitions that it uses from its own package."""
    settings: Mapping[str, Any]
    """JSON values."""
    requirements: Sequence[str]
    """The distributions that `runners` imports."""
    optional_files: tuple[str, ...] = ()
    fixed_cache: bool = False
    """Whether a decoder holds only as many tokens as it was raced with."""


class Engine(ABC):
    package: ClassVar[str]
    """The distribution that must be installed, and whose version is recorded."""
    export_task: ClassVar[str | None] = None
    """The name of the task that runs `export`. None loads the snapshot itself."""
    export_imports: ClassVar[tuple[str, ...]] = ()
    """What `export` needs that is slow to import. A sweep then imports it only once."""
    default: ClassVar[bool] = True
    """Whether it races without being named."""
    supplied_suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of users' own exports that it takes: `check_supplied` and `import_supplied`."""
    precisions: ClassVar[Mapping[str, tuple[str, ...]]] = {"cpu": ("fp32",)}
    """For each kind of device that it runs on. The first is its default."""
    stored_only: ClassVar[tuple[str, ...]] = ()
    """16-bit precisions that any CPU can run, since only the weights are kept in them."""
    generator_precisions: ClassVar[tuple[str, ...]] = ()
    """Those of its `precisions` that only a DecoderGraph can have."""
    variants: ClassVar[tuple[str, ...]] = ("",)
    """Ways of running it, each of which is a contestant."""
    named_variants: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """Further ones that race only when named, each with the kinds of device that it runs on."""
    position: ClassVar[int] = 100
    """Built-in engines are listed in this order, and plug-ins after them."""
    dynamic: ClassVar[bool] = False
    """Whether it leaves the model's `axes` open."""
    concurrent: ClassVar[bool] = False
    """Whether it can serve several requests at once: `Loaded.lanes`."""
    owns_decode_loop: ClassVar[bool] = False
    """Whether it loads an EncoderDecoderGraph whole, as a LoadedEncoderDecoder."""
    quantizes_export: ClassVar[bool] = False
    """Whether `quantize` starts from its fp32 artifact, and not from the model."""
    keeps_layers: ClassVar[bool] = False
    """Whether `quantize` can leave named layers in float."""
    quantize_imports: ClassVar[tuple[str, ...]] = ()
    environment: ClassVar[SideEnvironment | None] = None
    """Where it runs, if that can't be beside modelrace."""
    cache_grows: ClassVar[bool] = False
    """Whether its export of a DecoderGraph takes texts of any length."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @property
    def options(self) -> Mapping[str, Any]:
        """The settings that shape its artifact or its speed."""
        return {}

    @property
    def compiles(self) -> bool:
        """Whether it has a step that depends on the host: `compile_key` and `compile`."""
        return False

    @property
    def portable(self) -> bool:
        """Whether `export` can run on a host that lacks the device."""
        return True

    @property
    def ships(self) -> bool:
        return type(self).ship is not Engine.ship

    def for_decoders(self) -> "Engine | None":
        """The engine that stands in for this one on a DecoderGraph, if it can generate."""
        return None

    def parts(self, graph: Graph) -> Sequence[Graph]:
        """What it exports and loads of one of a kind's graphs."""
        if not isinstance(graph, EncoderDecoderGraph):
            return [graph]
        if self.setting.concurrent:
            raise Unsupported("modelrace generates one text at a time")
        return [graph] if self.owns_decode_loop else graph.parts

    def for_graph(self, graph: Graph) -> "Engine":
        if not isinstance(graph, DecoderGraph):
            return self
        if (engine := self.for_decoders()) is None:
            raise Unsupported(f"modelrace doesn't generate text on {self.setting.engine}")
        if self.setting.concurrent:
            raise Unsupported("modelrace generates one batch of texts at a time")
        return engine

    def refusal(self, snapshot: Snapshot) -> str | None:
        """Why it can't take this model, where that is known without trying."""
        if snapshot.behaviour.axes and not self.dynamic:
            return f"{self.setting.engine} has no dynamic axes"
        return None

    def recipes(self, snapshot: Snapshot) -> tuple[str, ...]:
        """Its ways of quantising to its precision, from the fastest result to the most careful."""
        return ()

    def remedies(self, snapshot: Snapshot) -> tuple[str, ...]:
        """Other ways to export or load, in words, to try in order when its fp32 export is wrong.

        The one to apply is `setting.remedy`. `export` raises Unsupported if it doesn't apply.
        """
        return ()

    def knobs(self, snapshot: Snapshot, threads: int) -> Mapping[str, Sequence[Knob]] | None:
        """What --tune tries besides the thread count, each default first. None to stay out."""
        return None if self.compiles else {}

    def knob(self, name: str, default: Any) -> Any:
        return dict(self.setting.tuned).get(name, default)

    @abstractmethod
    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        """What a contestant imports: its own runtime, and nothing else."""

    @abstractmethod
    def load(self, source: Source) -> LoadedGraph:
        """A Loaded, or for a DecoderGraph a LoadedDecoder."""

    @abstractmethod
    def devices(self) -> list[str]:
        """The devices that the runtime can see."""

    def has_precision(self) -> bool:
        """Whether the setting's device, if it is not the CPU, has the setting's precision."""
        return True

    def identify_device(self) -> Device | None:
        """The setting's device, if it is not the CPU and the runtime can name it."""
        if self.setting.device_type != "cuda" or not importlib.util.find_spec("torch"):
            return None
        from modelrace.engines.torch_based import devices

        return devices.identify(self.setting)

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        raise NotImplementedError

    def export_graph(self, graph: Graph, module: "torch.nn.Module", folder: Path) -> Exported:
        """Override this in place of `export` to convert the module itself, as a decoder needs."""
        from modelrace.models.adapter import adapt

        return self.export(*adapt(graph, module), folder)

    def quantize(self, job: QuantizeJob, folder: Path) -> Exported:
        raise NotImplementedError

    def ship(self, source: Source, folder: Path) -> Shipped:
        """Add to a shipped folder, which already has the files of the export."""
        raise NotImplementedError

    def check_supplied(self, file: Path) -> list[Path]:
        """The files that make up a user's export, or BadInput. This runs in the coordinator."""
        raise NotImplementedError

    def import_supplied(self, file: Path, graph: Graph, folder: Path) -> tuple[Exported, bool]:
        """Copy a user's export to where `load` finds it. Also says if it may hold a branch."""
        raise NotImplementedError

    def intermediate_values(self, source: Source, inputs: Arrays) -> list[Intermediate] | None:
        """Every tensor that a user's export computes from these inputs, in order, if it can."""
        return None

    def compile_key(self, threads: int) -> dict[str, Any]:
        """Everything about the runtime and device that a compiled artifact depends on."""
        raise NotImplementedError

    def compile(self, source: Source, folder: Path) -> tuple[LoadedGraph, float]:
        """Write what `load` will find in `source.compiled`. Also gives the compile time in ms."""
        raise NotImplementedError
