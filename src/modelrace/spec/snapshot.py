"""A model resolved once: its weights, code, test inputs and eager's answers to them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.spec.arrays import Array, Arrays, read_arrays
from modelrace.spec.calls import Call
from modelrace.spec.cases import Case
from modelrace.spec.workload import Workload

WEIGHTS_FILE = "weights.safetensors"
TRAINED_PICKLE = "weights.pt"
"""Beside trained weights, the same as torch.save writes them."""
CODE_FILE = "code.json"
MODULES_FILE = "modules.json"
"""Each module's cost. It is a file because Prefect limits a flow's parameters to 512 kB."""
TIMED_FILE = "timed.npz"
SCORED_WINDOWS, CALIBRATION_WINDOWS = "windows.npy", "calibration-windows.npy"
NO_TOKEN = -1
"""Fills the end of a window that is short."""
PROCESSOR_FOLDER = "processor"
"""A Hugging Face tokenizer or image processor."""
LARGE_BYTES = 4e9
"""Past this size of a model, saving memory matters more than saving seconds."""
EXAMPLE = 0
"""The probe that exports are made from. It never counts as proof."""
TIMED = 1
"""The probe that is timed."""
REAL, VARIED, NOISE, RESIZED = "real", "varied from real", "noise", "other sizes"
"""The kinds of probe that aren't edge cases."""
STREAM = "steps of a stream"


@dataclass(frozen=True)
class TensorSpec:
    name: str
    shape: tuple[int, ...]
    dtype: str


@dataclass(frozen=True)
class Axis:
    """A size that exports leave open."""

    name: str
    low: int
    high: int
    places: tuple[tuple[int, int], ...]
    """Each input that has it, and which of its dimensions it is."""
    step: int = 1
    """The model takes only sizes that are `low` plus a multiple of this."""

    def __str__(self) -> str:
        steps = f" in steps of {self.step}" if self.step > 1 else ""
        return f"{self.name}={self.low}..{self.high}{steps}"


@dataclass(frozen=True)
class ModuleCost:
    """One module with everything below it. The whole model has the name ""."""

    name: str
    kind: str
    params: int
    counted_macs: int | None
    """None when the module never ran: its weights are unused, or its parent applies them."""
    uncounted_ops: tuple[str, ...]

    @property
    def macs(self) -> int | None:
        """None unless every operator was counted."""
        return None if self.uncounted_ops else self.counted_macs

    @property
    def flops(self) -> int | None:
        return None if self.macs is None else 2 * self.macs

    def row(self) -> dict[str, Any]:
        """As the modules table has it."""
        return {
            "module": self.name,
            "kind": self.kind,
            "depth": self.depth,
            "params": self.params,
            "macs": self.macs,
            "flops": self.flops,
            "counted_macs": self.counted_macs,
            "uncounted_ops": ", ".join(self.uncounted_ops) or None,
        }

    @property
    def depth(self) -> int:
        return self.name.count(".") + 1 if self.name else 0


@dataclass(frozen=True)
class Behaviour:
    """What running the model on the probes showed."""

    call: Call
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]
    probes: tuple[str, ...]
    output_scales: tuple[float, ...]
    """Each output's typical largest magnitude."""
    mutates_inputs: bool
    unsteady: str | None
    """random or stateful, if it gave two answers to one input."""
    no_proof: str | None
    """Why matching its answers would prove nothing, if so."""
    typical: tuple[int, ...] = ()
    """The probes that are like the model's data, as far as that is known."""
    axes: tuple[Axis, ...] = ()
    resized: tuple[int, ...] = ()
    """The probes of other sizes than the timed one's."""
    probe_kinds: tuple[str, ...] = ()
    edges: tuple[int, ...] = ()
    """The probes that are edge cases, such as zeros or padding. They judge fp32 alone."""
    unlike_real: tuple[int, ...] = ()
    """The synthetic probes that are unlike every real input, where there are some."""
    left_out: tuple[str, ...] = ()
    """What wasn't checked, in words."""
    further_batches: int = 0
    """How many batches --inputs has beyond those that are probes."""
    states: tuple[tuple[int, int], ...] = ()
    """Each output that feeds back, and the input that it becomes."""

    @property
    def ordinary(self) -> list[int]:
        """The probes that every precision is judged on."""
        return [p for p in range(len(self.probes)) if p != EXAMPLE and p not in self.edges]

    def kind_of(self, probe: int) -> str:
        return self.probe_kinds[probe] if self.probe_kinds else "generated"

    @property
    def batch_size(self) -> int:
        return next((spec.shape[0] for spec in self.inputs if spec.shape), 1)

    @property
    def main_output(self) -> int:
        return main_output([spec.name for spec in self.outputs])


