"""The packages and the git commit that a result was measured with."""

import importlib.metadata
import json
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from modelrace.digests import key_of
from modelrace.errors import Absent

_HEADLINE_PACKAGES = (
    "modelrace",
    "torch",
    "torchvision",
    "timm",
    "transformers",
    "numpy",
    "prefect",
)


@dataclass(frozen=True)
class Environment:
    python: str
    packages: dict[str, str]

    @classmethod
    def current(cls) -> "Environment":
        return cls(platform.python_version(), packages_in(sys.path))

    @classmethod
    def of(cls, python: Path) -> "Environment":
        script = (
            "import json, platform as p, sys; print(json.dumps([p.python_version(), sys.path]))"
        )
        try:
            printed = subprocess.check_output([python, "-P", "-c", script], stderr=subprocess.PIPE)
            version, folders = json.loads(printed.splitlines()[-1])
        except (OSError, ValueError, IndexError, subprocess.CalledProcessError) as error:
            raise Absent(f"{python} doesn't run as Python 3.11 or newer") from error
        return cls(version, packages_in(folders))

    @property
    def id(self) -> str:
        return key_of([self.python, self.packages])

    def version_of(self, package: str) -> str | None:
        return self.packages.get(_normalised(package))

    def versions(self, *packages: str) -> dict[str, str]:
        """Python, the libraries that every result depends on, and those named."""
        found = {name: self.version_of(name) for name in (*_HEADLINE_PACKAGES, *packages)}
        return {"python": self.python} | {name: v for name, v in found.items() if v}


def packages_in(folders: list[str]) -> dict[str, str]:
    packages: dict[str, str] = {}
    for distribution in importlib.metadata.distributions(path=folders):
        metadata = distribution.metadata
        if "Name" in metadata:  # a half-removed package has no metadata
            packages.setdefault(_normalised(metadata["Name"]), metadata["Version"])
    return dict(sorted(packages.items()))


def unindexed_in(folders: list[str]) -> set[str]:
    """Those installed from a folder or an address. An index may have a stranger's of that name."""
    return {
        _normalised(each.metadata["Name"])
        for each in importlib.metadata.distributions(path=folders)
        if each.read_text("direct_url.json") and "Name" in each.metadata
    }


def git_commit(folder: Path) -> str | None:
    """The commit checked out in a folder, ending in -dirty when tracked files differ from it."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.strip() or None


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
