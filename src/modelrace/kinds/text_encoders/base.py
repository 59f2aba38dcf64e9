"""The base of the kinds that read texts at their own lengths."""

import contextlib
import dataclasses
import functools
import itertools
import json
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

from modelrace.errors import BadInput, OtherLayout
from modelrace.kinds.base import Kind, plan_with_agreement
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.kinds.registry import architecture_of
from modelrace.kinds.text_encoders.session import TextSession
from modelrace.runner.timing import time_calls
from modelrace.spec.cases import Case, Data
from modelrace.spec.snapshot import Behaviour, Snapshot

if TYPE_CHECKING:
    from modelrace.datasets.samples import Sample
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.preprocessor import Preprocessor
    from modelrace.kinds.resolve import Observed, Resolved
    from modelrace.kinds.text_encoders.lengths import TextExamples
    from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
    from modelrace.models.examples import Examples
    from modelrace.models.probes import Probe
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode

_TIMED_TEXTS = "timed-texts.json"
_PLAIN = ("Model", "ForMaskedLM", "ForPreTraining")


def is_plain_encoder(config: Any) -> bool:
    """A model of text, with no head for any task."""
    is_bare = has_architecture(config, _PLAIN) and not has_architecture(config, ("LMHeadModel",))
    return hasattr(config, "vocab_size") and is_bare


def has_architecture(config: Any, endings: tuple[str, ...]) -> bool:
    return architecture_of(config).endswith(endings)


def data_of(case: Case) -> Data | None:
    return case.recipe.data if case.recipe else case.data


def usual_readers_refuse(data: Data, code: "UserCode") -> bool:
    """A command with such data can never have worked as another task."""
    from modelrace.datasets.readers import open_dataset
    from modelrace.datasets.tables import FIRST_ROWS

    try:
        list(itertools.islice(open_dataset(data, code).samples(), FIRST_ROWS))
    except BadInput:
        return True
    return False


class TextEncoder(Kind):
    hub_only = splits_samples = True
    generality = -1
    rates: ClassVar[Mapping[str, str]] = {
        "texts/s": "throughput_per_s",
        "tokenise ms": "preprocess_ms",
    }
    session = TextSession

    def row_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "RowPreprocessor":
        raise NotImplementedError

    def first_sample(self, data: Data, code: "UserCode") -> "Sample | None":
        """None for data of another task. A fault in data of its own raises BadInput."""
        try:
            return next(self.open_dataset(data, code).samples(), None)
        except OtherLayout:
            return None

    def reads(self, data: Data, code: "UserCode") -> bool:
        first = self.first_sample(data, code)
        return first is not None and (first.label is not None or not isinstance(first.value, str))

    def takes_over(self, case: Case, config: Any, code: "UserCode") -> bool:
        """Its own architectures, and a plain encoder that is given its data, to be trained on."""
        if has_architecture(config, self.architectures):
            return True
        data = data_of(case)
        if not (data and is_plain_encoder(config) and usual_readers_refuse(data, code)):
            return False
        with contextlib.suppress(BadInput):
            first = self.first_sample(data, code)
            return first is not None and first.label is not None
        return False

    def advice(self, resolved: "Resolved") -> str | None:
        config = getattr(resolved.built.model, "config", None)
        if resolved.case.target.source == "hf" and has_architecture(config, self.architectures):
            return f"Its weights are for {self.task}. To race it as that, leave out --task."
        return None

    def check_request(self, case: Case) -> None:
        super().check_request(case)
        others = {
            "--inputs": case.inputs,
            "--input-shape": case.input_shapes,
            **{f"--dynamic {a.name}": a.name not in ("batch", "sequence") for a in case.dynamic},
            **{f"preprocess.{key}": key != "tokenizer" for key in case.preprocess},
        }
        if flag := next((flag for flag, value in others.items() if value), None):
            raise BadInput(
                f"{flag} doesn't go with {self.task}, which takes texts. Give --data, or "
                "--batch-size and --sequence-length."
            )

    def preprocessor(
        self, settings: Mapping[str, Any], folder: Path, case: Case, code: "UserCode"
    ) -> "Preprocessor":
        return self.row_preprocessor(settings, folder)

    def examples(
        self,
        case: Case,
        built: "Built",
        code: "UserCode",
        survey: "Survey | None",
        preprocessor: "Preprocessor",
    ) -> "Examples":
        from modelrace.kinds.text_encoders.lengths import Lengths

        return Lengths(case, built, cast("RowPreprocessor", preprocessor), survey).examples()

    def observe(self, resolved: "Resolved", folder: Path) -> "Observed":
        observed = super().observe(resolved, folder)
        preprocessor = cast("RowPreprocessor", resolved.preprocessor)
        batches = cast("TextExamples", resolved.examples).lengths.timed()
        if batches:
            (folder / _TIMED_TEXTS).write_text(json.dumps([[p.item for p in b] for b in batches]))
        made = (preprocessor.arguments([part.row for part in batch]).arrays() for batch in batches)
        timed = [[arrays[place] for place in observed.call.places] for arrays in made]
        note = "; ".join(self.notes(resolved))
        return dataclasses.replace(observed, timed=timed, note=note or None)

    def notes(self, resolved: "Resolved") -> list[str]:
        from modelrace.kinds.text_encoders.planning import LONGEST_UNASKED

        settings = resolved.preprocessor.settings
        if settings["length"][1] == LONGEST_UNASKED < settings["own_limit"]:
            return [f"exported for up to {LONGEST_UNASKED} tokens; --sequence-length allows more"]
        return []

    def open_axes(
        self, resolved: "Resolved", observed: "Observed"
    ) -> tuple[list["Probe"], Behaviour]:
        lengths = cast("TextExamples", resolved.examples).lengths
        return lengths.open_axes(observed.probes, observed.behaviour)

    def time_preprocessing(self, snapshot: Snapshot) -> float | None:
        if not snapshot.timed_lengths:
            return None
        settings = ShippingPlan.read(snapshot.folder).preprocessing
        tokens = self.row_preprocessor(settings, snapshot.folder).tokens

        def prepare(items: list[Any]) -> None:
            tokens.padded([rows[0] for rows in tokens.rows(items)])

        batches = json.loads((snapshot.folder / _TIMED_TEXTS).read_text())
        batches = [[tuple(i) if tokens.takes_pairs else i for i in items] for items in batches]
        prepare(batches[0])
        return statistics.median(time_calls(functools.partial(prepare, b))[0] for b in batches)

    def plan_scoring(
        self, resolved: "Resolved", survey: "Survey", behaviour: Behaviour
    ) -> ScoringPlan:
        return plan_with_agreement(self, resolved, survey)

    def predictor(self, plan: ShippingPlan) -> type[Any]:
        from modelrace.kinds.text_encoders.predict import TextModel

        return TextModel
