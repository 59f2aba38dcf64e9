"""Checksums, and the keys that caches and identities are made of."""

import hashlib
import inspect
import json
import os
import sys
from pathlib import Path


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def key_of(parts: object) -> str:
    """A short, stable name for any JSON value. The order of a mapping's keys doesn't matter."""
    text = json.dumps(parts, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def source_digest(*modules: str) -> str:
    """Of the .py and .so files in the top-level packages of these imported modules.

    Whole packages, so that a cache key can't miss a file that its code comes to import.
    """
    files: dict[str, str] = {}
    for name in {module.partition(".")[0] for module in modules}:
        top = sys.modules[name]
        if not hasattr(top, "__path__"):  # a lone module, with any siblings that are named for it
            lone = Path(inspect.getfile(top))
            files |= {file.name: file_digest(file) for file in lone.parent.glob(f"{name}*.py")}
            continue
        for root in top.__path__:
            for folder, _, names in os.walk(root, followlinks=True):
                sources = (Path(folder, each) for each in names if each.endswith((".py", ".so")))
                files |= {
                    f"{name}/{f.relative_to(root)}": file_digest(f) for f in sources if f.is_file()
                }
    return key_of(files)
