"""Everything that a training run starts from: the model, its objective and its data."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modelrace.datasets.naming import VALIDATION_SPLITS
from modelrace.datasets.spool import Spool
from modelrace.datasets.survey import Survey, take_survey
from modelrace.digests import file_digest, key_of
from modelrace.errors import BadInput
from modelrace.kinds import registry as kinds
from modelrace.kinds.base import Kind
from modelrace.kinds.loading import load_model, with_task
from modelrace.kinds.objective import Objective
from modelrace.kinds.resolve import choose_preprocessing
from modelrace.models.adapter import as_tensors
from modelrace.models.arguments import arrange
from modelrace.models.fingerprint import settings_digest
from modelrace.models.sources.built import UNTRAINED_HEAD, Built
from modelrace.models.weights import save_weights
from modelrace.redaction import restored_arguments
from modelrace.spec.cases import Case, Data, Recipe
from modelrace.spec.snapshot import WEIGHTS_FILE
from modelrace.spec.targets import PROGRAM
from modelrace.training.batches import Batches
from modelrace.training.classifier import as_classifier, match_classes
from modelrace.usercode.importing import UserCode, blame


class Setup:
    def __init__(self, case: Case, recipe: Recipe, scratch: Path) -> None:
        self._recipe, self._scratch = recipe, scratch
        self._packages = case.packages.name if case.packages else None
        self._code = code = UserCode(case)
        if case.target.source == PROGRAM:
            raise BadInput(f"{case.name} is exported, and can't be trained. Give its source.")
        case = with_task(case, code)
        kind = kinds.for_data(case)
        train = _labelled(kind, recipe.data, code)
        scored = _labelled(kind, recipe.eval_data, code) if recipe.eval_data else None
        scored = scored or _validation_split(kind, recipe.data, train, code)
        self._surveys = [train, *([scored] if scored else [])]
        if own := kind.objective(case, train):
            case, built, names = _with_head(case, own, code, recipe.seed)
        else:
            case, built = load_model(as_classifier(case, self._surveys), code, recipe.seed)
        self.model, self.on_images = built.model, train.modality == "image"
        _, self._preprocessor = choose_preprocessing(case, built, code, train, scratch)
        plan = self._preprocessor.settings
        function = Path(plan["function"]).name if "function" in plan else None
        result = self._try_model(case, train)
        self._objectives: Sequence[Objective]
        if own:
            self._objectives = [own] * len(self._surveys)
        else:
            names, self._objectives = match_classes(case, built, self._surveys, result)
        if not any(parameter.requires_grad for parameter in self.model.parameters()):
            raise BadInput(f"{case.name} has no parameter that can be trained.")
        self.loss = self._objectives[0].loss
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
            "text_prefix": case.text_prefix,
            "learnt": self._objectives[0].learnt(),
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
            "preprocessing": key_of([self._plan, [vars(each) for each in self._objectives]]),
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
        for index, (survey, objective) in enumerate(
            zip(self._surveys, self._objectives, strict=True)
        ):
            chosen: range | set[int] = range(survey.count)
            limit = self._recipe.limit
            if index == 0 and limit and limit < survey.count:
                # Not the first ones, since data is often sorted by class.
                generator = np.random.default_rng(self._recipe.seed)
                chosen = set(generator.choice(survey.count, limit, replace=False).tolist())
            examples = functools.partial(objective.examples, self._preprocessor)
            spool = Spool(survey.dataset, self._scratch / f"samples-{index}", chosen, examples)
            batches.append(Batches(spool, self._preprocessor, self.call, objective))
        return batches

    def _try_model(self, case: Case, train: Survey) -> object:
        """Its result for one batch of two."""
        _, arguments = next(self._preprocessor.batches(train.dataset.samples(), 2))
        self.call = arrange(self.model, arguments)
        inputs = [arguments.arrays()[place] for place in self.call.places]
        try:
            with torch.no_grad():
                return self.call.run(self.model, as_tensors(inputs))
        except Exception as error:
            shapes = " and ".join("x".join(map(str, array.shape)) for array in inputs)
            cause = blame(error, case.target.file)
            raise BadInput(f"{case.name} fails on a batch of shape {shapes}: {cause}.") from error


def _with_head(
    case: Case, objective: Objective, code: UserCode, seed: int
) -> tuple[Case, Built, list[str]]:
    """The model with its own head if that suits the data, and else with a new one."""
    loaded, built = load_model(case, code, seed)
    config = getattr(built.model, "config", None)
    count = getattr(config, "num_labels", None)
    own_names = [aliases[0] for aliases in built.class_names()]
    if not (head := objective.head(own_names, None if built.weights == UNTRAINED_HEAD else count)):
        return loaded, built, []
    size, names = head[0], head[1] or []
    if size != count:
        if case.weights:
            raise BadInput(f"The data needs {size} scores, and {case.weights.name} gives {count}.")
        sized = dataclasses.replace(case, args={**case.args, "num_labels": size})
        loaded, built = load_model(sized, code, seed)
    return loaded, dataclasses.replace(built, class_names=lambda: [[n] for n in names]), names


def _labelled(kind: Kind, data: Data, code: UserCode) -> Survey:
    survey = take_survey(kinds.open_data(kind, data, code))
    if not survey.labelled:
        raise BadInput(f"{survey.dataset.name} has no labels, which training needs.")
    return survey


def _validation_split(kind: Kind, data: Data, train: Survey, code: UserCode) -> Survey | None:
    """The one beside the train split, if it can be scored. A test split is kept for the end."""
    with contextlib.suppress(BadInput):
        scored = dataclasses.replace(data, training=False)
        names = (kind.open_dataset(scored, code).name, train.dataset.name)
        own, shared = (set(re.split("[^a-z]+", name.lower())) for name in names)
        if (own - shared) & set(VALIDATION_SPLITS):
            survey = _labelled(kind, scored, code)
            same_classes = not survey.not_a_class and survey.labels.keys() <= train.labels.keys()
            return survey if same_classes or kind.splits_samples else None
    return None
