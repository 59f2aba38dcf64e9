"""The artifact cache: folders with a manifest and checksums, keyed by all that shapes them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from modelrace.digests import file_digest, key_of
from modelrace.errors import ModelraceError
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


def obtain(
    store: Store,
    kind: str,
    made_from: Mapping[str, Any],
    build: Callable[[Path], Facts],
    check: Callable[[Path], None] | None = None,
) -> Artifact:
    """The cached artifact if it is whole and `check` doesn't raise, or else a newly built one.

    `build` fills an empty folder, which appears in the store in one rename.
    """
    key = key_of(made_from)
    folder = store.root / "artifacts" / kind / key
    lock = FileLock(folder.with_name(f".{key}.lock"))
    with writing(store.root):
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        if folder.exists():
            try:
                artifact = _open(folder, key)
                if check:
                    check(folder)
                return artifact
            except ModelraceError as problem:
                progress.warning("rebuilding the cached %s artifact: %s", kind, problem)
        return _build(store, folder, made_from, build)
    finally:
        lock.release()


def locate(store: Store, uri: str) -> Path:
    """An artifact's folder from its recorded address, even if the store has since been moved."""
    return store.root.joinpath("artifacts", *Path(uri).parts[-2:])


def _build(
    store: Store, folder: Path, made_from: Mapping[str, Any], build: Callable[[Path], Facts]
) -> Artifact:
    with store.scratch() as scratch, store.scratch() as discarded:
        try:
            facts = build(scratch)
        except ModelraceError as error:
            require_room(store.root, str(error))
            raise
        require_room(store.root)
        contents = {"made_from": made_from, "facts": facts, "files": _checksums(scratch)}
        manifest = {**contents, "checksum": key_of(contents)}
        write_atomically(scratch / MANIFEST, json.dumps(manifest, indent=1).encode())
        with writing(store.root):
            if folder.exists():
                folder.rename(discarded / "old")
            scratch.rename(folder)
    return Artifact(folder, key_of(contents["files"]), facts, cached=False)


def _open(folder: Path, key: str) -> Artifact:
    try:
        manifest = json.loads((folder / MANIFEST).read_text())
        intact = manifest.pop("checksum") == key_of(manifest)
        found = _checksums(folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelraceError("it can't be read") from error
    if not intact:
        raise ModelraceError("its manifest is damaged")
    if key_of(manifest["made_from"]) != key:
        raise ModelraceError("it was made for another model, host or setting")
    for name, checksum in manifest["files"].items():
        if found.get(name) != checksum:
            raise ModelraceError(f"{name} is missing or fails its checksum")
    return Artifact(folder, key_of(manifest["files"]), manifest["facts"], cached=True)


def _checksums(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(p.relative_to(folder)): file_digest(p) for p in files if p != folder / MANIFEST}
