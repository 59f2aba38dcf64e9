"""Running AOTInductor's shared library. This source is copied into a shipped predict.py."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from modelrace.engines.torch_based.predict import runner_of, set_up
from modelrace.spec.arrays import Runner

PACKAGE = "package"


def load_package(package: Path, device: str) -> Callable[..., Any]:
    """From the unpacked archive. Given the archive itself, torch looks for a C++ compiler."""
    from torch._inductor import aoti_load_package

    index = int(device.partition(":")[2] or -1)
    model = aoti_load_package(str(package), device_index=index)
    # The library takes each input's strides on trust.
    return lambda *tensors: model(*(tensor.contiguous() for tensor in tensors))


def runners(folder: Path, settings: dict[str, Any]) -> Iterator[Runner]:
    here = Path("/proc/cpuinfo").read_text().split()
    if lacking := sorted({*settings["instructions"]}.difference(here)):
        raise RuntimeError(
            f"This model was compiled for a CPU with {', '.join(lacking)}, which this one lacks. "
            "Race and ship it on a host of this kind."
        )
    set_up(settings)
    if settings["needs_torchvision"]:
        import torchvision  # noqa: F401 - it registers operators that the library calls
    yield runner_of(load_package(folder / PACKAGE, settings["device"]), settings)
