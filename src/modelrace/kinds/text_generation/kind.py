"""A prompt in, and a fixed number of greedy tokens out."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.errors import BadInput
from modelrace.kinds.base import Kind
from modelrace.kinds.registry import tasks
from modelrace.kinds.text_generation.generation import Generation
from modelrace.kinds.text_generation.session import GenerationSession
from modelrace.spec.cases import Case
from modelrace.spec.graphs import DecoderGraph, Graph
from modelrace.spec.shipping import ShippedKind
from modelrace.spec.snapshot import TIMED, Snapshot
from modelrace.store.result_row import ResultRow

if TYPE_CHECKING:
    from modelrace.kinds.resolve import Observed, Resolved


class TextGeneration(Kind):
    task = "text-generation"
    hub_class = "AutoModelForCausalLM"
    architectures = ("ForCausalLM", "LMHeadModel")
    rates: ClassVar[Mapping[str, str]] = {
        "TTFT ms": "ttft_ms",
        "TPOT ms": "tpot_ms",
        "tokens/s": "tokens_per_s",
    }
    calibrates = False
    own_settings = ("new_tokens",)
    session = GenerationSession

    def is_requested(self, case: Case) -> bool:
        """With data or another task, --new-tokens may be the cap of an encoder-decoder."""
        if case.task:
            may_be_a_cap = "new_tokens" in tasks()[case.task].own_settings
        else:
            has_hint = case.data or case.language or case.text_prefix
            may_be_a_cap = case.target.source == "hf" and bool(has_hint)
        is_counted = case.new_tokens and not may_be_a_cap
        return bool(case.task == self.task or case.prompt or case.prompt_length or is_counted)

    def check_request(self, case: Case) -> None:
        if case.target.source != "hf" or case.task not in (None, self.task):
            what = case.task or case.name
            raise BadInput(
                f"A prompt and new tokens go with an hf: text generator, not with {what}."
            )
        if case.prompt and case.prompt_length:
            raise BadInput("--prompt and --prompt-length both give the prompt. Keep one of them.")
        others = {
            "Training": case.recipe,
            "--data": case.data,
            "--inputs": case.inputs,
            "--input-shape": case.input_shapes,
            "--sequence-length": case.sequence_length,
            "--artifact": case.artifacts,
            "--dynamic": case.dynamic,
        }
        if flag := next((flag for flag, value in others.items() if value), None):
            raise BadInput(
                f"{flag} doesn't go with text generation. Give {case.name} --prompt or "
                "--prompt-length, or another --task."
            )

    def task_for(self, case: Case) -> str:
        return "text-classification" if "num_labels" in case.args else self.task

    def adjust_hub_model(self, model: Any, processor: Callable[[], Any]) -> None:
        """transformers keeps a checkpoint's own head, but the config still says it is tied."""
        head = model.get_output_embeddings()
        apart = head is not None and head.weight is not model.get_input_embeddings().weight
        if apart and getattr(model.config, "tie_word_embeddings", False):
            model.config.tie_word_embeddings = False

    def graphs(self, snapshot: Snapshot) -> list[Graph]:
        (graph,) = super().graphs(snapshot)
        return [DecoderGraph(**vars(graph), new_tokens=Generation(**snapshot.details).new_tokens)]

    def examples(self, *_: Any, **__: Any) -> None:
        return None

    def observe(self, resolved: "Resolved", folder: Path) -> "Observed":
        from modelrace.kinds.text_generation.prompts import run_prompts

        return run_prompts(resolved.built, resolved.case, folder)

    def ship(self, snapshot: Snapshot, folder: Path, fixed_cache: bool) -> ShippedKind:
        from modelrace.kinds.text_generation.shipping import ship_generator

        return ship_generator(snapshot, folder, fixed_cache)

    def add_columns(self, row: ResultRow, snapshot: Snapshot) -> ResultRow:
        tokens = Generation(**snapshot.details).prompt_tokens
        return dataclasses.replace(row, input_tokens=tokens, prompt=snapshot.case.prompt)

    def eager_text(self, snapshot: Snapshot, tokens: list[int]) -> str | None:
        same = tokens == snapshot.expected(TIMED)[0][0, :, 0].tolist()
        return Generation(**snapshot.details).text if same else None

    def decode_text(self, snapshot: Snapshot, tokens: list[int]) -> str:
        from modelrace.kinds.tokenizer_files import saved_tokenizer

        return str(saved_tokenizer(snapshot.folder, snapshot.case).decode(tokens))


KIND = TextGeneration
