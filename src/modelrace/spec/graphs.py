"""The contract between kinds and engines: a kind names graphs, and an engine loads each one."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypedDict

from modelrace.spec.arrays import Array, Arrays, Runner
from modelrace.spec.calls import Call
from modelrace.spec.operators import Operator
from modelrace.spec.snapshot import Axis, TensorSpec

MAIN = "model"
"""The graph whose files lie at the top of an artifact. Any other has a subfolder of its name."""
ENCODER, DECODER = "encoder", "decoder"


def port_names(paths: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """What an export calls its inputs or outputs: logits for output['logits'], x_0 for x[0]."""
    names = list(taken)
    for path in paths:
        words = re.findall(r"\w+", re.sub(r"^output(\['|\.)(?=[^\W\d])", "", path))
        name = "_".join(words) or "tensor"
        while name in names:
            name += "_"
        names.append(name)
    return names[len(taken) :]


@dataclass(frozen=True, kw_only=True)
class Graph:
    """A function from tensors to tensors that an engine exports and runs."""

    name: str
    build: Callable[[], Any]
    """Makes its torch module, with the snapshot's weights."""
    call: Call
    inputs: tuple[TensorSpec, ...]
    probe: Callable[[int], Arrays]
    """Its inputs in the probe EXAMPLE, which it is exported with, or TIMED."""
    axes: tuple[Axis, ...] = ()
    mutates_inputs: bool = False
    for_export: Callable[[Any], Any] = lambda module: module
    """Rewrites what exporters can't follow into a form that gives the same answers."""

    def folder_in(self, artifact: Path) -> Path:
        return artifact if self.name == MAIN else artifact / self.name


@dataclass(frozen=True, kw_only=True)
class DecoderGraph(Graph):
    """A Hugging Face causal language model. Its engine owns the KV cache and the decode loop.

    Its inputs are a prompt: token ids and an attention mask, both [batch, prompt_tokens].
    """

    new_tokens: int
    window: int
    """The length of the texts that it is scored on."""
    processor: Path
    """The folder of its tokenizer."""
    weights: Path
    """Its safetensors file, beside which is its config.json."""
    identity: str
    """Changes with the model, its tokenizer and the batch size, but not with any length."""

    @property
    def total_tokens(self) -> int:
        """What a cache must hold."""
        return max(self.inputs[0].shape[1] + self.new_tokens, self.window)


@dataclass(frozen=True, kw_only=True)
class EncoderDecoderGraph(Graph):
    """A Hugging Face encoder-decoder. Its one input is the source, in a batch of one.

    An engine that `owns_decode_loop` loads it whole. Any other gets its parts, as plain graphs.
    """

    parts: tuple[Graph, Graph]
    """ENCODER, which takes the source, and DECODER, which is called once for each token."""
    processor: Path
    """The folder of its tokenizer and its generation config."""


class Decoder(Protocol):
    """What an engine offers for a DecoderGraph. End-of-text is a token like any other."""

    def generate(self, prompt: Arrays, new_tokens: int) -> Iterator[Array]:
        """Each greedy token [batch], as soon as it is made."""

    def score(self, prompt: Arrays, tokens: Array) -> Iterator[Array]:
        """The logits [batch, vocabulary] before each of `tokens` [batch, count], teacher-forced."""


class Search(TypedDict):
    """How an encoder-decoder's greedy search starts and ends, in token ids."""

    prompt: list[int]
    languages: list[int]
    """If any, the likeliest of them takes the place of the prompt's second token."""
    ends: list[int]
    suppressed: list[int]
    suppressed_first: list[int]


class SequenceDecoder(Protocol):
    """What an engine offers for a whole EncoderDecoderGraph."""

    def generate(
        self, source: Array, search: Search, count: int, scores: list[float] | None = None
    ) -> list[int]:
        """The prompt and up to `count` more tokens, of which only the last may be an end token.

        The new tokens' log-probabilities are added to `scores`, if that is given.
        """

    def score(self, source: Array, tokens: list[int], given: int) -> list[float]:
        """The log-probability of each token after the first `given`, teacher-forced."""


@dataclass(frozen=True)
class Labels:
    """What the runtime says that it is doing, as opposed to what it was asked to do."""

    device: str
    threads: int
    compute_precision: str | None
    weight_dtype: str | None = None
    weight_bytes: int | None = None
    scheme: str | None = None
    group_size: int | None = None
    """These four are for an engine that converts the weights as it loads them."""
    instructions: str | None = None
    """Of the CPU, for a runtime that is built for its host."""


@dataclass(frozen=True)
class LoadedGraph:
    """A graph that an engine has loaded, and what the runtime can report about it."""

    labels: Labels
    _: dataclasses.KW_ONLY
    profile: Callable[[Callable[[], Any], Path], list[Operator]] | None = None
    """Runs a bound call a few times, and writes a Chrome trace."""
    peak_device_bytes: Callable[[], int | None] | None = None
    computes_in: Callable[[], str | None] | None = None
    """The compute precision, where finding it out would add to the load time."""


@dataclass(frozen=True)
class Loaded(LoadedGraph):
    bind: Callable[[Arrays], Callable[[], Any]]
    """Gives one call on these inputs, with no work of ours inside it."""
    read: Callable[[Any], Arrays]
    """Copies the result of such a call into arrays."""
    lanes: Sequence[Callable[[Arrays], Callable[[], Any]]] = ()
    """For a concurrent contestant, a `bind` for each request that is in flight at once."""
    run: Runner | None = None
    """For inputs that are new in each call, where `bind` and `read` would copy them."""
    bind_on_device: Callable[[Arrays], Callable[[], object]] | None = None
    """As `bind`, for a call whose inputs and outputs stay on the device. It waits for its end."""

    def __call__(self, inputs: Arrays) -> Arrays:
        return self.run(inputs) if self.run else self.read(self.bind(inputs)())


@dataclass(frozen=True)
class LoadedDecoder(LoadedGraph):
    decoder: Decoder
    one_pass: Callable[[Array], Array] | None = None
    """Eager's logits [length, vocabulary] for token ids [length], without a cache."""


@dataclass(frozen=True)
class LoadedEncoderDecoder(LoadedGraph):
    decoder: SequenceDecoder
