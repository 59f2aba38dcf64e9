"""A question and a context in, and the span that answers it out. Long contexts get windows."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.errors import BadInput
from modelrace.kinds.base import MetricInfo
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.text_encoders.base import TextEncoder
from modelrace.spec.cases import Case, Data

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.objective import Objective
    from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode

# As SQuAD's models are trained and scored.
_WINDOW, _OVERLAP, _LONGEST_ANSWER = 384, 128, 30
_SHORTEST_WINDOW = 16
_MOST_SPECIAL_TOKENS = 4


class QuestionAnswering(TextEncoder):
    task = "question-answering"
    hub_class = "AutoModelForQuestionAnswering"
    architectures = ("ForQuestionAnswering",)
    metrics: ClassVar[Mapping[str, MetricInfo]] = {
        "squad-f1": MetricInfo("F1"),
        "exact-match": MetricInfo("exact match", is_accuracy=True),
    }

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.datasets.texts.readers import open_questions
        from modelrace.kinds.text_encoders.planning import plan_tokens

        settings = plan_tokens(case, built, folder, _WINDOW)
        if (window := settings["length"][1]) < _SHORTEST_WINDOW:
            raise BadInput(f"A question and its context need {_SHORTEST_WINDOW} tokens or more.")
        overlap = min(_OVERLAP, window // 3)
        # The whole file decides, whatever --max-samples is.
        dataset = open_questions(case.data) if case.data else None
        return settings | {
            "pair": ["question", "context"],
            "overlap": overlap,
            "longest_question": window - overlap - window // 8 - _MOST_SPECIAL_TOKENS,
            "longest_answer": _LONGEST_ANSWER,
            "may_abstain": built.learnt.get("may_abstain") or _has_unanswerable(dataset),
        }

    def row_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "RowPreprocessor":
        from modelrace.kinds.question_answering.scoring import AnswerPreprocessor

        return AnswerPreprocessor(settings, folder)

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.texts.readers import open_questions

        return open_questions(data)

    def metric(self, plan: ScoringPlan) -> Metric:
        from modelrace.kinds.question_answering.scoring import Squad

        return Squad(str(plan.metric))

    def objective(self, case: Case, survey: "Survey") -> "Objective":
        from modelrace.kinds.question_answering.training import AnswerSpans

        return AnswerSpans(_has_unanswerable(survey.dataset))


def _has_unanswerable(dataset: "Dataset | None") -> bool:
    samples = dataset.samples() if dataset else ()
    return any(sample.label and not sample.label["answers"] for sample in samples)


KIND = QuestionAnswering
