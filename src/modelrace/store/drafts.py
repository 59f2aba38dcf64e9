"""Folders that are being written. A lock beside each tells it from one that was abandoned."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from modelrace.store.files import writing


@contextlib.contextmanager
def draft_folder(folder: Path, blamed: Path) -> Iterator[Path]:
    """It is removed afterwards unless it has been renamed. An error names `blamed`."""
    lock = FileLock(f"{folder}.lock")
    try:
        with writing(blamed):
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
            folder.mkdir()
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()


def clear_abandoned(parent: Path, pattern: str) -> None:
    for folder in filter(Path.is_dir, parent.glob(pattern)):
        lock = Path(f"{folder}.lock")
        with contextlib.suppress(Timeout, PermissionError), FileLock(lock, timeout=0):
            shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)
