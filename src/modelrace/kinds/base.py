"""The interface of a task kind. The defaults suit a model with one graph, given arrays.

The coordinator reads a kind's declarations, and a contestant's memory includes what its kind
imports. So a kind.py imports torch, Pillow and the like only inside methods.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.errors import BadInput
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.kinds.session import Session
from modelrace.parity.tensors import Rules, compare
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call
from modelrace.spec.cases import Case, Data
from modelrace.spec.graphs import MAIN, Graph
from modelrace.spec.parity import Parity
from modelrace.spec.shipping import Definition, ShippedKind
from modelrace.spec.snapshot import CODE_FILE, TIMED, Behaviour, Snapshot
from modelrace.store.result_row import ResultRow

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.objective import Objective
    from modelrace.kinds.preprocessor import Preprocessor
    from modelrace.kinds.resolve import Observed, Resolved
    from modelrace.models.examples import Examples
    from modelrace.models.probes import Probe
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode


@dataclass(frozen=True)
class MetricInfo:
    heading: str
    is_accuracy: bool = False
    """Whether its value is the fraction that is right."""
    picks_class: bool = False
    """Whether it reads the main output as a score for each class."""
    is_share: bool = False
    """Whether it is shown as a percentage, though it is no accuracy."""


class Kind:
    task: ClassVar[str]
    """Its name for --task, and in results."""
    hub_class: ClassVar[str] = "AutoModel"
    """The transformers class that loads an hf: target for this task."""
    architectures: ClassVar[tuple[str, ...]] = ()
    """Endings of the architecture names on the Hub that mean this task. The longest match wins."""
    hub_only: ClassVar[bool] = False
    """Whether its --task is refused for any target but hf:."""
    generality: ClassVar[int] = 0
    """Of the kinds that claim a model, the least general gets it."""
    training_task: ClassVar[str | None] = None
    """The task that an hf: target is loaded for, to be trained on this kind's data."""
    metrics: ClassVar[Mapping[str, MetricInfo]] = {}
    """By their names for --metric. The first is the default."""
    rates: ClassVar[Mapping[str, str]] = {}
    """Result columns that its tables show, by heading."""
    takes_prefix: ClassVar[bool] = False
    """Whether --text-prefix applies."""
    splits_samples: ClassVar[bool] = False
    """Whether a sample may be several rows of input: `Preprocessor.rows_of` and `joined`."""
    compares_tensors: ClassVar[bool] = True
    """Whether `compare` goes value by value, and so heeds its `rules`."""
    calibration_samples: ClassVar[int] = 300
    own_settings: ClassVar[tuple[str, ...]] = ()
    """Which it takes of the case's new_tokens, chat, language, box_format and states."""
    lengths_are_ms: ClassVar[bool] = False
    """Whether `Snapshot.timed_lengths` are durations, which gives a real-time factor."""
    session: ClassVar[type[Session]] = Session
    """Runs the loaded graphs: the timed unit, and its verification."""

    def __init__(self, name: str) -> None:
        self.name = name

    # Which models are of this kind?

    def is_requested(self, case: Case) -> bool:
        """Whether the command's flags ask for this kind, whatever the model."""
        return case.task == self.task

    def check_request(self, case: Case) -> None:
        """Refuse flags that don't go with it."""
        if self.hub_only and case.target.source != "hf":
            raise BadInput(f"--task goes with hf: targets, not with {case.name}.")

    def task_for(self, case: Case) -> str:
        """The task of a model that has its architecture, where no --task is given."""
        return self.task

    def fits(self, case: Case, config: Any) -> bool:
        """Whether an hf: model is of this task, where its architecture's name doesn't say so."""
        return False

    def takes_over(self, case: Case, config: Any, code: "UserCode") -> bool:
        """Whether an hf: model and its data mean this task, where no --task is given."""
        return False

    def takes_over_own(self, case: Case, code: "UserCode") -> bool:
        """Likewise for any other target, of which only the data is known."""
        return False

    def reads(self, data: Data, code: "UserCode") -> bool:
        """Whether the data is in a layout of its own, which the usual readers may refuse."""
        return False

    def advice(self, resolved: "Resolved") -> str | None:
        """A line for a model that is raced as another kind, if this one would fit it better."""
        return None

    def auto_class(self, config: Any) -> str:
        return self.hub_class

    def check_config(self, case: Case, config: Any) -> None:
        """Refuse an hf: model before its weights are downloaded."""

    def adjust_hub_model(self, model: Any, processor: Callable[[], Any]) -> None:
        """Change a model as it comes from the Hub, before its snapshot is taken."""

    def claims(self, task: str | None, modality: str | None, built: "Built") -> bool:
        """`modality` is image, text or arrays, or None for a model that is given only shapes."""
        return task == self.task

    # Which graphs are exported?

    def complete(self, case: Case, built: "Built") -> "Built":
        """The model with any layers that the kind adds. `restore` must add the same."""
        return built

    def graphs(self, snapshot: Snapshot) -> list[Graph]:
        behaviour = snapshot.behaviour
        return [
            Graph(
                name=MAIN,
                build=functools.partial(self.restore, snapshot),
                call=behaviour.call,
                inputs=behaviour.inputs,
                probe=snapshot.inputs,
                axes=behaviour.axes,
                mutates_inputs=behaviour.mutates_inputs,
            )
        ]

    def session_for(self, snapshot: Snapshot) -> type[Session]:
        return self.session

    def eager_call(self, call: Call, preprocessing: Mapping[str, Any]) -> Call:
        """What gives the session's `answer` from the torch module, if `call` doesn't."""
        return call

    def restore(self, snapshot: Snapshot) -> Any:
        """The whole model, as a torch module."""
        from modelrace.kinds.loading import restore

        return restore(snapshot)

    # How does a raw item become inputs?

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        """JSON settings for `preprocessor`. A tokenizer or the like is saved in `folder`."""
        return {}

    def preprocessor(
        self, settings: Mapping[str, Any], folder: Path, case: Case, code: "UserCode"
    ) -> "Preprocessor":
        from modelrace.kinds.preprocessor import Preprocessor
        from modelrace.kinds.user_function import UserFunction

        if settings.get("function"):
            return UserFunction(settings, Preprocessor.items, code)
        return Preprocessor(settings)

    # What is eager run on, and do two answers agree?

    def examples(
        self,
        case: Case,
        built: "Built",
        code: "UserCode",
        survey: "Survey | None",
        preprocessor: "Preprocessor",
    ) -> "Examples | None":
        from modelrace.kinds.examples import find_examples

        return find_examples(case, built, code, survey, preprocessor)

    def observe(self, resolved: "Resolved", folder: Path) -> "Observed":
        """Run eager on the inputs that contestants will be checked on."""
        from modelrace.kinds.resolve import Observed
        from modelrace.models.probes import run_probes

        assert resolved.examples
        model, case = resolved.built.model, resolved.case
        probes, behaviour = run_probes(model, case, resolved.examples, resolved.edge_trial)
        return Observed(probes, behaviour, behaviour.call)

    def open_axes(
        self, resolved: "Resolved", observed: "Observed"
    ) -> tuple[list["Probe"], Behaviour]:
        """The probes and the behaviour, with the sizes that exports leave open."""
        from modelrace.models.axes import open_axes

        case, probes, behaviour = resolved.case, observed.probes, observed.behaviour
        if not (case.dynamic and resolved.examples):
            return probes, behaviour
        return open_axes(resolved.built.model, case, resolved.examples, probes, behaviour)

    def time_preprocessing(self, snapshot: Snapshot) -> float | None:
        """The ms that it takes to make one timed input from raw items, where that is shown."""
        return None

    def time_postprocessing(self, snapshot: Snapshot) -> float | None:
        """Likewise, from one call's outputs to answers."""
        return None

    def describe_lengths(self, shortest: int, longest: int) -> str:
        """Of `Snapshot.timed_lengths`."""
        return f"{shortest:,} to {longest:,} tokens"

    def compare(
        self,
        snapshot: Snapshot,
        expected: Arrays,
        outputs: Arrays,
        tolerance: float,
        where: str,
        rules: Rules,
    ) -> Parity:
        behaviour = snapshot.behaviour
        names = [spec.name for spec in behaviour.outputs]
        return compare(expected, outputs, tolerance, behaviour.output_scales, where, rules, names)

    # What are its data and its metrics?

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.readers import open_dataset

        return open_dataset(data, code)

    def paths_beside(self, data: Data, code: "UserCode") -> list[Path]:
        """What the data refers to, if it is of this kind. Other hosts need that too."""
        return []

    def plan_scoring(
        self, resolved: "Resolved", survey: "Survey", behaviour: Behaviour
    ) -> ScoringPlan:
        metric = resolved.case.metric or next(iter(self.metrics), None)
        return ScoringPlan(
            resolved.preprocessor.settings,
            metric if survey.labelled else None,
            survey.labelled,
            behaviour.main_output,
        )

    def metric(self, plan: ScoringPlan) -> Metric:
        """A new accumulator for the plan's metric, which is one of `metrics`."""
        raise NotImplementedError

    def objective(self, case: Case, survey: "Survey") -> "Objective | None":
        """How it is trained on this data, if not as a classifier."""
        return None

    # How do outputs become an answer?

    def plan_shipping(
        self, resolved: "Resolved", behaviour: Behaviour, folder: Path
    ) -> ShippingPlan:
        return ShippingPlan(
            resolved.preprocessor.settings, behaviour.main_output, states=behaviour.states
        )

    def predictor(self, plan: ShippingPlan) -> type[Any]:
        """The subclass of `kinds.predict.Model` whose source goes into predict.py."""
        from modelrace.kinds.predict import Model

        return Model

    def ship(self, snapshot: Snapshot, folder: Path, fixed_cache: bool) -> ShippedKind:
        """Add the files that preprocessing needs to a shipped folder."""
        from modelrace.usercode.importing import UserCode

        plan, case = ShippingPlan.read(snapshot.folder), snapshot.case
        code = UserCode(case, snapshot.folder / CODE_FILE)
        preprocessor = self.preprocessor(plan.preprocessing, snapshot.folder, case, code)
        return ShippedKind(
            Definition.of(self.predictor(plan)),
            preprocessor.items.name,
            preprocessor.ship(snapshot, folder),
            snapshot.inputs(TIMED),
            snapshot.expected(TIMED),
            {"main_output": plan.output, "labels": plan.labels, "threshold": plan.threshold}
            | ({"states": plan.states} if plan.states else {}),
        )

    def add_columns(self, row: ResultRow, snapshot: Snapshot) -> ResultRow:
        """The row with what only this kind knows of the model."""
        return row

    def eager_text(self, snapshot: Snapshot, tokens: list[int]) -> str | None:
        """For a kind that generates: the text of these tokens, if they are the ones eager made."""
        return None

    def decode_text(self, snapshot: Snapshot, tokens: list[int]) -> str:
        """The text of any other tokens. This runs in a child."""
        raise NotImplementedError


def plan_with_agreement(kind: Kind, resolved: "Resolved", survey: "Survey") -> ScoringPlan:
    """Without labels there is a metric all the same, which says when two answers agree."""
    from modelrace.datasets.survey import no_labels

    if resolved.case.metric and not survey.labelled:
        raise no_labels(survey.dataset)
    metric = resolved.case.metric or next(iter(kind.metrics))
    return ScoringPlan(resolved.preprocessor.settings, metric, survey.labelled, 0)
