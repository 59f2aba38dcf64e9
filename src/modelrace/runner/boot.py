"""Starts a launcher under any interpreter, which need not have modelrace installed.

Only this package is made importable: the folder that holds it may also hold another torch.
"""

import importlib.util
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location(
        "modelrace", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules["modelrace"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["modelrace"])
    runpy.run_module("modelrace.runner.launcher", run_name="__main__")
