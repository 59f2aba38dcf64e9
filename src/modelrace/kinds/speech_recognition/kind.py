"""A recording in, and its transcript out. A long one is split into windows."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.kinds.base import MetricInfo
from modelrace.kinds.encoder_decoders.base import EncoderDecoder
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.kinds.registry import architecture_of
from modelrace.spec.cases import Case, Data

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.own_sizes.preprocess import PartPreprocessor
    from modelrace.kinds.resolve import Resolved
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode


class SpeechRecognition(EncoderDecoder):
    task = "automatic-speech-recognition"
    architectures = (
        "ForCTC",
        "WhisperForConditionalGeneration",
        "MoonshineForConditionalGeneration",
    )
    takes = "audio"
    lengths_are_ms = True
    timed_items = 8
    calibration_samples = 40
    metrics: ClassVar[Mapping[str, MetricInfo]] = {"wer": MetricInfo("WER", is_share=True)}
    rates: ClassVar[Mapping[str, str]] = {"RTF": "real_time_factor", "features ms": "preprocess_ms"}

    def auto_class(self, config: Any) -> str:
        return "AutoModelForSpeechSeq2Seq" if config.is_encoder_decoder else "AutoModelForCTC"

    def adjust_hub_model(self, model: Any, processor: Callable[[], Any]) -> None:
        """Only training reads it. Where a checkpoint lacks it, it would differ from run to run."""
        if (unused := getattr(model.base_model, "masked_spec_embed", None)) is not None:
            unused.data.zero_()

    def advice(self, resolved: "Resolved") -> str | None:
        config = getattr(resolved.built.model, "config", None)
        is_hub = resolved.case.target.source == "hf"
        if is_hub and architecture_of(config).endswith(self.architectures):
            return f"To race whole transcriptions, add --task {self.task}."
        return None

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.speech_recognition.planning import plan_speech

        return plan_speech(case, built, survey, folder)

    def part_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "PartPreprocessor":
        from modelrace.kinds.speech_recognition.preprocess import SpeechPreprocessor

        return SpeechPreprocessor(settings, folder)

    def describe_lengths(self, shortest: int, longest: int) -> str:
        return f"{shortest / 1e3:.3g} to {longest / 1e3:.3g} s of audio"

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.speech import open_speech

        return open_speech(data)

    def metric(self, plan: ScoringPlan) -> Metric:
        from modelrace.kinds.speech_recognition.metrics import WordErrorRate

        return WordErrorRate(plan.preprocessing)

    def predictor(self, plan: ShippingPlan) -> type[Any]:
        from modelrace.kinds.speech_recognition.predict import CtcModel

        return super().predictor(plan) if "search" in plan.preprocessing else CtcModel


KIND = SpeechRecognition
