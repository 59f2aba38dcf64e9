"""Where a store is, what it holds, and which format it is in."""

import contextlib
import json
import os
import re
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modelrace.digests import key_of
from modelrace.errors import BadInput, StoreError
from modelrace.redaction import redacted
from modelrace.spec.targets import user_path
from modelrace.store.bucket import Bucket
from modelrace.store.drafts import clear_abandoned, draft_folder
from modelrace.store.files import cache_folder, require_room, write_atomically, writing

FORMAT_VERSION = 1
_MARKER = "store.json"
_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "FSSPEC_S3_ENDPOINT_URL")


@dataclass(frozen=True)
class Store:
    root: Path
    """Its folder on this host. For a store in S3, that is a mirror of the parts in use."""
    address: str
    """What it is called in results, and to other hosts."""

    @classmethod
    def at(cls, location: str | Path | None) -> "Store":
        """The store named, else MODELRACE_STORE, else ./modelrace-store. Nothing is written."""
        text = str(location or os.environ.get("MODELRACE_STORE") or "modelrace-store")
        text = text.removeprefix("file://")
        if "://" in text:
            address = _s3_address(text)
            mirror = key_of([address, *map(os.environ.get, _ENDPOINTS)])
            store = cls((cache_folder() / "stores" / mirror).resolve(), address)
        else:
            root = user_path(text).resolve()
            store = cls(root, str(root))
        if os.path.isfile(store.root):  # noqa: PTH113 - Path.is_file raises when access is denied
            raise BadInput(f"The store {store.root} is a file. Give --store a folder.")
        store._check_format()
        return store

    @property
    def bucket(self) -> Bucket | None:
        return Bucket(self.address, self.root) if self.address.startswith("s3://") else None

    @property
    def exists(self) -> bool:
        if self.bucket:
            return self.read(self.root / _MARKER) is not None
        return os.path.exists(self.root / _MARKER)  # noqa: PTH110

    def uri(self, place: object) -> str:
        """A path in the store, or a target that is one, as other hosts know it."""
        return with_root(str(place), f"{self.root}/", f"{self.address}/")

    def read(self, path: Path) -> bytes | None:
        if bucket := self.bucket:
            return bucket.read(path)
        try:
            return path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StoreError(f"Can't read {path}: {error.strerror}.") from error

    def write(self, path: Path, data: bytes) -> None:
        write_atomically(path, data)
        if bucket := self.bucket:
            bucket.upload([path])

    def write_new(self, path: Path, data: bytes) -> bool:
        """False if another writer was first."""
        if bucket := self.bucket:
            return bucket.create(path, data)
        return write_atomically(path, data, replace=False)

    def remove(self, path: Path) -> None:
        if bucket := self.bucket:
            bucket.remove(path)
        with writing(self.root):
            path.unlink(missing_ok=True)

    def check_access(self) -> None:
        """Write a file and read it back."""
        path, content = self.root / f".probe-{uuid.uuid4().hex}", uuid.uuid4().bytes
        self.write(path, content)
        found = self.read(path)
        self.remove(path)
        if found != content:
            raise StoreError(f"The store {self.address} doesn't give back what is written to it.")

    def create(self) -> None:
        """Make the store if it is new, and clear what killed runs left half-written."""
        if not self.exists:
            self.write(self.root / _MARKER, json.dumps({"format_version": FORMAT_VERSION}).encode())
        with writing(self.root):
            clear_abandoned(self._scratch_root, "*")
        require_room(self.root)

    def scratch(self) -> contextlib.AbstractContextManager[Path]:
        """An empty folder on the store's disk, removed afterwards unless it has been renamed."""
        return draft_folder(self._scratch_root / uuid.uuid4().hex, self.root)

    def save_environment(self, environment_id: str, python: str, packages: dict[str, str]) -> None:
        path = self.root / "environments" / f"{environment_id}.json"
        if self.bucket or not path.exists():
            text = json.dumps({"python": python, "packages": packages}, indent=1)
            self.write(path, text.encode())

    def read_environment(self, environment_id: str) -> dict[str, Any]:
        path = self.root / "environments" / f"{environment_id}.json"
        try:
            return dict(json.loads(path.read_bytes() if path.exists() else self.read(path) or b""))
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
            version = int(json.loads(self.read(marker) or "")["format_version"])
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(
                f"Can't read the store's format from {self.uri(marker)}. Restore it, or use "
                "another --store."
            ) from error
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The store {self.address} is in format {version}, and this modelrace reads up to "
                f"{FORMAT_VERSION}. Upgrade modelrace, or use another --store."
            )


def with_root(text: str, old: str, new: str) -> str:
    """Only a path that starts at the root is in the store. Any other text is left as it is."""
    path = text.removeprefix("hf:")
    return text.removesuffix(path) + new + path[len(old) :] if path.startswith(old) else text


def _s3_address(text: str) -> str:
    if not text.startswith("s3://"):
        scheme = text.partition("://")[0]
        raise BadInput(f"A store is a folder or an s3:// address, not a {scheme}:// one.")
    if not re.fullmatch(r"s3://[\w.-]+(/[^/?#]+)*/?", text):
        raise BadInput(
            f"A store in S3 is s3://BUCKET/PREFIX, not {redacted(text)}. Keys and the endpoint go "
            "in the AWS_ variables."
        )
    return text.rstrip("/")
