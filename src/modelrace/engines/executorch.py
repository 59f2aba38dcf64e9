"""ExecuTorch: torch.export, lowered to XNNPACK, and run without torch."""

import contextlib
import functools
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from modelrace.engines.base import SUPPLIED, Engine, Exported, Labels, Loaded, Source
from modelrace.errors import BadInput, Unsupported
from modelrace.models.snapshot import Snapshot
from modelrace.runner.children import Runtime

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

_FILE = "model.pte"


class ExecuTorch(Engine):
    package = "executorch"
    export_task = "export-pte"
    export_imports = (
        "executorch.exir",
        "executorch.backends.xnnpack.partition.xnnpack_partitioner",
        "executorch.devtools.backend_debug",
    )
    supplied_suffixes = (".pte",)
    options = {"backend": "xnnpack"}  # noqa: RUF012

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        # Without this variable the bindings import torch, and 600 MB of it count as ExecuTorch's.
        return Runtime(
            ("executorch.runtime",), (("EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT", "executorch"),)
        )

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        import torch
        from torch._subclasses.fake_tensor import DataDependentOutputException
        from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

        from modelrace.models.adapter import main_dtype

        if any(isinstance(part, torch.jit.ScriptModule) for part in model.modules()):
            raise Unsupported(
                "torch.export can't take a scripted or traced module; give the original"
            )
        try:
            program = torch.export.export(model, example)
        except (GuardOnDataDependentSymNode, DataDependentOutputException) as error:
            raise Unsupported(
                "torch.export can't follow a branch on the input's values; write it with torch.cond"
            ) from error

        from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
        from executorch.devtools.backend_debug import get_delegation_info
        from executorch.exir import to_edge_transform_and_lower

        weight_dtype = main_dtype(program.parameters())
        edge = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
        counts = get_delegation_info(edge.exported_program().graph_module).delegation_by_operator
        counts.pop("getitem", None)  # unpacks a tuple, and computes nothing
        delegated = sum(count.delegated for count in counts.values())
        total = delegated + sum(count.non_delegated for count in counts.values())
        with (folder / _FILE).open("wb") as file:
            edge.to_executorch().write_to_file(file)
        return Exported([_FILE], weight_dtype, "torch.export", delegated / total if total else None)

    def check_supplied(self, file: Path) -> list[Path]:
        with contextlib.suppress(OSError), file.open("rb") as opened:
            if opened.read(6)[4:] == b"ET":
                return [file]
        raise BadInput(f"{file.name} is not an ExecuTorch program.")

    def adopt(self, file: Path, snapshot: Snapshot, folder: Path) -> tuple[Exported, bool]:
        shutil.copyfile(file, folder / _FILE)
        # torch.export refuses a branch that it would have to freeze.
        return Exported([_FILE], None, SUPPLIED), True

    def load(self, source: Source) -> Loaded:
        from executorch.extension.pybindings import portable_lib
        from executorch.runtime import Runtime as ExecuTorchRuntime

        # XNNPACK takes hold of the pool when a method loads, so this has to come first.
        portable_lib._unsafe_reset_threadpool(source.threads)
        # From a path: a program loaded from bytes can outlive them.
        method = (
            ExecuTorchRuntime.get().load_program(source.artifact / _FILE).load_method("forward")
        )
        labels = Labels(
            device=str(method.metadata.input_tensor_meta(0).device()),
            threads=portable_lib._threadpool_get_thread_count(),
            compute_precision=None if source.supplied else source.snapshot.compute_precision,
        )
        return Loaded(
            labels,
            # Any other layout would be read as if it were contiguous.
            bind=lambda inputs: functools.partial(
                method.execute, [np.asarray(array, order="C") for array in inputs], False
            ),
            read=lambda outputs: [np.array(output) for output in outputs],
        )

    def devices(self) -> list[str]:
        from executorch.runtime import Runtime as ExecuTorchRuntime

        xnnpack = ExecuTorchRuntime.get().backend_registry.is_available("XnnpackBackend")
        return ["cpu"] if xnnpack else []
