"""The base of the kinds whose main output is a score for each class, a mask or a quantity."""

import dataclasses
from collections.abc import Mapping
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
    }

    def plan_scoring(
        self, resolved: "Resolved", survey: "Survey", behaviour: Behaviour
    ) -> ScoringPlan:
        from modelrace.kinds.supervised.labels import plan_scoring

        settings, names = resolved.preprocessor.settings, resolved.built.class_names()
        return plan_scoring(resolved.case, survey, settings, behaviour, names)

    def metric(self, name: str, output: int) -> Metric:
        from modelrace.kinds.supervised.metrics import METRICS

        return METRICS[name](output)

    def plan_shipping(
        self, resolved: "Resolved", behaviour: Behaviour, folder: Path
    ) -> ShippingPlan:
        from modelrace.kinds.supervised.labels import class_names

        plan = super().plan_shipping(resolved, behaviour, folder)
        shape = behaviour.outputs[plan.output].shape
        names = class_names(resolved, folder, shape[1]) if len(shape) == 2 else []
        return dataclasses.replace(plan, labels=names) if names and len(names) == shape[1] else plan

    def predictor(self) -> type[Any]:
        from modelrace.kinds.supervised.predict import Classifier

        return Classifier
