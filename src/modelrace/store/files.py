"""The one way to write a file, and the wording of a disk's refusal."""

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from modelrace.errors import StoreError

_NEARLY_FULL_BYTES = 1 << 16
_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT)


def write_atomically(path: Path, data: bytes, replace: bool = True) -> bool:
    """Readers see the whole file or none of it. False if it was there, and not to be replaced."""
    # Parquet readers pass over names that start with a dot.
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if not replace:
                # Unlike a look at the folder, a link is never answered from NFS's cache.
                try:
                    path.hardlink_to(partial)
                except OSError as error:
                    if error.errno == errno.EEXIST or path.exists():
                        return False
                    replace = True  # this file system has no links
            if replace:
                partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return True


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _FULL_ERRORS:
            raise _disk_full(folder) from error
        raise StoreError(f"Can't write to {folder}: {error.strerror or error}.") from error


def require_room(folder: Path, complaint: str = "", needed_bytes: int = 0) -> None:
    """Blame the disk if it is full. Runtimes report that in obscure ways, or not at all."""
    said_so = any(os.strerror(code) in complaint for code in _FULL_ERRORS)
    if said_so or free_bytes(folder) < needed_bytes + _NEARLY_FULL_BYTES:
        raise _disk_full(folder)


def cache_folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("MODELRACE_CACHE_DIR") or caches / "modelrace").absolute()


def free_bytes(folder: Path) -> int:
    """On the disk that holds this folder, or would."""
    return shutil.disk_usage(nearest_existing(folder)).free


def nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.path.exists(path))  # noqa: PTH110


def _disk_full(folder: Path) -> StoreError:
    mount = next(parent for parent in (folder, *folder.parents) if parent.is_mount())
    return StoreError(
        f"The disk at {mount} is full (no space left on device). Free some space or choose "
        "another --store; earlier results are intact."
    )
