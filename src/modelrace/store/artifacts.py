"""The artifact cache: folders with a manifest and checksums, keyed by all that shapes them."""

import contextlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from modelrace.digests import file_digest, key_of
from modelrace.errors import ModelraceError, StoreError
from modelrace.progress import progress
from modelrace.store.files import require_room, write_atomically, writing
from modelrace.store.layout import Store

MANIFEST = "manifest.json"

Facts = dict[str, Any]


@dataclass(frozen=True)
class Artifact:
    folder: Path
    digest: str
    """Of the contents, whereas the folder's name is of what they were made from."""
    facts: Facts
    cached: bool


class _NotCached(Exception):
    pass


def obtain(
    store: Store,
    kind: str,
    made_from: Mapping[str, Any],
    build: Callable[[Path], Facts],
    check: Callable[[Path], None] | None = None,
    shared: bool = True,
) -> Artifact:
    """The cached artifact if it is whole and `check` doesn't raise, or else a newly built one.

    `build` fills an empty folder, which appears in the store in one rename. One that isn't
    `shared` never leaves the mirror of a store in S3.
    """
    folder = store.root / "artifacts" / kind / key_of(made_from)
    bucket = store.bucket if shared else None
    with _locked(store, folder):
        theirs = bucket.read(folder / MANIFEST) if bucket else None
        artifact = None
        try:
            if theirs or folder.exists():
                found = _mirrored(store, folder, theirs) if theirs else _open(folder)
                if check:
                    check(folder)
                artifact = found
                with contextlib.suppress(OSError):
                    os.utime(folder)  # so that prune spares it while a run is still using it
        except StoreError:
            raise
        except ModelraceError as problem:
            progress.warning("rebuilding the cached %s artifact: %s", kind, problem)
        artifact = artifact or _build(store, folder, made_from, build)
        if bucket and not (theirs and artifact.cached):
            bucket.upload([folder / name for name in _names((folder / MANIFEST).read_bytes())])
            bucket.upload([folder / MANIFEST])  # last, since it says that the rest is there
        return artifact


def find(
    store: Store, kind: str, made_from: Mapping[str, Any], shared: bool = True
) -> Artifact | None:
    """What `obtain` would take from the cache."""

    def build(_: Path) -> Facts:
        raise _NotCached

    with contextlib.suppress(_NotCached):
        return obtain(store, kind, made_from, build, shared=shared)
    return None


def has_any(store: Store, kind: str) -> bool:
    """On this host."""
    return os.path.isdir(store.root / "artifacts" / kind)  # noqa: PTH112 - this one never raises


def fetch(store: Store, folder: Path) -> Artifact:
    """An artifact that another host or an earlier run made, whole and on this host."""
    try:
        with _locked(store, folder):
            if not store.bucket:
                return _open(folder)
            if (theirs := store.read(folder / MANIFEST)) is None:
                raise ModelraceError("it is missing")
            return _mirrored(store, folder, theirs)
    except StoreError:
        raise
    except ModelraceError as problem:
        raise ModelraceError(f"Can't use {store.uri(folder)}: {problem}.") from problem


def made_from(folder: Path) -> dict[str, Any]:
    """What an artifact's key was made of."""
    return dict(json.loads((folder / MANIFEST).read_text())["made_from"])


def locate(store: Store, uri: str) -> Path:
    """An artifact's folder from its recorded address, even if the store has since been moved."""
    return store.root.joinpath("artifacts", *Path(uri).parts[-2:])


def inventory(store: Store) -> dict[Path, tuple[int, float]]:
    """Each artifact's size, and when it was last made or used."""
    top, found = store.root / "artifacts", {}
    for folder in (path for path in top.glob("*/*") if path.is_dir()):
        size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
        found[folder] = size, folder.stat().st_mtime
    sizes: Counter[Path] = Counter()
    for path, (size, written) in (
        store.bucket.listing(top, deep=True).items() if store.bucket else ()
    ):
        folder = top.joinpath(*path.relative_to(top).parts[:2])
        sizes[folder] += size
        found[folder] = sizes[folder], max(written, found.get(folder, (0, 0))[1])
    return found


def discard(store: Store, folder: Path) -> None:
    with _locked(store, folder):
        if bucket := store.bucket:
            for path in (folder / MANIFEST, *bucket.listing(folder, deep=True)):
                bucket.remove(path)  # the manifest first, since it says that the rest is there
        with store.scratch() as discarded, writing(store.root):
            if folder.exists():
                folder.rename(discarded / "old")


@contextlib.contextmanager
def _locked(store: Store, folder: Path) -> Iterator[None]:
    lock = FileLock(folder.with_name(f".{folder.name}.lock"))
    with writing(store.root):
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _mirrored(store: Store, folder: Path, manifest: bytes) -> Artifact:
    """The bucket's copy counts, since two hosts may build different bytes from one recipe."""
    assert store.bucket
    with contextlib.suppress(OSError, ModelraceError):
        if (folder / MANIFEST).read_bytes() == manifest:
            return _open(folder)
    try:
        with store.scratch() as scratch:
            store.bucket.download({folder / name: scratch / name for name in _names(manifest)})
            write_atomically(scratch / MANIFEST, manifest)
            _move(store, scratch, folder)
        return _open(folder)
    except ModelraceError as problem:
        if not isinstance(problem, StoreError):
            store.bucket.remove(folder / MANIFEST)  # so that a host with a whole copy sends it
        raise


def _names(manifest: bytes) -> list[str]:
    try:
        paths = [Path(name) for name in json.loads(manifest)["files"]]
    except (ValueError, KeyError, TypeError) as error:
        raise ModelraceError("its manifest is damaged") from error
    return [str(path) for path in paths if ".." not in path.parts and not path.is_absolute()]


def _move(store: Store, scratch: Path, folder: Path) -> None:
    with store.scratch() as discarded, writing(store.root):
        if folder.exists():
            folder.rename(discarded / "old")
        scratch.rename(folder)


def _build(
    store: Store, folder: Path, made_from: Mapping[str, Any], build: Callable[[Path], Facts]
) -> Artifact:
    with store.scratch() as scratch:
        try:
            facts = build(scratch)
        except ModelraceError as error:
            require_room(store.root, str(error))
            raise
        require_room(store.root)
        contents = {"made_from": made_from, "facts": facts, "files": _checksums(scratch)}
        manifest = {**contents, "checksum": key_of(contents)}
        write_atomically(scratch / MANIFEST, json.dumps(manifest, indent=1).encode())
        _move(store, scratch, folder)
    return Artifact(folder, key_of(contents["files"]), facts, cached=False)


def _open(folder: Path) -> Artifact:
    try:
        manifest = json.loads((folder / MANIFEST).read_text())
        intact = manifest.pop("checksum") == key_of(manifest)
        found = _checksums(folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelraceError("it can't be read") from error
    if not intact:
        raise ModelraceError("its manifest is damaged")
    if key_of(manifest["made_from"]) != folder.name:
        raise ModelraceError("it was made for another model, host or setting")
    for name, checksum in manifest["files"].items():
        if found.get(name) != checksum:
            raise ModelraceError(f"{name} is missing or fails its checksum")
    return Artifact(folder, key_of(manifest["files"]), manifest["facts"], cached=True)


def _checksums(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(p.relative_to(folder)): file_digest(p) for p in files if p != folder / MANIFEST}
