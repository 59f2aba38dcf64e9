"""The kind of last resort. Its inputs are arrays, or a table's columns of numbers."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelrace.kinds.plans import ShippingPlan
from modelrace.kinds.supervised.base import Supervised
from modelrace.spec.cases import Case

if TYPE_CHECKING:
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.preprocessor import Preprocessor
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode


class Tensors(Supervised):
    task = "feature-extraction"
    architectures = ("Model", "ForMaskedLM", "ForPreTraining")
    generality = 2
    own_settings = ("states",)
    training_task = "text-classification"

    def claims(self, task: str | None, modality: str | None, built: "Built") -> bool:
        return True

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.tensors.columns import plan_columns

        if survey and survey.dataset.number_columns:
            return plan_columns(case, built, survey.dataset)
        return {}

    def preprocessor(
        self, settings: Mapping[str, Any], folder: Path, case: Case, code: "UserCode"
    ) -> "Preprocessor":
        from modelrace.kinds.tensors.columns import Columns

        if "columns" in settings:
            return Columns(settings)
        return super().preprocessor(settings, folder, case, code)

    def predictor(self, plan: ShippingPlan) -> type[Any]:
        from modelrace.kinds.tensors.predict import StreamingModel, TableModel

        if plan.states:
            return StreamingModel
        return TableModel if "columns" in plan.preprocessing else super().predictor(plan)


KIND = Tensors
