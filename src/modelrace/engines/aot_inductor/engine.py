"""AOTInductor: a torch.export program, compiled into a shared library that needs no compiler."""

import dataclasses
import shutil
import sys
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.engines.base import Shipped, Source
from modelrace.engines.torch_based.base import TorchEngine
from modelrace.errors import Unsupported
from modelrace.runner.host import cpu_identity
from modelrace.runner.launchers import Runtime
from modelrace.runner.protocol import scratch
from modelrace.spec.exports import Exported
from modelrace.spec.graphs import LoadedGraph
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

_PROGRAM = "program.pt2"
_UNFROZEN = "freezing off"
_INSTRUCTIONS = ("avx", "amx", "sse", "fma", "bmi", "f16c", "gfni", "asimd", "sve", "bf16", "i8mm")
"""How the CPU features start that code compiled with -march=native may use."""


class AotInductor(TorchEngine):
    position = 6
    default = False
    compiles = True
    export_task = "export-program"
    precisions: ClassVar[Mapping[str, tuple[str, ...]]] = {
        kind: TorchEngine.precisions[kind] for kind in ("cpu", "cuda")
    }

    @property
    def options(self) -> Mapping[str, Any]:
        return {"freezing": self.setting.remedy != _UNFROZEN}

    @property
    def portable(self) -> bool:
        return self.setting.is_plain  # a program holds the device that it was exported on

    def remedies(self, snapshot: Snapshot) -> tuple[str, ...]:
        return (_UNFROZEN,)

    def for_decoders(self) -> None:
        return None

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        extra = ("torchvision",) if snapshot and snapshot.uses_torchvision_ops else ()
        return Runtime(("torch", "torch._inductor.package", *extra))

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        import torch

        from modelrace.engines.torch_based import modules
        from modelrace.models.adapter import main_dtype
        from modelrace.models.programs import export_program

        modules.move_model(model, self.setting)
        example = tuple(t.contiguous() for t in modules.move_inputs(example, self.setting))
        with torch.no_grad():
            torch.export.save(export_program(model, example), folder / _PROGRAM)
        return Exported([_PROGRAM], main_dtype(model.parameters()))

    def compile_key(self, threads: int) -> dict[str, Any]:
        from modelrace.engines.torch_based import compiler

        return compiler.key(self.setting, threads) | dict(self.options)

    def compile(self, source: Source, folder: Path) -> tuple[LoadedGraph, float]:
        import torch
        from torch._inductor import aoti_compile_and_package

        from modelrace.engines.aot_inductor.predict import PACKAGE
        from modelrace.engines.torch_based import compiler, devices

        if sys.platform != "linux":
            raise Unsupported("modelrace runs AOTInductor only on Linux")
        compiler.keep_kernels_in(scratch())
        devices.take(self.setting)
        torch.set_num_threads(source.threads)  # the library's loops are split for so many
        program, archive = torch.export.load(source.artifact / _PROGRAM), scratch() / "model.pt2"
        options = {**self.options, "compile_threads": 1}
        started = time.perf_counter()
        with torch.no_grad():
            aoti_compile_and_package(program, package_path=str(archive), inductor_configs=options)
        compile_ms = (time.perf_counter() - started) * 1e3
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(scratch() / "unpacked")
        (top,) = (scratch() / "unpacked").iterdir()
        shutil.move(top, folder / PACKAGE)
        return self.load(dataclasses.replace(source, compiled=folder)), compile_ms

    def load(self, source: Source) -> LoadedGraph:
        import torch
        from torch._inductor import config

        from modelrace.engines.aot_inductor.predict import PACKAGE, load_package
        from modelrace.engines.torch_based import devices, modules

        assert source.compiled
        devices.take(self.setting)
        files = [file for file in (source.compiled / PACKAGE).rglob("*") if file.is_file()]
        labels = dataclasses.replace(
            modules.labels_of(torch.nn.Module(), source),
            weight_dtype=None,
            weight_bytes=sum(file.stat().st_size for file in files),
        )
        package = source.compiled / PACKAGE
        if torch.__version__ < "2.15":  # another release, which may read only an archive
            config.cpp.vec_isa_ok = True  # or each load would test the compiler
            with zipfile.ZipFile(package := scratch() / "packed.pt2", "w") as packed:
                for file in files:
                    packed.write(file, file.relative_to(source.compiled))
        model = load_package(package, self.setting.device)
        return dataclasses.replace(modules.wrap_module(model, source, labels, None), profile=None)

    def ship(self, source: Source, folder: Path) -> Shipped:
        from modelrace.engines.aot_inductor.predict import PACKAGE, runners
        from modelrace.engines.torch_based import modules

        (folder / _PROGRAM).unlink()
        if source.compiled and source.compiled_for:
            shutil.copytree(source.compiled / PACKAGE, folder / PACKAGE)
            cpu = source.compiled_for["cpu"]
        else:
            self.compile(source, folder)
            cpu = cpu_identity()
        needs_torchvision = source.snapshot.uses_torchvision_ops
        settings = modules.shipped_settings(source) | {
            "instructions": [f for f in cpu["features"].split() if f.startswith(_INSTRUCTIONS)],
            "needs_torchvision": needs_torchvision,
        }
        return Shipped(runners, settings, ["torch", *["torchvision"] * needs_torchvision])


ENGINE = AotInductor
