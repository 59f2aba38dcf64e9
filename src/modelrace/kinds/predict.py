"""The model, its self-check and the command line, as copied into a shipped predict.py."""

import json
import os
import pickle
import re
import sys
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.digests import file_digest
from modelrace.spec.arrays import Arrays
from modelrace.spec.graphs import MAIN

FOLDER = Path(__file__).resolve().parent
Manifest = dict[str, Any]
Prepare = Callable[[Sequence[Any]], Arrays]
Runners = Callable[[Path, dict[str, Any]], Iterator[Any]]


def load_arrays(name: str, prefix: str) -> Arrays:
    with np.load(FOLDER / name) as archive:
        count = sum(key.startswith(prefix) for key in archive.files)
        return [archive[f"{prefix}_{index}"] for index in range(count)]


def all_close(got: Arrays, want: Arrays, allowed: Sequence[float]) -> bool:
    return len(got) == len(want) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=0, atol=most, equal_nan=True)
        for a, b, most in zip(got, want, allowed, strict=True)
    )


class Outputs(list[Any]):
    """In the manifest's order. Those that the model names can be taken by name too."""

    def __init__(self, arrays: Arrays, specs: Sequence[Any]) -> None:
        super().__init__(arrays)
        self.named = {}
        for spec, array in zip(specs, arrays, strict=False):
            if own := re.fullmatch(r"output(?:\['([^']*)'\]|\.(\w+))", spec["name"]):
                self.named[own[1] or own[2]] = array

    def __getitem__(self, key: Any) -> Any:
        return self.named[key] if isinstance(key, str) else super().__getitem__(key)

    def keys(self) -> Any:
        return self.named.keys()


class Model:
    """It loads only if its files are whole and it gives the sample's expected output."""

    def __init__(self, runners: dict[str, Runners], prepare: Callable[[Manifest], Any]) -> None:
        self.manifest = manifest = json.loads((FOLDER / "manifest.json").read_text("utf-8"))
        if not isinstance(manifest, dict) or "essential" not in manifest:
            raise RuntimeError("manifest.json is damaged. Copy the folder again.")
        for name in manifest["essential"]:
            file = FOLDER / name
            if not file.is_file() or file_digest(file) != manifest["checksums"][name]:
                raise RuntimeError(f"{name} is missing or damaged. Copy the folder again.")
        self.prepare, sample = prepare(manifest), manifest["sample"]
        inputs, expected = load_arrays("sample.npz", "input"), load_arrays("sample.npz", "output")
        self.takes_nan = [bool(np.isnan(array).any()) for array in inputs]
        ways = {
            name: load(FOLDER, manifest["settings"])
            if name == MAIN
            else load(FOLDER / name, manifest["graphs"][name])
            for name, load in runners.items()
        }
        self.graphs = {name: next(each) for name, each in ways.items()}
        while not self.agrees(self.answer(inputs), expected):
            others = {name: way for name, each in ways.items() if (way := next(each, None))}
            if not others:
                raise RuntimeError("The sample's output is wrong here. Install requirements.txt.")
            self.graphs |= others
        if raw := sample["raw"]:
            want = load_arrays("sample.npz", "raw")
            made = self.prepare([FOLDER / raw if os.path.exists(FOLDER / raw) else raw])  # noqa: PTH110
            if not all_close(made, want, [sample["allowed_raw_difference"]] * len(want)):
                raise RuntimeError("The sample is preprocessed wrongly. Install requirements.txt.")

    def agrees(self, outputs: Arrays, expected: Arrays) -> bool:
        return all_close(outputs, expected, self.manifest["sample"]["allowed_differences"])

    def run(self, inputs: Arrays) -> Arrays:
        return list(self.graphs[MAIN](inputs))

    def result(self, outputs: Arrays) -> Any:
        """From one item's outputs to its answer."""
        specs = self.manifest["outputs"]
        values = [output.tolist() for output in outputs]
        by_place = {spec["name"]: value for spec, value in zip(specs, values, strict=True)}
        return by_place | Outputs(values, specs).named

    def answer(self, inputs: Any) -> Arrays:
        """From the manifest's inputs, in order or by name, to its outputs."""
        inputs = in_order(inputs, self.manifest)
        specs = self.manifest["inputs"]
        for array, spec, takes_nan in zip(inputs, specs, self.takes_nan, strict=False):
            bounds = [size if isinstance(size, list) else [size, size] for size in spec["shape"]]
            fits = (low <= n <= high for n, (low, high) in zip(array.shape, bounds, strict=False))
            if array.ndim != len(bounds) or not all(fits):
                raise ValueError(f"{spec['name']} is {array.shape}, and must be {spec['shape']}")
            for size, (low, _), step in zip(
                array.shape, bounds, spec.get("steps", ()), strict=False
            ):
                if (size - low) % step:
                    raise ValueError(
                        f"{spec['name']} is {array.shape}, and {size} is not {low} plus a "
                        f"multiple of {step}"
                    )
            if array.dtype == np.uint8 and "float" in spec["dtype"]:
                raise ValueError(f"{spec['name']} is uint8, and must be preprocessed to floats")
            # Some runtimes turn NaN into finite scores.
            if not takes_nan and array.dtype.kind == "f" and np.isnan(array.sum()):
                if np.isnan(array).all():
                    raise ValueError(f"{spec['name']} is all NaN")
                warnings.warn(f"{spec['name']} holds NaN, which was never checked.", stacklevel=1)
        typed = [np.asarray(a, spec["dtype"], "C") for a, spec in zip(inputs, specs, strict=True)]
        return Outputs(self.run(typed), self.manifest["outputs"])

    def predict(self, items: Any) -> list[Any]:
        """A result for each image, text, or set of arrays. One alone needs no list around it."""
        is_input = isinstance(items, np.ndarray) and self.manifest["takes"] == "arrays"
        if isinstance(items, str | Path | dict) or (is_input and items.dtype.kind in "biufc"):
            items = [items]
        size = self.manifest["batch"][1] if self.manifest["takes"] != "arrays" else 1
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        if self.manifest["requests"] == 1:
            return [result for batch in batches for result in self.predict_batch(batch)]
        with ThreadPoolExecutor(self.manifest["requests"]) as threads:
            return [result for part in threads.map(self.predict_batch, batches) for result in part]

    def print_results(self, arguments: list[str]) -> None:
        for result in self.predict(self.items_in(arguments)):
            print(json.dumps(result))

    def items_in(self, arguments: list[str]) -> Any:
        """From the command line."""
        return arguments

    def predict_batch(self, items: Sequence[Any]) -> list[Any]:
        return [self.result(outputs) for outputs in self.outputs_of(items)]

    def outputs_of(self, items: Sequence[Any]) -> list[Arrays]:
        """For each item of one batch."""
        if self.manifest["takes"] == "arrays":
            return [self.answer(self.prepare(items))]
        filled = [*items, *[items[-1]] * (self.manifest["batch"][0] - len(items))]
        outputs = self.answer(self.prepare(filled))
        return [
            [o[row : row + 1] if o.shape[:1] == (len(filled),) else o for o in outputs]
            for row in range(len(items))
        ]


