"""Where a store is, what it holds, and which format it is in."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from modelrace.errors import BadInput, StoreError
from modelrace.store.files import require_room, write_atomically, writing
from modelrace.suite.targets import user_path

FORMAT_VERSION = 1
_MARKER = "store.json"


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def at(cls, location: str | Path | None) -> "Store":
        """The store named, else MODELRACE_STORE, else ./modelrace-store. Nothing is written."""
        text = str(location or os.environ.get("MODELRACE_STORE") or "modelrace-store")
        text = text.removeprefix("file://")
        if "://" in text:
            scheme = text.partition("://")[0]
            raise BadInput(f"A store must be a local or mounted folder, not a {scheme}:// address.")
        store = cls(user_path(text).resolve())
        if os.path.isfile(store.root):  # noqa: PTH113 - Path.is_file raises when access is denied
            raise BadInput(f"The store {store.root} is a file. Give --store a folder.")
        store._check_format()
        return store

    @property
    def exists(self) -> bool:
        return os.path.exists(self.root / _MARKER)  # noqa: PTH110

    def create(self) -> None:
        """Make the store if it is new, and clear what killed runs left half-written."""
        if not self.exists:
            marker = json.dumps({"format_version": FORMAT_VERSION})
            write_atomically(self.root / _MARKER, marker.encode())
        with writing(self.root):
            for lock in self._scratch_root.glob("*.lock"):
                folder = lock.with_suffix("")
                if folder.is_dir():
                    with contextlib.suppress(Timeout, PermissionError), FileLock(lock, timeout=0):
                        shutil.rmtree(folder, ignore_errors=True)
                        lock.unlink(missing_ok=True)
        require_room(self.root)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the store's disk, removed afterwards unless it has been renamed."""
        folder = self._scratch_root / uuid.uuid4().hex
        lock = FileLock(folder.with_suffix(".lock"))
        try:
            with writing(self.root):
                self._scratch_root.mkdir(exist_ok=True)
                lock.acquire()
                folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.release()
            with contextlib.suppress(OSError):
                Path(lock.lock_file).unlink()

    def log_file(self, run_id: str, name: str) -> Path:
        path = self.root / "logs" / run_id / f"{name}.log"
        with writing(self.root):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        return path

    def save_environment(self, environment_id: str, python: str, packages: dict[str, str]) -> None:
        path = self.root / "environments" / f"{environment_id}.json"
        if not path.exists():
            text = json.dumps({"python": python, "packages": packages}, indent=1)
            write_atomically(path, text.encode())

    def read_environment(self, environment_id: str) -> dict[str, Any]:
        path = self.root / "environments" / f"{environment_id}.json"
        try:
            return dict(json.loads(path.read_text()))
        except (OSError, ValueError) as error:
            raise StoreError(f"Can't read {path}. Delete it, and run again.") from error

    @property
    def _scratch_root(self) -> Path:
        return self.root / ".scratch"

    def _check_format(self) -> None:
        if not self.exists:
            return
        marker = self.root / _MARKER
        try:
            version = int(json.loads(marker.read_text())["format_version"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StoreError(
                f"Can't read the store's format from {marker}. Restore it, or use another --store."
            ) from error
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The store {self.root} is in format {version}, and this modelrace reads up to "
                f"{FORMAT_VERSION}. Upgrade modelrace, or use another --store."
            )
