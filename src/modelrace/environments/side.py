"""Side environments: pinned packages that can't be installed beside modelrace's own."""

import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from modelrace.digests import file_digest, key_of
from modelrace.environments import building
from modelrace.errors import Absent
from modelrace.runner.host import cpu_identity


@dataclass(frozen=True)
class SideEnvironment:
    name: str
    pins: Path
    size_gb: float
    newest_python: tuple[int, int] | None = None
    x86_linux_only: bool = False
    borrows: bool = False
    """Whether its pins add to modelrace's own packages, and don't stand in for them."""
    cmake_package: str | None = None
    """One that is compiled here, for this CPU."""
    cmake_arguments: tuple[str, ...] = ()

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
        parts = [file_digest(self.pins), os.path.realpath(sys.executable)]
        parts += [sys.prefix] if self.borrows else []
        return key_of([*parts, _cpu_key()] if self.cmake_package else parts)

    @property
    def wrong_platform(self) -> str | None:
        wrong = self.x86_linux_only and (sys.platform, platform.machine()) != ("linux", "x86_64")
        return f"{self.name} runs only on x86-64 Linux" if wrong else None

    def built_python(self) -> Path | None:
        return self.own_python or building.built_python(f"{self.name}-{self.key}")

    def python(self) -> Path:
        """Its interpreter, after building it if need be. Raises Absent."""
        if python := self.built_python():
            return python
        if self.wrong_platform:
            raise Absent(self.wrong_platform)
        if self.newest_python and sys.version_info[:2] > self.newest_python:
            raise Absent("{} needs Python {}.{} or older".format(self.name, *self.newest_python))
        described = f"the {self.name} environment (up to {self.size_gb:g} GB)"
        packages = ["--requirements", str(self.pins)]
        if self.cmake_package:
            described += f", compiling {self.cmake_package} for some minutes with a C++ compiler"
            # uv reuses a wheel that it built with the same settings, on whatever CPU.
            packages += ["--no-binary", self.cmake_package, f"-Ccmake.define.FOR_CPU={_cpu_key()}"]
        return building.build_once(
            f"{self.name}-{self.key}",
            described,
            sys.executable,
            packages,
            self.borrows,
            {"SKBUILD_CMAKE_ARGS": ";".join(self.cmake_arguments)} if self.cmake_arguments else {},
        )


def _cpu_key() -> str:
    return key_of(cpu_identity())
