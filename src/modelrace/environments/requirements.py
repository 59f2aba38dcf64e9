"""A model's own requirements, installed apart so that modelrace's environment never changes."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from modelrace.errors import BadInput
from modelrace.redaction import redacted
from modelrace.store.files import require_room


def missing(requirements: Sequence[str], python: Path | None = None) -> list[str]:
    """What would have to be added to an environment, each pinned to a version or a file."""
    arguments = [
        part
        for text in requirements
        for part in (("--requirements", text) if text.endswith(".txt") else (text,))
    ]
    plan = _install(python, "--dry-run", "--break-system-packages", *arguments)
    added = re.findall(r"^ \+ (.+)$", plan, re.MULTILINE)
    if replaced := re.findall(r"^ [-~] ([\w.-]+)==(\S+)", plan, re.MULTILINE):
        name, version = replaced[0]
        wanted = next((pin for pin in added if re.match(rf"{re.escape(name)}[= ]", pin)), name)
        raise BadInput(
            f"The requirements need {redacted(wanted)}, and modelrace runs on "
            f"{name} {version}. Loosen them, or install that version beside modelrace."
        )
    return sorted(added)


def changes(requirements: Sequence[str]) -> list[str]:
    """What our own environment would have to gain or exchange for these, as name==version."""
    plan = uv(
        "pip",
        "install",
        "--python",
        sys.executable,
        "--dry-run",
        "--break-system-packages",
        *requirements,
    )
    return re.findall(r"^ \+ (\S+==\S+)", plan, re.MULTILINE)


def install(pins: Sequence[str], folder: Path, python: Path | None = None) -> None:
    try:
        _install(python, "--no-deps", "--compile-bytecode", "--target", str(folder), *pins)
    except BadInput as error:
        require_room(folder, str(error))
        raise


def uv(*arguments: str, variables: Mapping[str, str] | None = None) -> str:
    """What it reported. Its error becomes BadInput, with any password taken out."""
    command = [sys.executable, "-P", "-m", "uv", *arguments]
    plain = {"NO_COLOR": "1", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1"}
    variables = {**os.environ, **plain, **(variables or {})}
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=variables)
    if done.returncode:
        cause = redacted(" ".join(done.stderr.split("error:")[-1].split()))
        raise BadInput(cause[:400])
    return done.stderr


def _install(python: Path | None, *arguments: str) -> str:
    try:
        return uv("pip", "install", "--python", str(python or sys.executable), *arguments)
    except BadInput as error:
        raise BadInput(f"Can't install the requirements: {error}") from None
