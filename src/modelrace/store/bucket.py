"""A store in S3, as seen through the local folder that mirrors it."""

import contextlib
import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from modelrace.errors import StoreError, one_line
from modelrace.store.files import require_room

_PATIENCE = {"connect_timeout": 10, "read_timeout": 60, "retries": {"max_attempts": 2}}
_AT_ONCE = 8

Stamps = Mapping[Path, tuple[int, int]]
"""Each file's size, and the second in which it was written."""


class Bucket:
    """Objects are named by their places in the mirror."""

    def __init__(self, address: str, mirror: Path) -> None:
        import fsspec

        self._address, self._mirror = address, mirror
        self._prefix = address.removeprefix("s3://")
        self._s3: Any = fsspec.filesystem("s3", use_listings_cache=False, config_kwargs=_PATIENCE)

    def read(self, path: Path) -> bytes | None:
        with self._reaching("read"), contextlib.suppress(FileNotFoundError):
            return bytes(self._s3.cat_file(self._key(path)))
        return None

    def listing(self, folder: Path, deep: bool = False) -> Stamps:
        with self._reaching("list"), contextlib.suppress(FileNotFoundError):
            key = self._key(folder)
            found = (
                self._s3.find(key, detail=True).values() if deep else self._s3.ls(key, detail=True)
            )
            return {
                folder / Path(entry["name"]).relative_to(key): (
                    entry["size"],
                    int(entry["LastModified"].timestamp()),
                )
                for entry in found
                if entry["type"] == "file"
            }
        return {}

    def upload(self, paths: Sequence[Path]) -> None:
        with self._reaching("write to"):
            self._each(self._s3.put_file, [(str(path), self._key(path)) for path in paths])

    def create(self, path: Path, data: bytes) -> bool:
        with self._reaching("write to"), contextlib.suppress(FileExistsError):
            self._s3.pipe_file(self._key(path), data, mode="create")
            return True
        return False

    def download(self, places: Mapping[Path, Path]) -> None:
        """Copy objects to other places. One that is missing is left out."""

        def get(key: str, place: str) -> None:
            with contextlib.suppress(FileNotFoundError):
                self._s3.get_file(key, place)

        with self._reaching("read"):
            for place in places.values():
                place.parent.mkdir(parents=True, exist_ok=True)
            self._each(get, [(self._key(path), str(place)) for path, place in places.items()])

    def refresh(self, stamps: Stamps) -> None:
        """Bring these files of the mirror up to date, each in one rename."""
        stale = [path for path, stamp in stamps.items() if _stamp(path) != stamp]
        partials = {path: path.with_name(f".{uuid.uuid4().hex}.partial") for path in stale}
        try:
            self.download(partials)
            for path, partial in partials.items():
                with contextlib.suppress(FileNotFoundError):
                    os.utime(partial, (stamps[path][1],) * 2)
                    partial.replace(path)
        finally:
            for partial in partials.values():
                partial.unlink(missing_ok=True)

    def remove(self, path: Path) -> None:
        with self._reaching("write to"), contextlib.suppress(FileNotFoundError):
            self._s3.rm_file(self._key(path))

    def _key(self, path: Path) -> str:
        return f"{self._prefix}/{path.relative_to(self._mirror).as_posix()}"

    def _each(self, copy: Callable[[str, str], None], pairs: Sequence[tuple[str, str]]) -> None:
        """fsspec's own put and get would read [ and * in a name as a pattern."""
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            list(threads.map(lambda pair: copy(*pair), pairs))

    @contextlib.contextmanager
    def _reaching(self, verb: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            require_room(self._mirror, str(error))
            raise StoreError(
                f"Can't {verb} the store {self._address} ({one_line(error)}). Check the bucket's "
                "name and the AWS_ variables."
            ) from error


def _stamp(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        return path.stat().st_size, int(path.stat().st_mtime)
    return None
