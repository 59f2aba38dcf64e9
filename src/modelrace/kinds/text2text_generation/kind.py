"""A text in, and its translation or summary out."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.kinds.base import MetricInfo
from modelrace.kinds.encoder_decoders.base import EncoderDecoder
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.registry import architecture_of
from modelrace.spec.cases import Case, Data

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.own_sizes.choosing import Chosen
    from modelrace.kinds.own_sizes.preprocess import PartPreprocessor
    from modelrace.kinds.resolve import Observed, Resolved
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode

_ENDINGS = ("ForConditionalGeneration", "MTModel")


class Text2TextGeneration(EncoderDecoder):
    task = "text2text-generation"
    hub_class = "AutoModelForSeq2SeqLM"
    takes = "texts"
    takes_prefix = True
    timed_items = 16
    calibration_samples = 64
    metrics: ClassVar[Mapping[str, MetricInfo]] = {
        "chrf": MetricInfo("chrF"),
        "bleu": MetricInfo("BLEU"),
    }
    rates: ClassVar[Mapping[str, str]] = {
        "texts/s": "throughput_per_s",
        "tokenise ms": "preprocess_ms",
    }

    def fits(self, case: Case, config: Any) -> bool:
        """Unless the command runs a MarianMTModel on --inputs, or BART's decoder on a prompt."""
        import transformers

        is_prompted = case.prompt or case.prompt_length or case.new_tokens
        is_prompted = is_prompted and not (case.data or case.text_prefix or case.language)
        if case.inputs or (
            is_prompted and type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        ):
            return False
        is_known = type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
        is_whole = getattr(config, "is_encoder_decoder", False)
        return bool(is_known and is_whole and architecture_of(config).endswith(_ENDINGS))

    def advice(self, resolved: "Resolved") -> str | None:
        config = getattr(resolved.built.model, "config", None)
        is_hub = resolved.case.target.source == "hf"
        if is_hub and resolved.built.main_input == "input_ids":
            name = architecture_of(config)
            if name.endswith(_ENDINGS) and not name.startswith("Whisper"):
                return f"To race its encoder and decoder on your texts, add --task {self.task}."
        return None

    def refused_flags(self, case: Case) -> dict[str, object]:
        return super().refused_flags(case) | {"preprocess.tokenizer": False}

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.text2text_generation.preprocess import plan_sources

        return plan_sources(case, built, folder)

    def part_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "PartPreprocessor":
        from modelrace.kinds.text2text_generation.preprocess import SourcePreprocessor

        return SourcePreprocessor(settings, folder)

    def run_eager(self, resolved: "Resolved", chosen: "Chosen") -> "Observed":
        observed, settings = super().run_eager(resolved, chosen), resolved.preprocessor.settings
        if settings["prefix"] or not (known := settings["known_prefixes"]):
            return observed
        advice = f"Unless the texts name its task, give --text-prefix, as in {known[-1]!r}."
        return dataclasses.replace(observed, note=f"{observed.note} {advice}")

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.texts.parallel import open_parallel

        return open_parallel(data)

    def metric(self, plan: ScoringPlan) -> Metric:
        from modelrace.kinds.text2text_generation.metrics import Bleu, Chrf

        return Bleu() if plan.metric == "bleu" else Chrf()


KIND = Text2TextGeneration
