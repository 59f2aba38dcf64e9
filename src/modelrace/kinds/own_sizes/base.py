"""The base of the kinds whose one input is an image, a recording or a text at its own size."""

import functools
import itertools
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.errors import BadInput, OtherLayout
from modelrace.kinds.base import Kind, plan_with_agreement
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.kinds.registry import for_hub_model
from modelrace.runner.timing import time_calls
from modelrace.spec.cases import Case, Data
from modelrace.spec.snapshot import Behaviour, Snapshot

if TYPE_CHECKING:
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.own_sizes.choosing import Chosen
    from modelrace.kinds.own_sizes.preprocess import PartPreprocessor
    from modelrace.kinds.preprocessor import Preprocessor
    from modelrace.kinds.resolve import Observed, Resolved
    from modelrace.models.probes import Probe
    from modelrace.usercode.importing import UserCode


class OwnSizes(Kind):
    splits_samples = True
    generality = -1
    timed_items: ClassVar[int]
    """Each process runs every one of them to warm up, so a slow kind has few."""
    takes: ClassVar[str]
    """Its items, in words."""

    def part_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "PartPreprocessor":
        raise NotImplementedError

    def run_eager(self, resolved: "Resolved", chosen: "Chosen") -> "Observed":
        raise NotImplementedError

    def refused_flags(self, case: Case) -> dict[str, object]:
        return {
            "--input-shape": case.input_shapes,
            "--classes": case.classes,
            **{f"--dynamic {each.name}": each.name != "sequence" for each in case.dynamic},
            **{f"preprocess.{key}": True for key in case.preprocess},
        }

    def check_request(self, case: Case) -> None:
        super().check_request(case)
        if case.recipe:
            raise BadInput(f"modelrace doesn't train for {self.task}. Give trained --weights.")
        others: dict[str, object] = {
            "--inputs": case.inputs,
            "A prompt": case.prompt or case.prompt_length,
        }
        others |= self.refused_flags(case)
        if flag := next((flag for flag, value in others.items() if value), None):
            raise BadInput(
                f"{flag} doesn't go with {self.task}. It takes {self.takes} from --data."
            )

    def takes_over(self, case: Case, config: Any, code: "UserCode") -> bool:
        return for_hub_model(case, config) is self

    def reads(self, data: Data, code: "UserCode") -> bool:
        try:
            return next(self.open_dataset(data, code).samples(), None) is not None
        except OtherLayout:
            return False

    def paths_beside(self, data: Data, code: "UserCode") -> list[Path]:
        try:
            dataset = self.open_dataset(data, code)
            sources = (getattr(sample.value, "source", None) for sample in dataset.samples())
            files = itertools.takewhile(lambda source: isinstance(source, Path), sources)
            return [*dataset.beside, *filter(None, files)]
        except BadInput:  # if it is of this kind after all, prepare says why
            return []

    def preprocessor(
        self, settings: Mapping[str, Any], folder: Path, case: Case, code: "UserCode"
    ) -> "Preprocessor":
        return self.part_preprocessor(settings, folder)

    def examples(self, *_: Any, **__: Any) -> None:
        return None

    def observe(self, resolved: "Resolved", folder: Path) -> "Observed":
        from modelrace.kinds.own_sizes.choosing import choose_inputs

        return self.run_eager(resolved, choose_inputs(resolved, self.timed_items, folder))

    def open_axes(
        self, resolved: "Resolved", observed: "Observed"
    ) -> tuple[list["Probe"], Behaviour]:
        return observed.probes, observed.behaviour

    def saved_preprocessor(self, snapshot: Snapshot) -> "PartPreprocessor":
        settings = ShippingPlan.read(snapshot.folder).preprocessing
        return self.part_preprocessor(settings, snapshot.folder)

    def time_preprocessing(self, snapshot: Snapshot) -> float | None:
        """From the file's bytes, so with its decoding."""
        from modelrace.datasets.saved_samples import read_samples

        rows_of, times_ms = self.saved_preprocessor(snapshot).rows_of, []
        for sample in read_samples(snapshot.folder):
            rows = len(rows_of(sample))
            times_ms.append(min(time_calls(functools.partial(rows_of, sample), 2)) / rows)
        return statistics.median(times_ms) * snapshot.behaviour.batch_size

    def plan_scoring(
        self, resolved: "Resolved", survey: "Survey", behaviour: Behaviour
    ) -> ScoringPlan:
        return plan_with_agreement(self, resolved, survey)
