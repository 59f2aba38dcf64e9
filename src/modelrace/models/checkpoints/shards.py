"""The files of a checkpoint, which may be shards with an index, and their format. No torch."""

import json
import re
from pathlib import Path

from modelrace.errors import BadInput, one_line

_INDEX = ".index.json"
_SHARD = re.compile(r"(.+)-[0-9]+-of-([0-9]+)(\.\w+)")


def files_of(path: Path) -> list[Path]:
    """The whole checkpoint, given its only file, its folder, its index or one of its shards."""
    if path.is_dir():
        path = _within(path)
    if path.name.endswith(_INDEX):
        return _listed_in(path)
    if not (shard := _SHARD.fullmatch(path.name)):
        return [path]
    stem, count, suffix = shard.groups()
    if (index := path.with_name(stem + suffix + _INDEX)).exists():
        return _listed_in(index)
    matches = {file: _SHARD.fullmatch(file.name) for file in sorted(path.parent.iterdir())}
    files = [file for file, match in matches.items() if match and match.groups() == shard.groups()]
    if len(files) != int(count):
        raise BadInput(
            f"{path.name} is one of {int(count)} shards, and its folder has {len(files)}."
        )
    return files


def is_safetensors(path: Path) -> bool:
    """Or else it is torch's own format. Anything that starts like neither is refused."""
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"version https://git-lfs"):
        raise BadInput(f"{path.name} is a Git LFS pointer, not the weights. Run git lfs pull.")
    if start[8:9] != b"{" and not start.startswith((b"PK\x03\x04", b"\x80")):
        raise BadInput(f"{path.name} is neither a PyTorch checkpoint nor safetensors.")
    return start[8:9] == b"{"


def _within(folder: Path) -> Path:
    for pattern in (f"*.safetensors{_INDEX}", "*.safetensors", f"*{_INDEX}"):
        found = sorted(file for file in folder.glob(pattern) if file.name[0] != ".")
        if len({_SHARD.sub(r"\1\3", file.name) for file in found}) > 1:
            raise BadInput(f"{folder} holds both {found[0].name} and {found[-1].name}. Name one.")
        if found:
            return found[0]
    raise BadInput(
        f"{folder} is a folder with no safetensors. Name the checkpoint in it, or race it as "
        "hf:FOLDER."
    )


def _listed_in(index: Path) -> list[Path]:
    try:
        names = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
        files = [index.with_name(name) for name in names]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{index.name} is not an index of shards: {one_line(error)}") from error
    if not files:
        raise BadInput(f"{index.name} lists no shard.")
    for file in files:
        if not file.is_file():
            raise BadInput(f"{index.name} lists {file.name}, which isn't beside it.")
    return files
