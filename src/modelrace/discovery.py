"""Finding the engines and kinds that modelrace has, so that no list of them has to be kept."""

import importlib
from pathlib import Path


def subpackages_with(package: str, module: str) -> dict[str, str]:
    """Each subpackage that has a module of this name: its name with dashes, and that module's."""
    (root,) = importlib.import_module(package).__path__
    folders = sorted(file.parent.name for file in Path(root).glob(f"*/{module}.py"))
    return {folder.replace("_", "-"): f"{package}.{folder}.{module}" for folder in folders}
