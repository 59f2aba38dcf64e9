"""Everything that a training run starts from: the model, its classes and its data."""

import contextlib
import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modelrace.datasets.labels import class_numbers, read_classes, require_distinct, whole_numbers
from modelrace.datasets.naming import VALIDATION_SPLITS
from modelrace.datasets.readers import open_dataset
from modelrace.datasets.spool import Spool
from modelrace.datasets.survey import MAX_CLASSES, Survey, take_survey
from modelrace.digests import file_digest, key_of
from modelrace.errors import BadInput
from modelrace.kinds import registry as kinds
from modelrace.kinds.loading import check_target, load_model
from modelrace.kinds.resolve import choose_preprocessing
from modelrace.models.adapter import as_tensors, named_outputs
from modelrace.models.arguments import arrange
from modelrace.models.fingerprint import settings_digest
from modelrace.models.sources import factory
from modelrace.models.sources.built import Built
from modelrace.models.weights import save_weights
from modelrace.redaction import restored_arguments
from modelrace.spec.cases import SORTED, Case, Data, Recipe
from modelrace.spec.snapshot import WEIGHTS_FILE, main_output
from modelrace.spec.targets import PROGRAM
from modelrace.training.batches import Batches
from modelrace.usercode.importing import UserCode, blame


@dataclass(frozen=True)
class _Classes:
    count: int
    names: list[str] | None


class Setup:
    def __init__(self, case: Case, recipe: Recipe, scratch: Path) -> None:
        self._recipe, self._scratch = recipe, scratch
        self._packages = case.packages.name if case.packages else None
        self._code = code = UserCode(case)
        if case.target.source == PROGRAM:
            raise BadInput(f"{case.name} is exported, and can't be trained. Give its source.")
        check_target(case, code)
        train = _labelled(recipe.data, code)
        scored = _labelled(recipe.eval_data, code) if recipe.eval_data else None
        scored = scored or _validation_split(recipe.data, train, code)
        self._surveys = [train, *([scored] if scored else [])]
        classes = _classes_of(case, train)
        head = factory.head_argument(case)
        if head and not case.weights:
            case = dataclasses.replace(case, args={head: classes.count, **case.args})
        if case.target.source == "hf" and not case.task and not case.weights:
            task = kinds.select_kind(None, train.modality, None).training_task
            case = dataclasses.replace(case, task=task)
        case, built = load_model(case, code, recipe.seed)
        self.model, self.on_images = built.model, train.modality == "image"
        _, self._preprocessor = choose_preprocessing(case, built, code, train, scratch)
        plan = self._preprocessor.settings
        function = Path(plan["function"]).name if "function" in plan else None
        count = self._try_model(case, train)
        names = _names_to_use(case, built, train, classes, count)
        self._numbers = [
            class_numbers(s.labels, s.dataset.class_names, None, [[n] for n in names], count)[0]
            for s in self._surveys
        ]
        self.settings: dict[str, Any] = {
            "model": case.target.short_name,
            "args": restored_arguments(case.args),
            "task": case.task,
            "random_weights": case.random_weights,
            "classes": names,
            "image": plan.get("image"),
            "columns": plan.get("columns"),
            "function": function,
            "tokenizer": case.preprocess.get("tokenizer"),
            "tokens": self._preprocessor.sequence_length,
            "trained_on": train.digest,
        }
        """What --weights needs to know, to use the result."""
        self._plan = {**plan, "function": function}

    def made_from(self) -> dict[str, Any]:
        """All that shapes the trained weights. Paths and loader workers don't."""
        save_weights(self.model, self._scratch)
        recipe = dataclasses.asdict(self._recipe)
        saved = (path for path in self._scratch.rglob("*") if path.is_file())
        made_from = {
            "recipe": {
                k: v for k, v in recipe.items() if k not in ("data", "eval_data", "workers")
            },
            "data": [survey.digest for survey in self._surveys],
            "preprocessing": key_of([self._plan, self._numbers]),
            "model": key_of([self.settings, settings_digest(self.model, self._code, [])]),
            "code": self._code.digest(),
            "start": key_of(sorted(map(file_digest, saved))),
            "trainer": key_of(sorted(map(file_digest, Path(__file__).parent.glob("*.py")))),
            "packages": self._packages,
            "torch": str(torch.__version__),
        }
        (self._scratch / WEIGHTS_FILE).unlink()
        return made_from

    def batches(self) -> list[Batches]:
        """The training data, then the evaluation data if there is any."""
        batches = []
        for index, (survey, numbers) in enumerate(zip(self._surveys, self._numbers, strict=True)):
            chosen: range | set[int] = range(survey.count)
            limit = self._recipe.limit
            if index == 0 and limit and limit < survey.count:
                # Not the first ones, since data is often sorted by class.
                generator = np.random.default_rng(self._recipe.seed)
                chosen = set(generator.choice(survey.count, limit, replace=False).tolist())
            spool = Spool(survey.dataset, self._scratch / f"samples-{index}", chosen)
            batches.append(Batches(spool, self._preprocessor, self.call, numbers))
        return batches

    def _try_model(self, case: Case, train: Survey) -> int:
        """Run one batch, and give the number of classes that the model scores."""
        _, arguments = next(self._preprocessor.batches(train.dataset.samples(), 2))
        self.call = arrange(self.model, arguments)
        inputs = [arguments.arrays()[place] for place in self.call.places]
        try:
            with torch.no_grad():
                scores = logits_of(self.call.run(self.model, as_tensors(inputs)))
        except Exception as error:
            shapes = " and ".join("x".join(map(str, array.shape)) for array in inputs)
            cause = blame(error, case.target.file)
            raise BadInput(f"{case.name} fails on a batch of shape {shapes}: {cause}.") from error
        if scores.ndim != 2 or scores.shape[1] < 2 or not scores.is_floating_point():
            raise BadInput(
                f"Only a classifier can be trained, and {case.name} doesn't give a score for each "
                f"class: for two samples, its output is {'x'.join(map(str, scores.shape))}."
            )
        if not any(parameter.requires_grad for parameter in self.model.parameters()):
            raise BadInput(f"{case.name} has no parameter that can be trained.")
        return scores.shape[1]