def read_arrays(file: str | Path) -> Any:
    if not str(file).lower().endswith((".npy", ".npz")):
        raise ValueError(f"This model takes .npy or .npz files, and not {file}.")
    try:
        found = np.load(file)
        return [found] if isinstance(found, np.ndarray) else dict(found)
    except (EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{file} is damaged or cut short: {error}") from error


def in_order(given: Any, manifest: Manifest) -> Arrays:
    """Other names than the inputs' will do only where there is nothing to choose."""
    names = [spec["name"] for spec in manifest["inputs"]]
    if isinstance(given, dict):
        keys = [key for key in given if str(key).lower() not in ("y", "label", "labels", "target")]
        if set(names) <= set(given):
            keys = names
        elif all(str(key).startswith("arr_") for key in keys):
            keys = keys[: len(names)]
        if len(keys) != len(names) or any(
            k in names and k != n for k, n in zip(keys, names, strict=True)
        ):
            raise ValueError(f"The arrays must be called {names}, and not {list(given)}.")
        given = [given[key] for key in keys]
    if isinstance(given, np.ndarray) and given.ndim == len(manifest["inputs"][0]["shape"]):
        given = [given]
    if len(given) != len(names):
        raise ValueError(f"The model takes {len(names)} arrays, {names}, and not {len(given)}.")
    return [np.asarray(array) for array in given]


def from_arrays(manifest: Manifest) -> Prepare:
    def prepare(files: Sequence[Any]) -> Arrays:
        """Arrays, an .npy file, or an .npz with the inputs by name or in order."""
        (item,) = files
        return in_order(read_arrays(item) if isinstance(item, str | Path) else item, manifest)

    return prepare


def from_function(_: Manifest) -> Prepare:
    function: Prepare = pickle.loads((FOLDER / "preprocess.pkl").read_bytes())
    return function


def main(load: Callable[[], Model]) -> int:
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(sys.modules["__main__"].__doc__)
        return 0
    try:
        model = load()
        model.print_results(sys.argv[1:])
    except (OSError, RuntimeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    if not sys.argv[1:]:
        print("ok: the sample gives its expected output")
    return 0
