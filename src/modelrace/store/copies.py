"""Users' files in the store: artifacts/files/KEY/tree/NAME, keyed by what they hold."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from modelrace.digests import file_digest, key_of
from modelrace.errors import BadInput
from modelrace.store import artifacts
from modelrace.store.files import writing
from modelrace.store.layout import Store

_KIND = "files"
_TREE = "tree"
_NOT_THE_USERS = ("pyvenv.cfg", "conda-meta", "store.json")


@dataclass(frozen=True)
class Origin:
    git_commit: str | None = None
    workdir: str = "."
    """Where in the copy its code runs from."""


def keep(
    store: Store, files: Iterable[Path], top: Path, name: str, origin: Origin | None = None
) -> Path:
    """The copy of the folder `top`, called `name`, that holds these files of it."""
    try:
        digests = {str(file.relative_to(top)): file_digest(file) for file in files}
    except OSError as error:
        raise BadInput(f"Can't read {error.filename}: {error.strerror}.") from error

    def build(folder: Path) -> artifacts.Facts:
        with writing(store.root):
            for file in digests:
                (folder / _TREE / name / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(top / file, folder / _TREE / name / file)
        return {}

    made_from = {"name": name, "content": key_of(digests), "origin": asdict(origin or Origin())}
    return artifacts.obtain(store, _KIND, made_from, build).folder / _TREE / name


def files_in(path: Path, store: Store) -> list[Path]:
    """The file itself, or a folder's, without hidden ones, virtual environments and stores."""
    if not path.is_dir():
        return [path]
    files = []
    for root, folders, names in os.walk(path, followlinks=True):
        here = Path(root).resolve()
        above = {here, *here.parents, path.resolve(), store.root}
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and name != "__pycache__"
            and Path(root, name).resolve() not in above
            and not any(os.path.exists(Path(root, name, mark)) for mark in _NOT_THE_USERS)  # noqa: PTH110
        ]
        files += [Path(root, name) for name in names if not name.startswith(".")]
    return files


def holding(store: Store, path: Path) -> Path | None:
    """The folder that `keep` gave, if this path is in one."""
    copies = store.root / "artifacts" / _KIND
    inside = path.relative_to(copies).parts if path.is_relative_to(copies) else ()
    return copies.joinpath(*inside[:3]) if len(inside) >= 3 else None


def origin_of(copy: Path) -> Origin:
    return Origin(**artifacts.made_from(copy.parents[1])["origin"])
