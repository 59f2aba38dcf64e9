"""Make .venv with the pinned uv in it, using nothing but this Python."""

import importlib.util
import subprocess
import sys
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything checks the version
    sys.exit("modelrace needs Python 3.11 or newer. Name one: make setup PYTHON=python3.11")

pin = next(p for p in Path("requirements.txt").read_text().splitlines() if p.startswith("uv=="))
# Debian and Ubuntu ship Python without ensurepip; their pip can still install into a venv.
has_own_pip = importlib.util.find_spec("ensurepip") is not None
if not has_own_pip and importlib.util.find_spec("pip") is None:
    sys.exit("This Python has neither ensurepip nor pip. Install python3-venv, and run make again.")
venv.create(".venv", with_pip=has_own_pip, symlinks=True)
python = ".venv/bin/python"
pip = [python, "-m", "pip"] if has_own_pip else [sys.executable, "-m", "pip", "--python", python]
sys.exit(subprocess.call([*pip, "install", "--quiet", pin]))
