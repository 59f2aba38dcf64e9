"""The one description of a run, shared by flags, suite files, Python and the Prefect form."""

import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from modelrace.engines import registry
from modelrace.errors import BadInput, unknown_name
from modelrace.race.plan import MIN_PROCESSES
from modelrace.suite.targets import Case, Target

MAX_RACES = 1000


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise BadInput(f"expected a number, not {str(value).lower()}")
    return value


def _listed(value: Any) -> Any:
    """Take one value, or a comma list in a string, as a list."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return value if isinstance(value, list | tuple) else [value]


def _shapes(value: Any) -> Any:
    """Take one shape or several, each a list or text such as 1,10,5 or 1x10x5."""
    if isinstance(value, list | tuple) and value and not isinstance(value[0], int):
        shapes = value
    else:
        shapes = [value]
    return [
        re.split(r"\s*[,x]\s*", shape.strip("()[] ")) if isinstance(shape, str) else _listed(shape)
        for shape in shapes
    ]


def _without_repeats(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


_Number = BeforeValidator(_not_boolean)
Count = Annotated[int, Field(ge=1, lt=2**31), _Number]
Seconds = Annotated[float, Field(gt=0, le=1e6, allow_inf_nan=False), _Number]
Sweep = Annotated[
    list[Count], Field(min_length=1), BeforeValidator(_listed), AfterValidator(_without_repeats)
]
Shapes = Annotated[list[Annotated[list[Count], Field(min_length=1)]], BeforeValidator(_shapes)]
Names = Annotated[
    list[str], Field(min_length=1), BeforeValidator(_listed), AfterValidator(_without_repeats)
]


class ModelSettings(BaseModel):
    """What can be set for one model, or at the top of a suite for all of them."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    name: str | None = Field(None, min_length=1, description="The model's name in results.")
    input_shape: Shapes | None = Field(None, description="The shape of each input.")
    batch_size: Sweep | None = Field(
        None, description="Batch sizes to sweep. Each replaces the first axis of every input."
    )
    random_weights: bool | None = Field(
        None, description="Build a timm or torchvision model without its pretrained weights."
    )

    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> None:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise unknown_name("key", str(key), {*cls.model_fields, "target"})


class Model(ModelSettings):
    target: str = Field(description="timm:NAME, torchvision:NAME, builtin:tcn or file.py:CALLABLE.")

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        cls._refuse_unknown_keys(data)
        return {"target": data} if isinstance(data, str) else data

    @field_validator("target")
    @classmethod
    def _known_form(cls, target: str) -> str:
        Target.parse(target)
        return target


class Suite(ModelSettings):
    """The models to race, and how."""

    models: list[Model] = Field(min_length=1, description="The models to race.")
    engines: Names | None = Field(
        None, description="The engines to race. Eager always runs, as the control."
    )
    threads: Sweep | None = Field(
        None, description="Thread counts to sweep. By default, the cores that are available."
    )
    tolerance: Annotated[float, _Number] = Field(
        1e-4,
        ge=0,
        allow_inf_nan=False,
        description="The largest difference from eager, relative to the output's scale.",
    )
    budget: Seconds = Field(5.0, description="Seconds of timing for each contestant.")
    runs: Annotated[int, Field(ge=MIN_PROCESSES, le=10**7), _Number] | None = Field(
        None, description="Time exactly this many calls of each contestant, whatever the budget."
    )
    warmup: Annotated[int, Field(ge=0, le=10**7), _Number] | None = Field(
        None, description="Warm each process with this many calls, and not until it is stable."
    )
    timeout: Seconds = Field(600.0, description="Seconds that any one step of a child may take.")

    @model_validator(mode="before")
    @classmethod
    def _single_target(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = dict(data)
        if "target" in data:
            if "models" in data:
                raise BadInput("Give either target or models, not both.")
            data["models"] = [data.pop("target")]
        cls._refuse_unknown_keys(data)
        if isinstance(data.get("models"), str | dict):
            data["models"] = [data["models"]]
        return data

    @field_validator("engines")
    @classmethod
    def _known_engines(cls, engines: list[str] | None) -> list[str] | None:
        for engine in engines or ():
            if engine not in registry.names():
                raise unknown_name("engine", engine, registry.names())
        return engines

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.name and len(self.models) > 1:
            raise BadInput("name labels one model, and this suite has several. Name each one.")
        sizes = sum(len(model.batch_size or self.batch_size or [1]) for model in self.models)
        races = sizes * len(self.threads or [1])
        if races > MAX_RACES:
            raise BadInput(f"This sweep is {races:,} races; the limit is {MAX_RACES:,}. Split it.")
        owners: dict[str, tuple[Target, bool]] = {}
        for case in self.cases():
            owner = (case.target, case.random_weights)
            if owners.setdefault(case.name, owner) != owner:
                raise BadInput(f"Two different models are called {case.name}. Give each a name.")
            if case.target.file and not case.input_shapes:
                raise BadInput(
                    f"{case.name} needs the shape of its input. Give --input-shape 1,3,224,224, "
                    "or input_shape in a suite."
                )
            if case.target.file and case.random_weights:
                raise BadInput(f"{case.name} makes its own weights; random_weights can't apply.")
        return self

    def cases(self) -> list[Case]:
        return list(dict.fromkeys(case for model in self.models for case in self._cases(model)))

    def contestants(self) -> list[str]:
        """The engines that race, the control first."""
        return _without_repeats([registry.CONTROL, *(self.engines or registry.defaults())])

    def _cases(self, model: Model) -> list[Case]:
        target = Target.parse(model.target)
        shapes = model.input_shape or self.input_shape
        random_weights = model.random_weights
        if random_weights is None:
            random_weights = bool(self.random_weights) and (
                len(self.models) == 1 or not target.file
            )
        sizes: list[int | None] = [*(model.batch_size or self.batch_size or [])]
        return [
            Case(
                name=model.name or self.name or target.label,
                target=target,
                random_weights=random_weights,
                input_shapes=tuple(map(tuple, shapes)) if shapes else None,
                batch_size=size,
            )
            for size in sizes or [None]
        ]
