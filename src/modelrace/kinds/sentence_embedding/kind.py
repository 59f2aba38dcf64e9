"""A text in, and one vector out, with the model's own pooling inside the exported graph."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.errors import BadInput
from modelrace.kinds.base import MetricInfo
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.kinds.sentence_embedding.session import EmbedderSession
from modelrace.kinds.text_encoders.base import (
    TextEncoder,
    data_of,
    has_architecture,
    is_plain_encoder,
    usual_readers_refuse,
)
from modelrace.spec.cases import Case, Data
from modelrace.spec.snapshot import Behaviour, Snapshot
from modelrace.spec.targets import callable_in

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.objective import Objective
    from modelrace.kinds.resolve import Resolved
    from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode


class SentenceEmbedding(TextEncoder):
    task = "sentence-embedding"
    generality = 0
    takes_prefix = True
    session = EmbedderSession
    metrics: ClassVar[Mapping[str, MetricInfo]] = {
        "spearman": MetricInfo("Spearman"),
        "ndcg": MetricInfo("nDCG@10"),
        "mrr": MetricInfo("MRR"),
    }

    def reads(self, data: Data, code: "UserCode") -> bool:
        is_prose = data.source.lower().endswith(".txt")
        return self.first_sample(data, code) is not None if is_prose else super().reads(data, code)

    def takes_over(self, case: Case, config: Any, code: "UserCode") -> bool:
        """A plain encoder, in a command that can't have worked as feature extraction."""
        if not is_plain_encoder(config) or case.inputs or case.input_shapes:
            return False
        if case.metric in self.metrics or (case.text_prefix and not case.recipe):
            return True
        if not (data := data_of(case)) or callable_in(data.source):
            return False
        refused = usual_readers_refuse(data, code)
        try:
            first = self.first_sample(data, code)
        except BadInput:
            return refused and not case.recipe
        is_scored = first and first.label not in (None, -1) and not (case.metric or case.recipe)
        return bool(is_scored or (refused and self.reads(data, code)))

    def advice(self, resolved: "Resolved") -> str | None:
        built = resolved.built
        is_bare = getattr(built.model, "base_model", None) is built.model
        if is_bare and built.main_input == "input_ids":
            return (
                f"For one vector for each text, and its score on your data, add --task {self.task}."
            )
        return None

    def auto_class(self, config: Any) -> str:
        is_half = has_architecture(config, ("EncoderModel",))  # as sentence-t5 is
        return "AutoModelForTextEncoding" if is_half else self.hub_class

    def complete(self, case: Case, built: "Built") -> "Built":
        from modelrace.kinds.sentence_embedding.head import read_head
        from modelrace.kinds.sentence_embedding.model import Embedder
        from modelrace.models.sources.built import UNTRAINED_HEAD

        if built.main_input != "input_ids" or hasattr(built.model, "decoder"):
            raise BadInput(f"{case.name} is no encoder of text, as {self.task} needs.")
        model = Embedder(built.model, read_head(built.find_file, case.name))
        if not case.random_weights:
            model.load_layers(built.find_file, case.name)
        # All that a checkpoint may lack is the pooler, which isn't used.
        weights = "pretrained" if built.weights == UNTRAINED_HEAD else built.weights
        return dataclasses.replace(built, model=model, weights=weights)

    def restore(self, snapshot: Snapshot) -> Any:
        from modelrace.kinds.loading import restore
        from modelrace.kinds.sentence_embedding.model import Embedder

        head = ShippingPlan.read(snapshot.folder).preprocessing["head"]
        return restore(snapshot, lambda encoder: Embedder(encoder, head))

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.sentence_embedding.preprocess import plan_embedding

        if survey and modality != "text":
            raise BadInput(f"{survey.dataset.name} doesn't hold texts, as {self.task} needs.")
        return plan_embedding(case, built, folder)

    def row_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "RowPreprocessor":
        from modelrace.kinds.sentence_embedding.preprocess import EmbedderPreprocessor

        return EmbedderPreprocessor(settings, folder)

    def notes(self, resolved: "Resolved") -> list[str]:
        settings = resolved.preprocessor.settings
        head, prompts = settings["head"], settings["prompts"]
        steps = [f"{' and '.join(head['pooling'])} pooling", *(s["kind"] for s in head["layers"])]
        said = f"{', '.join(steps)}, from its sentence-transformers files"
        plain = "It has no sentence-transformers files, so it gets mean pooling"
        used = [name for name in ("default", "query", "document") if prompts[name]]
        prefixes = [f"{name} prompt {prompts[name]!r}" for name in used]
        if resolved.case.text_prefix:
            prefixes = [f"{resolved.case.text_prefix!r} goes before each text"]
        return [said if head["stated"] else plain, *prefixes, *super().notes(resolved)]

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.texts.readers import open_for_embedding

        is_function = callable_in(data.source)
        return super().open_dataset(data, code) if is_function else open_for_embedding(data)

    def plan_scoring(
        self, resolved: "Resolved", survey: "Survey", behaviour: Behaviour
    ) -> ScoringPlan:
        plan, first = (
            super().plan_scoring(resolved, survey, behaviour),
            next(survey.dataset.samples()),
        )
        has_queries = isinstance(first.label, list | dict)
        if survey.labelled and not has_queries and plan.metric in self.metrics:
            _require_scored_pairs(survey)
        if not first.counts and plan.metric not in self.metrics:
            raise BadInput("A metric of your own can't search a corpus. Give ndcg or mrr.")
        metric = "ndcg" if has_queries and not resolved.case.metric else plan.metric
        return dataclasses.replace(plan, metric=metric, features=True)

    def metric(self, plan: ScoringPlan) -> Metric:
        from modelrace.kinds.sentence_embedding.metrics import Retrieval, Spearman

        if plan.metric == "spearman":
            return Spearman()
        return Retrieval(str(plan.metric), plan.preprocessing["head"]["similarity"])

    def objective(self, case: Case, survey: "Survey") -> "Objective":
        from modelrace.kinds.sentence_embedding.training import OrderedCosines
        from modelrace.kinds.text_encoders.training import require_contrast

        require_contrast(survey)
        return OrderedCosines()


def _require_scored_pairs(survey: "Survey") -> None:
    first, name = next(survey.dataset.samples()), survey.dataset.name
    if isinstance(first.value, str) or len(first.value) != 2 or survey.not_a_number:
        raise BadInput(f"An embedder is scored on two texts and a number, unlike those of {name}.")
    if all(sample.label == first.label for sample in survey.dataset.samples()):
        raise BadInput(
            f"Every pair of {name} has the same score, so nothing can correlate with it."
        )


KIND = SentenceEmbedding
