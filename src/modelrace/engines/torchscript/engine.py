"""TorchScript: scripted where the model allows it, traced otherwise."""

import contextlib
import dataclasses
import shutil
import traceback
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelrace.engines.base import Shipped, Source
from modelrace.engines.torch_based.base import TorchEngine
from modelrace.errors import BadInput, Mismatch, Unsupported, one_line
from modelrace.runner.launchers import Runtime
from modelrace.spec.calls import Call, Slot, to_template
from modelrace.spec.exports import GRAPH_FILE, SUPPLIED, Exported
from modelrace.spec.graphs import Graph, LoadedGraph
from modelrace.spec.settings import Knob
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

_FILE = "model.pt"
_UNOPTIMIZED, _TRACED = "optimize_for_inference off", "tracing in place of scripting"


class TorchScript(TorchEngine):
    position = 2
    export_task = "script"
    supplied_suffixes = (".pt", ".pth", ".ts", ".torchscript")

    @property
    def options(self) -> Mapping[str, Any]:
        return {"optimize_for_inference": self._graph_knob == "optimize"}

    def knobs(self, snapshot: Snapshot, threads: int) -> Mapping[str, Sequence[Knob]]:
        return {
            **(super().knobs(snapshot, threads) or {}),
            "graph": ("optimize", "freeze", "plain"),
        }

    def remedies(self, snapshot: Snapshot) -> tuple[str, ...]:
        return _UNOPTIMIZED, _TRACED

    @property
    def portable(self) -> bool:
        return self.setting.is_plain  # a trace holds the device that it was made on

    def for_decoders(self) -> None:
        return None

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        # torchvision registers operators, such as nms, that a saved graph may call.
        extra = ("torchvision",) if snapshot and snapshot.uses_torchvision_ops else ()
        return Runtime(("torch", *extra))

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        import torch

        from modelrace.engines.torch_based import modules
        from modelrace.models.adapter import main_dtype, output_arrays
        from modelrace.models.tracing import trace

        modules.move_model(model, self.setting)
        example = tuple(modules.move_inputs(example, self.setting))

        def save_and_reload(module: torch.jit.ScriptModule) -> tuple[str | None, int]:
            torch.jit.save(module, folder / _FILE)
            reloaded = torch.jit.load(folder / _FILE)
            weight_dtype = main_dtype(reloaded.parameters())
            call = _call_of(reloaded.eval(), model.call)

            @torch.no_grad()
            def count_outputs(ready: Any) -> int:
                (folder / GRAPH_FILE).write_text(str(ready.graph), encoding="utf-8")
                inputs = [tensor.clone() for tensor in example]
                return len(output_arrays(call.run(ready, inputs) if call else ready(*inputs)))

            if self.setting.remedy == _UNOPTIMIZED:
                return weight_dtype, count_outputs(reloaded)
            try:
                return weight_dtype, count_outputs(torch.jit.optimize_for_inference(reloaded))
            except RuntimeError as error:
                count_outputs(torch.jit.load(folder / _FILE).eval())
                raise Mismatch(
                    f"it fails after optimize_for_inference: {one_line(error)}"
                ) from error

        try:
            if self.setting.remedy == _TRACED:
                raise Unsupported("its scripted form was wrong")
            weight_dtype, outputs = save_and_reload(torch.jit.script(model.model))
            with torch.no_grad():
                if outputs != len(model(*example)):
                    raise TypeError("the model returns other outputs when it is scripted")
            return Exported([_FILE], weight_dtype, "script")
        except Exception:
            print("Scripting failed, so the model is traced.", traceback.format_exc(), sep="\n")
        traced, frozen_at = trace(model, example)
        return Exported([_FILE], save_and_reload(traced)[0], "trace", frozen_at=frozen_at)

    def check_supplied(self, file: Path) -> list[Path]:
        with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            if any(name.endswith("/constants.pkl") for name in archive.namelist()):
                return [file]
        raise BadInput(f"{file.name} is not a TorchScript file. A checkpoint goes with --weights.")

    def import_supplied(self, file: Path, graph: Graph, folder: Path) -> tuple[Exported, bool]:
        import torch

        from modelrace.models.adapter import main_dtype

        shutil.copyfile(file, folder / _FILE)
        module = torch.jit.load(folder / _FILE, "cpu")
        text = str(module.inlined_graph)
        (folder / GRAPH_FILE).write_text(text, encoding="utf-8")
        reads_values = ("prim::If", "prim::Loop", "aten::item")
        exported = Exported([_FILE], main_dtype(module.parameters()), SUPPLIED)
        return exported, any(operator in text for operator in reads_values)

    def load(self, source: Source) -> LoadedGraph:
        import torch

        from modelrace.engines.torch_based import devices, modules

        devices.take(self.setting)
        module = torch.jit.load(source.artifact / _FILE, self.setting.device).eval()
        labels = dataclasses.replace(modules.labels_of(module, source), weight_bytes=None)
        call = _call_of(module, source.graph.call)
        modules.apply_memory_format(module, self.setting)
        graph = self._graph(source)
        if graph == "freeze":
            module = torch.jit.freeze(module)
        elif graph == "optimize":
            # Done at load, since an optimised module holds oneDNN weights that can't be reloaded.
            module = torch.jit.optimize_for_inference(module)
        return modules.wrap_module(module, source, labels, call)

    def ship(self, source: Source, folder: Path) -> Shipped:
        import torch

        from modelrace.engines.torch_based import modules
        from modelrace.engines.torchscript.predict import runners

        own = source.graph.call
        call = _call_of(torch.jit.load(folder / _FILE, "cpu"), own)
        slots = [f"<input {index}>" for index in range(len(own.names))]
        needs_torchvision = source.snapshot.uses_torchvision_ops
        settings = modules.shipped_settings(source) | {
            "call": call.filled(slots) if call else [slots, {}],
            "graph": self._graph(source),
            "channels_last": self.knob("channels_last", False),
            "needs_torchvision": needs_torchvision,
        }
        return Shipped(
            runners, settings, ["torch", *(["torchvision"] if needs_torchvision else [])]
        )

    def _graph(self, source: Source) -> str:
        return "plain" if source.supplied else self._graph_knob

    @property
    def _graph_knob(self) -> str:
        return (
            "plain" if self.setting.remedy == _UNOPTIMIZED else str(self.knob("graph", "optimize"))
        )


def _call_of(module: Any, call: Call | None) -> Call | None:
    """The model's own call, if the module kept its signature. A trace of ours is flat."""
    if call is None:
        return None
    arguments = module.forward.schema.arguments[1:]
    names = [argument.name for argument in arguments]
    if sorted(names) == sorted(call.names):
        # By name, since a user's trace may have them in any order.
        slots = tuple(to_template(Slot(call.names.index(name))) for name in names)
        return dataclasses.replace(call, args=slots, kwargs={})
    flat = len(names) == len(call.names) and all(str(a.type) == "Tensor" for a in arguments)
    return None if flat else call


ENGINE = TorchScript
