"""What tells one contestant from another: its engine, device, precision and variant."""

from dataclasses import dataclass, replace

CONTROL = "eager"
PRECISIONS = ("fp32", "tf32", "bf16", "fp16", "int8", "int4")
LOW_BIT = ("int8", "int4")
"""These lose so much that only a score on real data shows whether they will do."""
RECIPES = (
    "static",
    "bias-corrected",
    "mixed",
    "dynamic",
    "smoothed",
    "weights",
    "decoder",
    "convolutions",
    "grouped",
    "q8_0",
    "q4_0",
    "q4_k_m",
)
"""Ways of quantising. docs/quantisation.md says what each does."""
DECODER_ONLY = "decoder"
UNCALIBRATED = ("dynamic", "weights", DECODER_ONLY)

Knob = bool | int | str


@dataclass(frozen=True)
class Device:
    """The accelerator that a setting's device turned out to be."""

    name: str
    driver: str | None = None
    nvidia_uuid: str | None = None


@dataclass(frozen=True)
class Setting:
    engine: str
    device: str = "cpu"
    precision: str = "fp32"
    variant: str = ""
    beside: str = ""
    """For an eager control in a side environment: the engine whose environment it is."""
    concurrent: bool = False
    """Whether it is given several requests at once."""
    tuned: tuple[tuple[str, Knob], ...] = ()
    """The knobs that are not at their defaults."""
    release: str = ""
    """Another release of its runtime than the installed one, as in openvino==2025.3.0."""
    remedy: str = ""
    """One of its engine's `remedies`, which takes the place of an export that was wrong."""

    @property
    def name(self) -> str:
        """As in openvino, ipex+optimize-bf16, eager@cuda or eager[ipex]."""
        ways = (self.variant, self.concurrent and "concurrent", self.tuned and "tuned")
        variant = "".join(f"+{way}" for way in ways if way)
        beside = f"[{self.beside}]" if self.beside else ""
        precision = "" if self.precision == "fp32" else f"-{self.precision}"
        release = self.release.removeprefix(self.engine)
        release = f"({release})" if release[:1].isalpha() else release
        return self.engine + release + variant + beside + precision + self.at

    @property
    def untuned(self) -> "Setting":
        return replace(self, tuned=())

    @property
    def as_exported(self) -> "Setting":
        """Without what is decided as it loads."""
        return replace(self, concurrent=False, tuned=())

    @property
    def at(self) -> str:
        return "" if self.device == "cpu" else f"@{self.device}"

    @property
    def device_type(self) -> str:
        return self.device.partition(":")[0]

    kind = device_type
    """Its earlier name, which plug-ins may use."""

    @property
    def is_plain(self) -> bool:
        return (self.device, self.precision) == ("cpu", "fp32")


def is_device(wanted: str, found: str) -> bool:
    """A device with no number is the first of its kind."""
    return found.lower().replace(".", ":").removesuffix(":0") == wanted.removesuffix(":0")


def halvings(count: int) -> list[int]:
    """The count, its half and its quarter, and 1."""
    return sorted({count, max(1, count // 2), max(1, count // 4), 1}, reverse=True)
