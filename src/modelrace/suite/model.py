"""What a suite says of each model."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import BeforeValidator, Field, JsonValue, WithJsonSchema, field_validator

from modelrace.errors import BadInput, unknown_name
from modelrace.kinds import registry as kinds
from modelrace.spec.cases import SORTED, Case, Data, Range, Recipe
from modelrace.spec.input_shapes import InputShape
from modelrace.spec.targets import FORMS, PROGRAM, Target, callable_in
from modelrace.suite import fields
from modelrace.suite.fields import Names, Section, Sweep, Text, Texts
from modelrace.suite.sections import Preprocess, Train

REQUIREMENT_FILES = (".txt", ".whl")
CLASS_FILES = (".txt", ".json", ".names")


_Task = Annotated[
    str,
    fields.choice("task", *kinds.tasks()),
    WithJsonSchema({"type": "string", "enum": [*kinds.tasks()]}),
]


def _names_or_file(value: Any) -> Any:
    if isinstance(value, str) and (value == SORTED or value.lower().endswith(CLASS_FILES)):
        return value
    # YAML reads yes and no as booleans, and their spelling is lost.
    if any(isinstance(name, bool) for name in fields.listed(value)):
        raise BadInput("put quotes around class names such as yes, no, on and off")
    return fields.listed(value)


class ModelSettings(Section):
    """What can be set for one model, or at the top of a suite for all of them."""

    name: Text | None = Field(None, description="The model's name in results.")
    args: dict[str, JsonValue] | None = Field(
        None, description="Keyword arguments for the model's constructor."
    )
    task: _Task | None = Field(None, description="By default, found from the model and its data.")
    git: fields.Address | None = Field(
        None, description="A repository. The model's relative paths are then inside it."
    )
    revision: fields.Spelt | None = Field(
        None, description="A branch, tag or commit: of the repository, or else on the Hub."
    )
    random_weights: bool | None = Field(
        None, description="Build a timm, torchvision or hf model without its pretrained weights."
    )
    weights: fields.Address | None = Field(None, description="A checkpoint's path or address.")
    weights_key: Text | None = Field(None, description="Which part of the checkpoint to load.")
    input_shape: fields.Shapes | None = Field(
        None, description="Each input, as [NAME=]1,10,5[:TYPE[:LOW..HIGH]]."
    )
    inputs: Text | None = Field(
        None, description="Example inputs: an .npz or .safetensors file, or file.py:CALLABLE."
    )
    batch_size: Sweep | None = Field(
        None, description="Batch sizes to sweep. Each replaces the first axis of every input."
    )
    sequence_length: Sweep | None = Field(
        None, description="Lengths to sweep: the tokens that text is cut to."
    )
    dynamic: fields.Ranges | None = Field(
        None,
        description="Axes that exports leave open: batch, sequence, height, width or INPUT:AXIS, "
        "as in batch=1..32.",
    )
    state: fields.States | None = Field(
        None, description="Outputs that are the next call's inputs, each as OUTPUT=INPUT."
    )
    language: fields.Spelt | None = Field(
        None, description="The language that is spoken, as in en. By default it is detected."
    )
    box_format: fields.BoxFormat | None = Field(
        None, description="How your own detector gives its boxes: xyxy, xywh or cxcywh."
    )
    prompt: fields.Verbatim | None = Field(None, description="The text that a generator goes on.")
    chat: bool | None = Field(None, description="Apply the model's chat template to the prompt.")
    prompt_length: Sweep | None = Field(
        None, description="Lengths of a built-in prompt to sweep, in tokens. 32 by default."
    )
    new_tokens: Sweep | None = Field(
        None,
        description="Numbers of tokens to generate, to sweep: 64, or for speech and text2text "
        "at most 256.",
    )
    data: Text | None = Field(None, description="The dataset that every engine is scored on.")
    max_samples: fields.Count | None = Field(
        None, description="Score only the first so many samples, queries or questions."
    )
    text_prefix: fields.Verbatim | None = Field(
        None, description="Put before each text, in place of the model's own prompts."
    )
    calibration: Text | None = Field(
        None, description="The data that quantising is fitted to. By default, its train split."
    )
    input_column: Names | None = Field(None, description="The data's input columns.")
    label_column: Text | None = Field(None, description="The data's label column.")
    classes: Annotated[list[Text] | str, BeforeValidator(_names_or_file)] | None = Field(
        None, description="Class names in the model's order, a file of them, or 'sorted'."
    )
    metric: Text | None = Field(
        None, description=f"{', '.join(kinds.metrics())} or file.py:CALLABLE."
    )
    preprocess: Preprocess | None = Field(
        None, description="Changes to the model's own preprocessing."
    )
    artifact: Texts | None = Field(None, description="Your own exports, to verify and race.")
    train: Train | None = Field(None, description="Train the model first.")
    code: Texts | None = Field(None, description="Folders to import the model's code from.")
    requirements: Texts | None = Field(
        None, description="Packages that the model needs: specifiers, wheels or a .txt of them."
    )

    @classmethod
    def _keys(cls) -> set[str]:
        return {*cls.model_fields, "target"}

    @field_validator("metric")
    @classmethod
    def _known_metric(cls, metric: str | None) -> str | None:
        if metric is None or callable_in(metric):
            return metric
        known = {name.replace("-", ""): name for name in kinds.metrics()}
        if (name := known.get(re.sub("[-_ ]", "", metric.lower()))) is None:
            raise unknown_name("metric", metric, (*known.values(), "file.py:CALLABLE"))
        return name

    @field_validator("requirements")
    @classmethod
    def _specifiers(cls, requirements: list[str] | None) -> list[str] | None:
        for text in requirements or ():
            fields.without_credentials(text)
            try:
                if not text.endswith(REQUIREMENT_FILES):
                    Requirement(text)
            except InvalidRequirement:
                raise BadInput(
                    f"'{text}' is not a requirement such as einops>=0.8, a wheel or a .txt file. "
                    "A folder goes under code."
                ) from None
        return requirements


class Model(ModelSettings):
    target: str = Field(description=f"{FORMS}.")

    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        return {"target": data} if isinstance(data, str) else data

    @field_validator("target")
    @classmethod
    def _known_form(cls, target: str) -> str:
        Target.parse(target)
        return target

    def cases(self) -> list[Case]:
        target = Target.parse(self.target)
        classes = tuple(self.classes) if isinstance(self.classes, list) else self.classes
        return [
            Case(
                name=self.name or target.label,
                target=target,
                revision=None if self.git else self.revision,
                random_weights=bool(self.random_weights),
                args=self.args or {},
                task=self.task,
                weights=Path(self.weights) if self.weights else None,
                weights_key=self.weights_key,
                input_shapes=tuple(
                    InputShape.parse(shape) if isinstance(shape, str) else InputShape(tuple(shape))
                    for shape in self.input_shape or ()
                ),
                inputs=self.inputs,
                batch_size=size,
                sequence_length=length,
                prompt=self.prompt,
                chat=bool(self.chat),
                prompt_length=prompt_length,
                new_tokens=new_tokens,
                data=self._data(self.data, most=self.max_samples) if self.data else None,
                text_prefix=self.text_prefix,
                calibration=self._data(self.calibration, True) if self.calibration else None,
                dynamic=tuple(map(Range.parse, self.dynamic or ())),
                states=tuple(map(fields.state_of, self.state or ())),
                language=self.language,
                box_format=self.box_format,
                metric=self.metric,
                classes=classes,
                preprocess=self.preprocess.model_dump(exclude_none=True) if self.preprocess else {},
                artifacts=tuple(map(Path, self.artifact or ())),
                recipe=self._recipe(),
                code=tuple(map(Path, self.code or ())),
                requirements=tuple(self.requirements or ()),
            )
            for size, length, prompt_length, new_tokens in itertools.product(*self.sweeps())
        ]

    def sweeps(self) -> list[Sequence[int | None]]:
        sweeps = (self.batch_size, self.sequence_length, self.prompt_length, self.new_tokens)
        return [sweep or (None,) for sweep in sweeps]

    def _data(self, source: str, training: bool = False, most: int | None = None) -> Data:
        return Data(source, training, tuple(self.input_column or ()), self.label_column, most)

    def _recipe(self) -> Recipe | None:
        if self.train is None:
            return None
        source, scored = self.train.data or self.data, self.train.eval_data or self.data
        if source is None:
            raise BadInput("Training needs data. Give --data, or train.data in a suite.")
        eval_data = self._data(scored, most=self.max_samples) if scored else None
        return self.train.recipe(self._data(source, True), eval_data)


def check_combination(case: Case) -> None:
    kinds.check_request(case)
    has_example = case.input_shapes or case.inputs or case.data or case.recipe
    if case.target.file and not has_example:
        raise BadInput(
            f"{case.name} needs an example of its input. Give --input-shape 1,3,224,224, "
            "--inputs or --data."
        )
    if (case.target.file or case.target.source == PROGRAM) and case.random_weights:
        raise BadInput(f"{case.name} makes its own weights; random_weights can't apply.")
    if case.revision and (case.target.source != "hf" or case.target.name.startswith("/")):
        raise BadInput(f"revision goes with git or with hf:ID, not with {case.name} alone.")
    if case.weights_key and not case.weights:
        raise BadInput("--weights-key chooses a part of a checkpoint. Give --weights too.")
    if case.metric and not case.data:
        raise BadInput("--metric scores a dataset. Give --data too.")
    if case.calibration and not case.data:
        raise BadInput("--calibration needs --data too, on which the result is checked.")
    if case.inputs and (case.input_shapes or case.data):
        other = "--data" if case.data else "--input-shape"
        raise BadInput(f"--inputs and {other} both give example inputs. Keep one of them.")
    if "function" in case.preprocess and len(case.preprocess) > 1:
        raise BadInput("preprocess.function does all the preprocessing. Drop the other keys.")