def logits_of(result: object) -> torch.Tensor:
    names, tensors = zip(*named_outputs(result), strict=True)
    logits: torch.Tensor = tensors[main_output(list(names))]
    return logits


def _labelled(data: Data, code: UserCode) -> Survey:
    survey = take_survey(open_dataset(data, code))
    if not survey.labelled:
        raise BadInput(f"{survey.dataset.name} has no labels, which training needs.")
    if survey.not_a_class:
        raise BadInput(f"The label of {survey.not_a_class} is not a class, as training needs.")
    return survey


def _validation_split(data: Data, train: Survey, code: UserCode) -> Survey | None:
    """The one beside the train split, if it can be scored. A test split is kept for the end."""
    with contextlib.suppress(BadInput):
        scored = dataclasses.replace(data, training=False)
        names = (open_dataset(scored, code).name, train.dataset.name)
        own, shared = (set(re.split("[^a-z]+", name.lower())) for name in names)
        if (own - shared) & set(VALIDATION_SPLITS):
            survey = _labelled(scored, code)
            return survey if survey.labels.keys() <= train.labels.keys() else None
    return None


def _classes_of(case: Case, train: Survey) -> _Classes:
    numbers = whole_numbers(train.labels)
    if case.classes and case.classes != SORTED:
        names = read_classes(case.classes)
    elif numbers is not None and train.dataset.class_names:
        names = list(train.dataset.class_names)
        names = sorted(names) if case.classes else names
    elif numbers is None or case.classes == SORTED:
        if not case.classes:
            require_distinct(train.labels)
        names = sorted(train.labels)
    else:
        highest = max(numbers, key=numbers.__getitem__)
        if numbers[highest] >= MAX_CLASSES:
            raise BadInput(
                f"{train.labels[highest]} has the label {highest}. Add --classes sorted."
            )
        return _Classes(max(2, numbers[highest] + 1), None)
    if len(names) < 2:
        raise BadInput(f"{train.dataset.name} has one class only, {names[0]}.")
    return _Classes(len(names), names)


def _names_to_use(case: Case, built: Built, train: Survey, own: _Classes, count: int) -> list[str]:
    """The model's names where the data uses them, so that a trained head keeps its meaning."""
    model_names = [aliases[0] for aliases in built.class_names()]
    if not case.classes and len(model_names) == count:
        if own.names is None:
            return model_names if case.weights else []
        if {name.casefold() for name in own.names} <= {name.casefold() for name in model_names}:
            return model_names
    if own.names is not None and own.count != count:
        raise BadInput(
            f"{train.dataset.name} has {own.count:,} classes, and {case.name} scores {count:,}. "
            "Set its number of classes with --arg, or list them all with --classes."
        )
    return own.names or []
