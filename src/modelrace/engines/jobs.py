"""The calls that tasks make into a child, to have an engine export or compile."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.engines import registry
from modelrace.engines.base import Exported, Source
from modelrace.errors import BadInput, ModelraceError, Unsupported, one_line
from modelrace.models.snapshot import EXAMPLE, TIMED, Snapshot, read_arrays
from modelrace.race.parity import compare

_SAMPLE_FILE = "sample-outputs.npz"
_REIMPORT_TOLERANCE = 1e-6
_OUT_OF_MEMORY = re.compile("(can.?t|cannot|failed to) allocate|bad_alloc|out of memory", re.I)


@contextlib.contextmanager
def refusal_is_unsupported(step: str) -> Iterator[None]:
    """A runtime that raises can't take the model, unless it is the host that is at fault."""
    try:
        yield
    except BadInput as error:  # eager took this model, so the fault is not in the input
        raise Unsupported(f"can't {step}: {error}") from error
    except (ModelraceError, MemoryError, ImportError):
        raise
    except Exception as error:
        if (isinstance(error, OSError) and error.errno) or _OUT_OF_MEMORY.search(str(error)):
            raise
        raise Unsupported(f"can't {step}: {one_line(error)}") from error


def export(engine: str, snapshot: Snapshot, folder: Path) -> Exported:
    from modelrace.models.adapter import Adapter, as_tensors
    from modelrace.models.weights import restore

    model = Adapter(restore(snapshot), snapshot.behaviour.mutates_inputs)
    with refusal_is_unsupported("export"):
        return registry.get(engine).export(model, as_tensors(snapshot.inputs(EXAMPLE)), folder)


def compile_key(engine: str, threads: int) -> dict[str, Any]:
    return registry.get(engine).compile_key(threads)


def compile_into(source: Source, folder: Path) -> float:
    """Compile, and keep what the compiled model answers, for `check_compiled`."""
    with refusal_is_unsupported("compile"):
        loaded, compile_ms = registry.get(source.engine).compile(source, folder)
        outputs = loaded.read(loaded.bind(source.snapshot.inputs(TIMED))())
    np.savez(folder / _SAMPLE_FILE, *outputs)
    return compile_ms


def check_compiled(source: Source, folder: Path) -> None:
    """Raise unless a compiled artifact loads here and answers as it did when it was compiled."""
    loaded = registry.get(source.engine).load(dataclasses.replace(source, compiled=folder))
    outputs = loaded.read(loaded.bind(source.snapshot.inputs(TIMED))())
    compare(read_arrays(folder / _SAMPLE_FILE), outputs, _REIMPORT_TOLERANCE).require()


def devices(engine: str) -> list[str]:
    return registry.get(engine).devices()
