"""Side environments: pinned packages that can't be installed beside modelrace's own."""

import os
import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from modelrace.digests import file_digest, key_of
from modelrace.environments.requirements import uv
from modelrace.errors import Absent, BadInput
from modelrace.progress import progress
from modelrace.store.files import cache_folder

_READY = ".ready"


@dataclass(frozen=True)
class SideEnvironment:
    name: str
    pins: Path
    size_gb: float
    newest_python: tuple[int, int] | None = None
    x86_linux_only: bool = False

    @property
    def variable(self) -> str:
        """Names an interpreter of the user's own, to be used instead."""
        return f"MODELRACE_{self.name.upper().replace('-', '_')}_PYTHON"

    @property
    def own_python(self) -> Path | None:
        text = os.environ.get(self.variable)
        return Path(os.path.abspath(os.path.expanduser(text))) if text else None  # noqa: PTH100, PTH111

    @property
    def key(self) -> str:
        if self.own_python:
            return key_of(str(self.own_python))
        return key_of([file_digest(self.pins), os.path.realpath(sys.executable)])

    @property
    def wrong_platform(self) -> str | None:
        wrong = self.x86_linux_only and (sys.platform, platform.machine()) != ("linux", "x86_64")
        return f"{self.name} runs only on x86-64 Linux" if wrong else None

    def built_python(self) -> Path | None:
        ready = (self._folder / _READY).exists() and (self._folder / "bin/python").exists()
        return self.own_python or (self._folder / "bin/python" if ready else None)

    def python(self) -> Path:
        """Its interpreter, after building it if need be. Raises Absent."""
        if python := self.built_python():
            return python
        if self.wrong_platform:
            raise Absent(self.wrong_platform)
        if self.newest_python and sys.version_info[:2] > self.newest_python:
            raise Absent("{} needs Python {}.{} or older".format(self.name, *self.newest_python))
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._folder}.lock"):
                if not self.built_python():
                    self._build()
        except (BadInput, OSError) as error:
            raise Absent(f"can't build the {self.name} environment: {error}") from error
        return self._folder / "bin/python"

    @property
    def _folder(self) -> Path:
        return cache_folder() / "environments" / f"{self.name}-{self.key}"

    def _build(self) -> None:
        folder = self._folder
        progress.info(
            "building the %s environment, once: up to %g GB, in %s", self.name, self.size_gb, folder
        )
        shutil.rmtree(folder, ignore_errors=True)  # what a killed build left
        try:
            uv("venv", "--no-project", "--python", sys.executable, str(folder))
            pinned = ("--no-deps", "--compile-bytecode", "--requirements", str(self.pins))
            uv("pip", "install", "--python", str(folder / "bin/python"), *pinned)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        (folder / _READY).touch()
