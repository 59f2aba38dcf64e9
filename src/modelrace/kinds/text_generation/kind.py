"""A prompt in, and a fixed number of greedy tokens out."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.digests import key_of
from modelrace.errors import BadInput
from modelrace.kinds.base import Kind, MetricInfo
from modelrace.kinds.registry import for_hub_model, tasks
from modelrace.kinds.text_generation.generation import Generation
from modelrace.kinds.text_generation.session import GenerationSession
from modelrace.spec.cases import Case, Data
from modelrace.spec.graphs import DecoderGraph, Graph
from modelrace.spec.scores import PERPLEXITY
from modelrace.spec.shipping import ShippedKind
from modelrace.spec.snapshot import PROCESSOR_FOLDER, TIMED, WEIGHTS_FILE, Snapshot
from modelrace.store.result_row import ResultRow

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.kinds.resolve import Observed, Resolved
    from modelrace.usercode.importing import UserCode


class TextGeneration(Kind):
    task = "text-generation"
    hub_class = "AutoModelForCausalLM"
    architectures = ("ForCausalLM", "LMHeadModel")
    metrics: ClassVar[Mapping[str, MetricInfo]] = {PERPLEXITY: MetricInfo(PERPLEXITY)}
    rates: ClassVar[Mapping[str, str]] = {
        "TTFT ms": "ttft_ms",
        "TPOT ms": "tpot_ms",
        "tokens/s": "tokens_per_s",
    }
    own_settings = ("new_tokens", "chat")
    session = GenerationSession

    def is_requested(self, case: Case) -> bool:
        """With data or another task, --new-tokens may be the cap of an encoder-decoder."""
        if case.task:
            may_be_a_cap = "new_tokens" in tasks()[case.task].own_settings
        else:
            has_hint = case.data or case.language or case.text_prefix
            may_be_a_cap = case.target.source == "hf" and bool(has_hint)
        is_counted = case.new_tokens and not may_be_a_cap
        has_prompt = case.prompt or case.prompt_length or case.chat
        return bool(case.task == self.task or has_prompt or is_counted)

    def check_request(self, case: Case) -> None:
        if case.target.source != "hf" or case.task not in (None, self.task):
            what = case.task or case.name
            raise BadInput(
                f"A prompt and new tokens go with an hf: text generator, not with {what}."
            )
        if case.prompt and case.prompt_length:
            raise BadInput("--prompt and --prompt-length both give the prompt. Keep one of them.")
        if case.chat and case.prompt_length:
            raise BadInput("--chat wraps a message, so it goes with --prompt, not --prompt-length.")
        if case.sequence_length and not case.data:
            raise BadInput(
                "--sequence-length doesn't go with text generation unless there is --data to cut "
                "into windows. The prompt's length is --prompt-length."
            )
        if case.metric not in (None, *self.metrics):
            raise BadInput(f"A language model is scored by perplexity, not by {case.metric}.")
        others = {
            "Training": case.recipe,
            "--inputs": case.inputs,
            "--input-shape": case.input_shapes,
            "preprocess.function": "function" in case.preprocess,
            "--dynamic": case.dynamic,
        }
        if flag := next((flag for flag, value in others.items() if value), None):
            raise BadInput(
                f"{flag} doesn't go with text generation. Give {case.name} --prompt or "
                "--prompt-length, or another --task."
            )

    def task_for(self, case: Case) -> str:
        return "text-classification" if "num_labels" in case.args else self.task

    def takes_over(self, case: Case, config: Any, code: "UserCode") -> bool:
        return bool(case.data) and for_hub_model(case, config) is self

    def reads(self, data: Data, code: "UserCode") -> bool:
        return next(self.open_dataset(data, code).samples(), None) is not None

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.texts.prose import open_prose

        return open_prose(data)

    def check_config(self, case: Case, config: Any) -> None:
        from modelrace.kinds.text_generation.size import require_memory

        require_memory(case, config)

    def adjust_hub_model(self, model: Any, processor: Callable[[], Any]) -> None:
        """transformers keeps a checkpoint's own head, but the config still says it is tied."""
        head = model.get_output_embeddings()
        apart = head is not None and head.weight is not model.get_input_embeddings().weight
        if apart and getattr(model.config, "tie_word_embeddings", False):
            model.config.tie_word_embeddings = False

    def graphs(self, snapshot: Snapshot) -> list[Graph]:
        (graph,) = super().graphs(snapshot)
        generation, packages = Generation(**snapshot.details), snapshot.case.packages
        parts = [snapshot.weights_digest, snapshot.structure_digest, snapshot.code_digest]
        parts += [generation.tokenizer_digest, packages.name if packages else ""]
        return [
            DecoderGraph(
                **vars(graph),
                new_tokens=generation.new_tokens,
                window=snapshot.windows.length if snapshot.windows else 0,
                processor=snapshot.folder / PROCESSOR_FOLDER,
                weights=snapshot.folder / WEIGHTS_FILE,
                identity=key_of([*parts, snapshot.behaviour.batch_size]),
            )
        ]

    def examples(self, *_: Any, **__: Any) -> None:
        return None

    def observe(self, resolved: "Resolved", folder: Path) -> "Observed":
        from modelrace.kinds.text_generation.prompts import run_prompts

        return run_prompts(resolved, folder)

    def ship(self, snapshot: Snapshot, folder: Path, fixed_cache: bool) -> ShippedKind:
        from modelrace.kinds.text_generation.shipping import ship_generator

        return ship_generator(snapshot, folder, fixed_cache)

    def add_columns(self, row: ResultRow, snapshot: Snapshot) -> ResultRow:
        tokens = Generation(**snapshot.details).prompt_tokens
        window = snapshot.windows.length if snapshot.windows and snapshot.scored else None
        case = snapshot.case
        return dataclasses.replace(
            row, input_tokens=tokens, prompt=case.prompt, chat=case.chat, sequence_length=window
        )

    def eager_text(self, snapshot: Snapshot, tokens: list[int]) -> str | None:
        same = tokens == snapshot.expected(TIMED)[0][0, :, 0].tolist()
        return Generation(**snapshot.details).text if same else None

    def decode_text(self, snapshot: Snapshot, tokens: list[int]) -> str:
        from modelrace.kinds.tokenizer_files import saved_tokenizer

        return str(saved_tokenizer(snapshot.folder, snapshot.case).decode(tokens))


KIND = TextGeneration
