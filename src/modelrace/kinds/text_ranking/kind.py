"""A cross-encoder: it reads a query and a passage together, and scores how well they fit."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.errors import BadInput
from modelrace.kinds.base import MetricInfo
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.text_encoders.base import (
    TextEncoder,
    data_of,
    has_architecture,
    usual_readers_refuse,
)
from modelrace.spec.cases import Case, Data

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.objective import Objective
    from modelrace.kinds.resolve import Resolved
    from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode

_CLASSIFIERS = ("ForSequenceClassification",)


class TextRanking(TextEncoder):
    task = "text-ranking"
    hub_class = "AutoModelForSequenceClassification"
    metrics: ClassVar[Mapping[str, MetricInfo]] = {
        "mrr": MetricInfo("MRR"),
        "ndcg": MetricInfo("nDCG@10"),
    }

    def takes_over(self, case: Case, config: Any, code: "UserCode") -> bool:
        """A classifier with one score, and queries that have several passages each."""
        if not has_architecture(config, _CLASSIFIERS):
            return False
        if case.metric in self.metrics:
            return True
        if config.num_labels != 1 or case.metric or not (data := data_of(case)):
            return False
        refused = usual_readers_refuse(data, code)
        try:
            if not self.reads(data, code):
                return False
            samples = [*self.open_dataset(data, code).samples()]
        except BadInput:
            return refused
        are_queries = all(sample.label for sample in samples) and not case.recipe
        return refused or (
            are_queries and 2 * sum(len(s.value) > 2 for s in samples) > len(samples)
        )

    def advice(self, resolved: "Resolved") -> str | None:
        built = resolved.built
        config = getattr(built.model, "config", None)
        is_text = built.main_input == "input_ids" and type(built.model).__name__.endswith(
            _CLASSIFIERS
        )
        if is_text and getattr(config, "num_labels", None) == 1:
            return f"If it is a reranker, add --task {self.task} to score and ship it as one."
        return None

    def adjust_hub_model(self, model: Any, processor: Callable[[], Any]) -> None:
        if model.config.pad_token_id is None:
            # A decoder reads its last real token, which it finds by this.
            model.config.pad_token_id = processor().pad_token_id

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.text_encoders.planning import plan_tokens

        model: Any = built.model
        if (count := model.config.num_labels) > 2:
            raise BadInput(f"{case.name} scores {count} classes, and a reranker has one or two.")
        return plan_tokens(case, built, folder) | {"pair": ["query", "passage"]}

    def row_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "RowPreprocessor":
        from modelrace.kinds.text_ranking.scoring import RankerPreprocessor

        return RankerPreprocessor(settings, folder)

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.texts.readers import open_for_ranking

        return open_for_ranking(data)

    def metric(self, plan: ScoringPlan) -> Metric:
        from modelrace.kinds.text_ranking.scoring import Reranking

        return Reranking(str(plan.metric))

    def objective(self, case: Case, survey: "Survey") -> "Objective":
        from modelrace.kinds.text_encoders.training import require_contrast
        from modelrace.kinds.text_ranking.training import Relevance

        require_contrast(survey)
        return Relevance(max(max(sample.label) for sample in survey.dataset.samples()))


KIND = TextRanking
