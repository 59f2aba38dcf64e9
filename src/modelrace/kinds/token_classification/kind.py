"""A tagger: a tag for each word, gathered into entities with their places in the text."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.kinds.base import MetricInfo
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.kinds.text_encoders.base import TextEncoder
from modelrace.spec.cases import Case, Data
from modelrace.spec.snapshot import Behaviour

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.objective import Objective
    from modelrace.kinds.resolve import Resolved
    from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode

_OVERLAP = 128


class TokenClassification(TextEncoder):
    task = "token-classification"
    hub_class = "AutoModelForTokenClassification"
    architectures = ("ForTokenClassification",)
    metrics: ClassVar[Mapping[str, MetricInfo]] = {"entity-f1": MetricInfo("entity F1")}

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.text_encoders.planning import plan_tokens
        from modelrace.kinds.token_classification.scoring import model_tags

        settings = plan_tokens(case, built, folder)
        overlap = min(_OVERLAP, settings["length"][1] // 4)
        return settings | {"overlap": overlap, "tags": model_tags(case, built, survey)}

    def row_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "RowPreprocessor":
        from modelrace.kinds.token_classification.scoring import TaggerPreprocessor

        return TaggerPreprocessor(settings, folder)

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.texts.readers import open_tagged

        return open_tagged(data)

    def plan_scoring(
        self, resolved: "Resolved", survey: "Survey", behaviour: Behaviour
    ) -> ScoringPlan:
        from modelrace.kinds.token_classification.scoring import match_tags

        plan = super().plan_scoring(resolved, survey, behaviour)
        if not plan.labelled:
            return plan
        how = match_tags(plan.preprocessing["tags"], survey, resolved.case.name)
        return dataclasses.replace(plan, labels_matched=how)

    def metric(self, plan: ScoringPlan) -> Metric:
        from modelrace.kinds.token_classification.scoring import EntityF1

        return EntityF1(plan.preprocessing["tags"])

    def objective(self, case: Case, survey: "Survey") -> "Objective":
        from modelrace.kinds.token_classification.training import WordTags

        return WordTags(case, survey)

    def plan_shipping(
        self, resolved: "Resolved", behaviour: Behaviour, folder: Path
    ) -> ShippingPlan:
        plan = super().plan_shipping(resolved, behaviour, folder)
        return dataclasses.replace(plan, labels=plan.preprocessing["tags"])


KIND = TokenClassification
