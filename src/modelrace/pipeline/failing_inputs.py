"""Saving the input that a contestant got wrong, beside its log, in the form that --inputs reads."""

import dataclasses
import io
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.errors import ModelraceError
from modelrace.pipeline.records import Entry, Run
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call
from modelrace.store.layout import Store


def with_failing_input(run: Run, entry: Entry, inputs: Arrays) -> Entry:
    assert entry.prepared.snapshot
    file, content = entry.log.with_suffix(".input.npz"), io.BytesIO()
    named: dict[str, Any] = dict(
        zip(_keys(entry.prepared.snapshot.behaviour.call), inputs, strict=True)
    )
    np.savez(content, **named)
    run.store.write(file, content.getvalue())
    return dataclasses.replace(entry, failing_input=file)


def read_failing_input(store: Store, file: Path) -> Arrays:
    if (content := store.read(file)) is None:
        raise ModelraceError(f"{store.uri(file)} is gone. Race the model again")
    with np.load(io.BytesIO(content)) as archive:
        return [archive[key] for key in archive.files]


def takes_a_file(call: Call) -> bool:
    """Whether every argument is a tensor, as those of an .npz file are."""
    arguments = (*call.args, *call.kwargs.values())
    return all(isinstance(argument, dict) and "tensor" in argument for argument in arguments)


def _keys(call: Call) -> list[str]:
    by_name = all(
        name.isidentifier() and name not in ("file", "allow_pickle") for name in call.names
    )
    positional = 0 if by_name else len(call.args) if takes_a_file(call) else len(call.names)
    return [f"arr_{i}" if i < positional else name for i, name in enumerate(call.names)]
