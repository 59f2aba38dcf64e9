"""The model in manifest.json.

    python predict.py          checks the model on its sample
    python predict.py IMAGE    prints a line of JSON for each image

From Python: predict.load().predict([...]), or .answer(arrays) for the manifest's inputs.
"""

from __future__ import annotations

import functools
import hashlib
import json
import numpy as np
import openvino as ov
import re
import sys
import threading
from PIL import Image, ImageOps
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from numpy.typing import NDArray
from pathlib import Path
from types import SimpleNamespace
from typing import Any


Arrays = list[np.ndarray]
Runner = Callable[..., Any]
FOLDER = Path(__file__).resolve().parent
Manifest = dict[str, Any]
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def saved(name: str, prefix: str) -> Arrays:
    with np.load(FOLDER / name) as archive:
        count = sum(key.startswith(prefix) for key in archive.files)
        return [archive[f"{prefix}_{index}"] for index in range(count)]


def alike(got: Arrays, want: Arrays, allowed: Sequence[float]) -> bool:
    return len(got) == len(want) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=0, atol=most, equal_nan=True)
        for a, b, most in zip(got, want, allowed, strict=True)
    )


def is_whole(manifest: Manifest, name: str) -> bool:
    if not (FOLDER / name).is_file():
        return False
    with (FOLDER / name).open("rb") as file:
        return bool(hashlib.file_digest(file, "sha256").hexdigest() == manifest["checksums"][name])


class Model:
    """It loads only if its files are whole and it gives the sample's expected output."""

    def __init__(self, runners: Callable[[Manifest], Iterator[Runner]], prepare: Runner) -> None:
        self.manifest = manifest = json.loads((FOLDER / "manifest.json").read_text("utf-8"))
        for name in manifest["essential"]:
            if not is_whole(manifest, name):
                raise RuntimeError(f"{name} is missing or damaged. Copy the folder again.")
        self.prepare, sample = prepare(manifest), manifest["sample"]
        inputs, expected = saved("sample.npz", "input"), saved("sample.npz", "output")
        for self.run in runners(manifest):
            if alike(self.answer(inputs), expected, sample["allowed_differences"]):
                break
        else:
            raise RuntimeError("The sample's output is wrong here. Install requirements.txt.")
        if raw := sample["raw"]:
            want = saved("sample.npz", "raw")
            made = self.prepare([FOLDER / raw if (FOLDER / raw).exists() else raw])
            if not alike(made, want, [sample["allowed_raw_difference"]] * len(want)):
                raise RuntimeError("The sample is preprocessed wrongly. Install requirements.txt.")

    def answer(self, inputs: Arrays) -> Arrays:
        """From the manifest's inputs to its outputs."""
        for array, spec in zip(inputs, self.manifest["inputs"], strict=True):
            bounds = [size if isinstance(size, list) else [size, size] for size in spec["shape"]]
            fits = (low <= n <= high for n, (low, high) in zip(array.shape, bounds, strict=False))
            if array.ndim != len(bounds) or not all(fits):
                raise ValueError(f"{spec['name']} is {array.shape}, and must be {spec['shape']}")
        types = (spec["dtype"] for spec in self.manifest["inputs"])
        return list(self.run([np.asarray(a, t, "C") for a, t in zip(inputs, types, strict=True)]))

    def predict(self, items: Sequence[Any]) -> list[Any]:
        """A result for each image, text or file of arrays."""
        size = self.manifest["batch"][1] if self.manifest["takes"] != "arrays" else 1
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        if self.manifest["requests"] == 1:
            return [result for batch in batches for result in self._predict(batch)]
        with ThreadPoolExecutor(self.manifest["requests"]) as threads:
            return [result for part in threads.map(self._predict, batches) for result in part]

    def _predict(self, items: Sequence[Any]) -> list[Any]:
        if self.manifest["takes"] == "arrays":
            return [self._result(self.answer(self.prepare(items)))]
        filled = [*items, *[items[-1]] * (self.manifest["batch"][0] - len(items))]
        outputs = self.answer(self.prepare(filled))
        return [
            self._result(
                [o[row : row + 1] if o.shape[:1] == (len(filled),) else o for o in outputs]
            )
            for row in range(len(items))
        ]

    def _result(self, outputs: Arrays) -> Any:
        labels, scores = self.manifest["labels"], outputs[self.manifest["main_output"]]
        if labels and len(scores) == 1:
            best = np.argsort(-scores[0], kind="stable")[:5].tolist()
            top = [{"label": labels[i], "index": i, "score": scores[0, i].item()} for i in best]
            return top[0] | {"top": top}
        return {
            s["name"]: o.tolist() for s, o in zip(self.manifest["outputs"], outputs, strict=True)
        }