@dataclass(frozen=True)
class Scored:
    """The dataset that contestants are scored on."""

    name: str
    digest: str
    samples: int
    metric: str | None
    """None without labels."""
    method: str
    """How samples are preprocessed and labels matched, in words."""
    by_cosine: bool = False
    classes: int | None = None
    """How many the labels have."""


@dataclass(frozen=True)
class Windows:
    """A generator's text, cut into windows of tokens: the user's data, or else our own."""

    count: int
    length: int
    calibration: str
    """What the windows for calibration are, in words."""


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    case: Case
    fingerprint: str
    """Changes with the code, weights, structure, inputs or eager's answers."""
    code_digest: str
    weights_digest: str
    weights: str
    """Where they came from: pretrained, untrained head, random, checkpoint, trained or own."""
    revision: str | None
    task: str | None
    sequence_length: int | None
    training_id: str | None
    imports: tuple[str, ...]
    weight_dtype: str | None
    cast_from: str | None
    """The type of the weights as they came, if they had to be made fp32."""
    compute_precision: str
    behaviour: Behaviour
    fallback_at: str | None
    """Where the model catches an error that depends on its input's values."""
    total: ModuleCost
    scored: Scored | None
    kind: str
    """The name of its task kind."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON values that only its kind reads."""
    has_attention: bool = False
    structure_digest: str | None = None
    """Of its modules' attributes and its files' globals, wherever their values came from."""
    workload: Workload | None = None
    subnormal_weights: int = 0
    answers: str | None = None
    """A sketch of eager's answer to the timed input."""
    timed_lengths: tuple[int, ...] = ()
    """Where inputs of several sizes are timed in turn: the length of each."""
    note: str | None = None
    """What the user should know of how the model is run, or of a task that fits it better."""
    has_own_nms: bool = False
    """A torchvision detector, which calls NMS only on an image in which it finds something."""
    windows: Windows | None = None

    @property
    def is_trained(self) -> bool:
        """If not, its score is chance, which even a ruined copy of it would keep."""
        return self.weights not in ("random", "untrained head")

    @property
    def is_large(self) -> bool:
        return 4 * self.total.params > LARGE_BYTES

    @property
    def is_hybrid(self) -> bool:
        """Whether it has attention, but spends most on convolutions, as DETR does."""
        work = self.workload
        return bool(
            self.has_attention and work and 2 * (work.conv_macs + work.spatial_macs) > work.macs
        )

    @property
    def uses_torchvision_ops(self) -> bool:
        seen = any(op.startswith("torchvision.") for op in self.total.uncounted_ops)
        return seen or self.has_own_nms

    def module_rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads((self.folder / MODULES_FILE).read_text())
        return rows

    def inputs(self, probe: int) -> Arrays:
        return read_arrays(self.folder / f"inputs-{probe}.npz")

    def timed_inputs(self) -> list[Arrays]:
        """One for each of `timed_lengths`."""
        count = len(self.timed_lengths)
        arrays = read_arrays(self.folder / TIMED_FILE) if count else []
        size = len(arrays) // max(1, count)
        return [arrays[item * size : (item + 1) * size] for item in range(count)]

    def windows_to_score(self, gated: bool) -> int:
        """Without data and without a gate to judge, one window shows that a cache holds."""
        return 0 if not self.windows else self.windows.count if self.scored or gated else 1

    def window_ids(self, file: str) -> Array:
        """[window, token], from SCORED_WINDOWS or CALIBRATION_WINDOWS."""
        ids: Array = np.load(self.folder / file).astype(np.int64)
        return ids

    def expected(self, probe: int) -> Arrays:
        return read_arrays(self.folder / f"outputs-{probe}.npz")


def main_output(names: list[str]) -> int:
    """The output called logits or out, else the first."""
    endings = ("['logits']", ".logits", "['out']")
    return next((index for index, name in enumerate(names) if name.endswith(endings)), 0)
