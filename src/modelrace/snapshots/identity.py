"""Recognising a model that was prepared before, without running it."""

import dataclasses
import hashlib
import sys
from pathlib import Path

import torch

from modelrace.digests import file_digest, key_of
from modelrace.kinds.resolve import Resolved
from modelrace.models.weights import distinct_state
from modelrace.spec.cases import Case
from modelrace.spec.targets import PROGRAM

# Any other setting may name a file, whose contents could have changed.
_SELF_CONTAINED = """revision random_weights args task input_shapes batch_size sequence_length
    prompt prompt_length new_tokens artifacts dynamic text_prefix language box_format states chat"""


def identity_of(resolved: Resolved, structure_digest: str, folder: Path) -> str | None:
    """None where the user's code or files have a say, since only running it shows what they do.

    `folder` holds its tokenizer or processor.
    """
    case, built = resolved.case, resolved.built
    # An adapter's commit doesn't pin its base's tokenizer, which a generator saves only later.
    if built.has_adapter or not _is_a_librarys(case):
        return None
    libraries = {type(module).__module__.partition(".")[0] for module in built.model.modules()}
    saved = (file for file in folder.rglob("*") if file.is_file())
    return key_of(
        [
            repr((case, built.revision, resolved.kind.name, resolved.preprocessor.settings)),
            structure_digest,
            {name: _digest(tensor) for name, tensor in distinct_state(built.model).items()},
            sorted(map(file_digest, saved)),
            {name: _edits(name) for name in libraries | {"torch"}},
        ]
    )


def _is_a_librarys(case: Case) -> bool:
    target, bare = case.target, Case(case.name, case.target)
    is_a_folder = target.source == "hf" and Path(target.name).is_dir()
    if target.file or target.source == PROGRAM or is_a_folder:
        return False
    settings = {name: getattr(case, name) for name in _SELF_CONTAINED.split()}
    return case == dataclasses.replace(bare, **settings)


def _edits(library: str) -> list[tuple[str, int]]:
    """When each of its files last changed. One that is edited, or from git, keeps its version."""
    roots = map(Path, getattr(sys.modules.get(library), "__path__", ()))
    files = (file for root in roots for file in root.rglob("*.py") if file.is_file())
    return sorted((str(file), file.stat().st_mtime_ns) for file in files)


def _digest(tensor: torch.Tensor) -> str:
    as_bytes = tensor.contiguous().reshape(-1).view(torch.uint8).numpy()
    return f"{tensor.dtype} {tuple(tensor.shape)} {hashlib.sha256(as_bytes.data).hexdigest()}"
