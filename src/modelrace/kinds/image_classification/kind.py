"""Images in. Segmenters and backbones run as this kind too, since none of their own claims them."""

import contextlib
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from modelrace.errors import BadInput
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.kinds.supervised.base import Supervised
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import Behaviour

if TYPE_CHECKING:
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.preprocessor import Preprocessor
    from modelrace.kinds.resolve import Resolved
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode

_Plan = TypeVar("_Plan", ScoringPlan, ShippingPlan)


class ImageClassification(Supervised):
    task = training_task = "image-classification"
    hub_class = "AutoModelForImageClassification"
    architectures = ("ForImageClassification",)
    generality = 1
    rates: ClassVar[Mapping[str, str]] = {"classified/s": "throughput_per_s"}

    def claims(self, task: str | None, modality: str | None, built: "Built") -> bool:
        return modality == "image" or bool(modality is None and built and built.image_steps)

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.image_classification.preprocess import plan_images

        return plan_images(case, built, survey, folder) if modality else {}

    def preprocessor(
        self, settings: Mapping[str, Any], folder: Path, case: Case, code: "UserCode"
    ) -> "Preprocessor":
        from modelrace.kinds.image_classification import preprocess
        from modelrace.kinds.user_function import UserFunction

        if settings.get("function"):
            return UserFunction(settings, preprocess.IMAGES, code)
        if settings.get("image"):
            return preprocess.ImagePreprocessor(settings)
        if settings.get("image_processor"):
            return preprocess.HubProcessor(settings, folder, case)
        return super().preprocessor(settings, folder, case, code)

    def plan_scoring(
        self, resolved: "Resolved", survey: "Survey", behaviour: Behaviour
    ) -> ScoringPlan:
        plan = super().plan_scoring(resolved, survey, behaviour)
        return _at_own_sizes(plan, behaviour) if survey.has_masks else plan

    def plan_shipping(
        self, resolved: "Resolved", behaviour: Behaviour, folder: Path
    ) -> ShippingPlan:
        """Raced on noise, the model still knows its own preprocessing."""
        plan, steps = super().plan_shipping(resolved, behaviour, folder), resolved.built.image_steps
        if steps and not plan.preprocessing and [s.dtype for s in behaviour.inputs] == ["fp32"]:
            with contextlib.suppress(BadInput):
                fitted = steps.adapted(behaviour.inputs[0].shape, resolved.case.preprocess)
                return dataclasses.replace(
                    plan, preprocessing={"image": dataclasses.asdict(fitted)}
                )
        return _at_own_sizes(plan, behaviour) if plan.masks else plan

    def predictor(self, plan: ShippingPlan) -> type[Any]:
        from modelrace.kinds.image_classification.predict import Segmenter

        # Where a mask lies in its image is known only for our own steps.
        return (
            Segmenter if plan.masks and "image" in plan.preprocessing else super().predictor(plan)
        )


def _at_own_sizes(plan: _Plan, behaviour: Behaviour) -> _Plan:
    """A segmenter whose height and width are open takes each image as it is, one at a time."""
    axes = {axis.name: (axis.low, axis.high, axis.step) for axis in behaviour.axes}
    steps = plan.preprocessing.get("image")
    if not (steps and {"height", "width"} <= set(axes) and behaviour.batch_size == 1):
        return plan
    sides = {"sides": (axes["height"], axes["width"])}
    return dataclasses.replace(plan, preprocessing={**plan.preprocessing, "image": steps | sides})


KIND = ImageClassification
