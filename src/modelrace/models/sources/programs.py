"""A .pt2 target: a program that torch.export saved."""

import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from modelrace.errors import BadInput, one_line
from modelrace.models.arguments import as_arrays
from modelrace.models.sources.built import Built
from modelrace.spec.calls import Arguments
from modelrace.spec.cases import Case

_COPY = "program.pt2"


def locate(case: Case, snapshot: Path | None) -> Callable[[bool], Built]:
    file = snapshot / _COPY if snapshot else Path(case.target.name)
    if case.args:
        raise BadInput(f"{case.name} is a model already, so it takes no arguments.")
    if not zipfile.is_zipfile(file):
        raise BadInput(f"{file.name} is cut short, or not what torch.export.save writes.")
    with zipfile.ZipFile(file) as archive:
        if any("/aotinductor/" in name for name in archive.namelist()):
            raise BadInput(
                f"{file.name} is compiled by AOTInductor. Give what torch.export.save writes."
            )

    def make(_: bool) -> Built:
        try:
            with file.open("rb") as opened:
                program = torch.export.load(opened)
        except Exception as error:
            raise BadInput(
                f"torch {torch.__version__} can't load {file.name}: {one_line(error)}"
            ) from error
        args, kwargs = program.example_inputs or ((), {})
        example = Arguments(as_arrays(args), as_arrays(kwargs)) if args or kwargs else None
        return Built(program.module(), "own", example=example)

    return make


def save_copy(case: Case, folder: Path) -> None:
    shutil.copyfile(case.target.name, folder / _COPY)


def allow_eval(model: nn.Module) -> None:
    """An exported module refuses eval(). Its graph keeps the mode that it was exported in."""
    for module in model.modules():
        if isinstance(module, torch.fx.GraphModule):
            vars(module).pop("train", None)
            vars(module).pop("eval", None)
