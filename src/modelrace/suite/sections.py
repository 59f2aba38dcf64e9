"""The nested parts of a suite: preprocess, train and tolerances."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from modelrace.errors import BadInput
from modelrace.spec.cases import Data, Recipe
from modelrace.suite.fields import Amount, Count, Number, Section, Text, choice, listed

_Finite = Annotated[float, Field(allow_inf_nan=False), Number]
_Positive = Annotated[_Finite, Field(gt=0)]
_PerChannel = Field(min_length=1, max_length=4)


class Preprocess(Section):
    """Changes to the model's own preprocessing."""

    resize: (
        Annotated[list[Count], Field(min_length=1, max_length=2), BeforeValidator(listed)] | None
    ) = Field(None, description="The short side, or height and width, before the centre crop.")
    interpolation: (
        Annotated[
            Literal["nearest", "bilinear", "bicubic", "lanczos"],
            choice("interpolation", "nearest", "bilinear", "bicubic", "lanczos"),
        ]
        | None
    ) = Field(None, description="How images are resized.")
    mean: Annotated[list[_Finite], _PerChannel, BeforeValidator(listed)] | None = Field(
        None, description="Subtracted from each channel, on a scale of 0 to 1."
    )
    std: Annotated[list[_Positive], _PerChannel, BeforeValidator(listed)] | None = Field(
        None, description="Then divides each channel."
    )
    tokenizer: Text | None = Field(None, description="A Hugging Face tokenizer's id or folder.")
    function: Text | None = Field(
        None, description="file.py:CALLABLE that turns one sample into the model's input."
    )

    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        return {"function": data} if isinstance(data, str) else data


def _augmentations(value: Any) -> Any:
    return [] if value in (None, False, "none") else listed(value)


class Train(Section):
    """How to train a model before it races."""

    data: Text | None = Field(None, description="By default, the train split of the model's data.")
    eval_data: Text | None = Field(None, description="Scored after each epoch.")
    optimizer: Annotated[Literal["sgd", "adam"], choice("optimizer", "sgd", "adam")] = Field(
        "sgd", description="SGD with momentum, or Adam."
    )
    lr: _Positive | None = Field(
        None, description="The peak learning rate: 0.05 for SGD and 0.001 for Adam by default."
    )
    momentum: Annotated[Amount, Field(lt=1)] = Field(0.9, description="For SGD.")
    weight_decay: Amount = Field(5e-4, description="The L2 penalty.")
    schedule: Annotated[Literal["cosine", "constant"], choice("schedule", "cosine", "constant")] = (
        Field("cosine", description="cosine warms up over the first tenth, then decays to 0.")
    )
    augment: Annotated[
        list[Annotated[Literal["crop", "flip"], choice("augmentation", "crop", "flip")]],
        BeforeValidator(_augmentations),
    ] = Field(["crop", "flip"], description="Random changes to training images.")
    epochs: Annotated[Count, Field(le=9999)] = Field(10, description="Passes over the data.")
    batch_size: Count = Field(64, description="Samples in each step.")
    workers: Annotated[int, Field(ge=0, le=256), Number] = Field(
        0, description="Processes that load data."
    )
    seed: Annotated[int, Field(ge=0, lt=2**31), Number] = Field(
        0, description="For initial weights, order and augmentation."
    )
    limit: Count | None = Field(None, description="Train on a random subset of this size.")
    device: str = Field("cpu", description="cpu, cuda or cuda:N.")

    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        return {} if data is True else data

    @field_validator("device")
    @classmethod
    def _known_device(cls, device: str) -> str:
        if not re.fullmatch("cpu|cuda(:[0-9]{1,3})?", device):
            raise BadInput(f"expected cpu, cuda or cuda:N, not '{device}'")
        return device

    def recipe(self, data: Data, eval_data: Data | None) -> Recipe:
        return Recipe(
            data=data,
            eval_data=eval_data,
            lr=self.lr or {"sgd": 0.05, "adam": 0.001}[self.optimizer],
            augment=tuple(sorted(set(self.augment))),
            **self.model_dump(exclude={"data", "eval_data", "lr", "augment"}),
        )


class Tolerances(Section):
    """The largest difference from fp32 eager, relative to the output's scale."""

    tf32: Amount = 0.01
    bf16: Amount = 0.05
    fp16: Amount = 0.01
    int8: Amount = 0.1
    int4: Amount = 0.5
