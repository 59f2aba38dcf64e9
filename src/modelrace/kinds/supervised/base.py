"""The base of the kinds whose main output is a score for each class, a mask or a quantity."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.kinds.base import Kind, MetricInfo
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.spec.snapshot import Behaviour

if TYPE_CHECKING:
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.resolve import Resolved


class Supervised(Kind):
    hub_only = True
    metrics: ClassVar[Mapping[str, MetricInfo]] = {
        "top1": MetricInfo("top-1", is_accuracy=True, picks_class=True),
        "mae": MetricInfo("MAE"),
        "miou": MetricInfo("mIoU", is_accuracy=True, picks_class=True),
        "f1": MetricInfo("F1", picks_class=True),
        "macro-f1": MetricInfo("macro-F1", picks_class=True),
        "roc-auc": MetricInfo("ROC AUC", picks_class=True),
        "rmse": MetricInfo("RMSE"),
    }

    def plan_scoring(
        self, resolved: "Resolved", survey: "Survey", behaviour: Behaviour
    ) -> ScoringPlan:
        from modelrace.kinds.supervised.planning import plan_scoring

        return plan_scoring(resolved, survey, behaviour)

    def metric(self, plan: ScoringPlan) -> Metric:
        from modelrace.kinds.supervised import metrics, sklearn_metrics

        makers: dict[str | None, Callable[..., Metric]] = {
            "top1": metrics.Top1,
            "mae": metrics.MeanAbsoluteError,
            "miou": metrics.MeanIoU,
            "f1": sklearn_metrics.F1,
            "macro-f1": sklearn_metrics.MacroF1,
            "roc-auc": sklearn_metrics.RocAuc,
            "rmse": sklearn_metrics.RootMeanSquaredError,
        }
        if self.metrics[plan.metric or ""].picks_class:
            return makers[plan.metric](plan.output, plan.threshold)
        return makers[plan.metric](plan.output)

    def plan_shipping(
        self, resolved: "Resolved", behaviour: Behaviour, folder: Path
    ) -> ShippingPlan:
        from modelrace.kinds.supervised.labels import class_names

        plan = super().plan_shipping(resolved, behaviour, folder)
        shape = behaviour.outputs[plan.output].shape
        threshold = ScoringPlan.read(folder).threshold if resolved.survey else None
        count = 2 if threshold is not None else shape[1] if len(shape) == 2 else 0
        names = class_names(resolved, folder, count) if count else []
        labels = names if names and len(names) == count else None
        has_masks = bool(resolved.survey and resolved.survey.has_masks and len(shape) == 4)
        return dataclasses.replace(plan, labels=labels, threshold=threshold, masks=has_masks)

    def predictor(self, plan: ShippingPlan) -> type[Any]:
        from modelrace.kinds.supervised.predict import Classifier

        return Classifier
