"""Tokenised text in. Plain encoders run as this kind too, since none of their own claims them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.kinds.supervised.base import Supervised
from modelrace.spec.cases import Case

if TYPE_CHECKING:
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.preprocessor import Preprocessor
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode


class TextClassification(Supervised):
    task = training_task = "text-classification"
    hub_class = "AutoModelForSequenceClassification"
    architectures = ("ForSequenceClassification",)
    generality = 1
    takes_prefix = True
    rates: ClassVar[Mapping[str, str]] = {"classified/s": "throughput_per_s"}

    def adjust_hub_model(self, model: Any, processor: Callable[[], Any]) -> None:
        if model.config.pad_token_id is None:
            # A decoder reads its last real token, which it finds by this.
            model.config.pad_token_id = processor().pad_token_id

    def claims(self, task: str | None, modality: str | None, built: "Built") -> bool:
        return modality == "text"

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.text_classification.planning import plan_tokens

        prefix = {"prefix": case.text_prefix} if case.text_prefix else {}
        return plan_tokens(case, built, folder) | prefix

    def preprocessor(
        self, settings: Mapping[str, Any], folder: Path, case: Case, code: "UserCode"
    ) -> "Preprocessor":
        from modelrace.kinds.text_classification.preprocess import TEXTS, TextPreprocessor
        from modelrace.kinds.user_function import UserFunction

        if settings.get("function"):
            return UserFunction(settings, TEXTS, code)
        return TextPreprocessor(settings, folder, case)


KIND = TextClassification