def compiled_models(manifest: Manifest) -> Iterator[Any]:
    core, settings = ov.Core(), manifest["settings"]
    device, config, cpu = settings["device"], settings["config"], Path("/proc/cpuinfo")
    flags = re.search(r"^(?:flags|Features)\s*:(.*)", cpu.read_text() if cpu.exists() else "", re.M)
    here = [ov.get_version(), core.get_property(device, "FULL_DEVICE_NAME")]
    here.append(hashlib.sha256(flags[1].strip().encode() if flags else b"").hexdigest())
    # OpenVINO imports a damaged blob without complaint, and then gives wrong answers.
    if not is_whole(manifest, "model.blob"):
        problem = "is missing or damaged"
    elif here != settings["blob_made_for"]:
        problem = "is for another OpenVINO or device"
    else:
        try:
            imported = core.import_model((FOLDER / "model.blob").read_bytes(), device, config)
        except RuntimeError:
            problem = "doesn't import"
        else:
            yield imported
            problem = "gives wrong answers"
    print(f"model.blob {problem}, so model.xml is compiled again", file=sys.stderr)
    yield core.compile_model(FOLDER / "model.xml", device, config)


def bound(request: Any, arrays: Sequence[NDArray[Any]], share_outputs: bool) -> Callable[[], Any]:
    """Given arrays, infer() spends longer on sorting them out than a tiny model takes to run."""
    import openvino as ov

    tensors = {}
    for index, (port, array) in enumerate(zip(request.model_inputs, arrays, strict=True)):
        laid_out = np.require(array, port.get_element_type().to_dtype(), ("C", "W"))
        tensors[index] = ov.Tensor(laid_out, shared_memory=array.ndim > 0 and array.size > 0)
    if len(tensors) == 1:
        return functools.partial(request.infer, tensors[0], share_outputs=share_outputs)

    def call() -> Any:
        request.set_input_tensors(tensors)
        return request.infer(share_outputs=share_outputs)

    return call


def runners(manifest: Manifest) -> Iterator[Runner]:
    for compiled in compiled_models(manifest):

        def run(inputs: Arrays, compiled: Any = compiled, own: Any = threading.local()) -> Any:  # noqa: B008
            own.request = getattr(own, "request", None) or compiled.create_infer_request()
            given = [inputs[i] for i in manifest["settings"]["order"]]
            return bound(own.request, given, share_outputs=False)().to_tuple()

        yield run


def in_mode(image: Image.Image, mode: str) -> Image.Image:
    if image.mode.startswith("I;16"):  # convert would turn everything above 255 white
        image = Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8))
    return image.convert(mode)


def _placed(
    image: Image.Image, steps: "ImageSteps", method: Image.Resampling, fill: Any
) -> Image.Image:
    """The rounding is that of torchvision and timm, so that every pixel is the same."""
    height, width = steps.resize
    if steps.fit == "cover" and height == width:
        short = min(image.size)
        height, width = (int(height * side / short) for side in (image.height, image.width))
    elif steps.fit != "stretch":
        ratios = (image.height / height, image.width / width)
        ratio = min(ratios) if steps.fit == "cover" else max(ratios)
        height, width = (max(1, round(side / ratio)) for side in (image.height, image.width))
    top, left = (
        -round((have - want) / 2) if have > want else (want - have) // 2
        for have, want in zip((height, width), steps.size, strict=True)
    )
    canvas = Image.new(image.mode, steps.size[::-1], fill)
    canvas.paste(image.resize((width, height), method), (left, top))
    return canvas


def pixels_of(image: Image.Image, steps: "ImageSteps") -> np.ndarray:
    image = in_mode(image, _MODES[steps.channels])
    mean, std = np.array(steps.mean, np.float32), np.array(steps.std, np.float32)
    grey = np.broadcast_to(np.rint(mean * 255), steps.channels).astype(int)
    fill = tuple(grey) if steps.fit == "inside" else 0
    image = _placed(image, steps, Image.Resampling[steps.interpolation.upper()], fill)
    pixels = np.asarray(image, np.float32).reshape(*steps.size, -1) / np.float32(255)
    return np.ascontiguousarray(((pixels - mean) / std).transpose(2, 0, 1))


def opened(image: Any) -> Image.Image:
    return image if isinstance(image, Image.Image) else ImageOps.exif_transpose(Image.open(image))


def from_images(manifest: Manifest) -> Runner:
    steps: Any = SimpleNamespace(**manifest["preprocessing"])

    def prepare(images: Sequence[Any]) -> Arrays:
        return [np.stack([pixels_of(opened(image), steps) for image in images])]

    return prepare


def main(load: Callable[[], Model]) -> int:
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(sys.modules["__main__"].__doc__)
        return 0
    try:
        model = load()
        for result in model.predict(sys.argv[1:]):
            print(json.dumps(result))
    except (OSError, RuntimeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    if not sys.argv[1:]:
        print("ok: the sample gives its expected output")
    return 0


def load() -> Model:
    return Model(runners, from_images)


if __name__ == "__main__":
    sys.exit(main(load))
