"""TorchScript: scripted where the model allows it, traced otherwise."""

import traceback
from pathlib import Path
from typing import TYPE_CHECKING

from modelrace.engines.base import GRAPH_FILE, Engine, Exported, Loaded, Source
from modelrace.models.snapshot import Snapshot
from modelrace.runner.children import Runtime

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

_FILE = "model.pt"


class TorchScript(Engine):
    package = "torch"
    export_task = "script"
    options = {"optimize_for_inference": True}  # noqa: RUF012

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        # torchvision registers operators, such as nms, that a saved graph may call.
        extra = ("torchvision",) if snapshot and snapshot.uses_torchvision_ops else ()
        return Runtime(("torch", *extra))

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        import torch

        from modelrace.models.adapter import main_dtype, output_arrays
        from modelrace.models.tracing import trace

        def save_and_reload(module: torch.jit.ScriptModule) -> tuple[str | None, int]:
            torch.jit.save(module, folder / _FILE)
            reloaded = torch.jit.load(folder / _FILE)
            weight_dtype = main_dtype(reloaded.parameters())
            optimised = torch.jit.optimize_for_inference(reloaded.eval())
            (folder / GRAPH_FILE).write_text(str(optimised.graph), encoding="utf-8")
            with torch.no_grad():
                outputs = output_arrays(optimised(*(tensor.clone() for tensor in example)))
            return weight_dtype, len(outputs)

        try:
            weight_dtype, outputs = save_and_reload(torch.jit.script(model.model))
            with torch.no_grad():
                if outputs != len(model(*example)):
                    raise TypeError("the model returns other outputs when it is scripted")
            return Exported([_FILE], weight_dtype, "script")
        except Exception:
            print("Scripting failed, so the model is traced.", traceback.format_exc(), sep="\n")
        traced, frozen_at = trace(model, example)
        return Exported([_FILE], save_and_reload(traced)[0], "trace", frozen_at=frozen_at)

    def load(self, source: Source) -> Loaded:
        import torch

        from modelrace.engines import torch_module

        module = torch.jit.load(source.artifact / _FILE).eval()
        device = torch_module.device_of(module)
        # Done at load, since an optimised module holds oneDNN weights that can't be reloaded.
        return torch_module.loaded(torch.jit.optimize_for_inference(module), source, device)

    def devices(self) -> list[str]:
        from modelrace.engines import torch_module

        return torch_module.devices()
