"""A model as its source gives it, with what the source knows about its inputs and classes."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torch import nn

from modelrace.datasets.labels import ClassNames
from modelrace.errors import ChildFailed, ModelraceError, one_line
from modelrace.spec.calls import Arguments
from modelrace.spec.cases import Case
from modelrace.spec.images import ImageSteps

UNTRAINED_HEAD = "untrained head"


@dataclass(frozen=True)
class Built:
    model: nn.Module
    weights: str
    input_shape: tuple[int, ...] | None = None
    revision: str | None = None
    cast_from: str | None = None
    task: str | None = None
    image_steps: ImageSteps | None = None
    processor: Callable[[], Any] | None = None
    """Loads its Hugging Face tokenizer, or image or audio processor."""
    class_names: Callable[[], ClassNames] = tuple
    training_id: str | None = None
    trained_on: str | None = None
    """The digest of its training data, if modelrace trained it."""
    columns: Sequence[str] = ()
    """If that was a table, its input columns in order."""
    learnt: Mapping[str, Any] = field(default_factory=dict)
    """What its kind noted of that data."""
    example: Arguments | None = None
    """The inputs that a saved program was exported with."""
    find_file: Callable[[str], Path | None] = lambda _: None
    """Gets another file of its Hugging Face repository or folder, if there is one."""
    has_adapter: bool = False

    def batch_size(self, case: Case) -> int:
        """The one asked for, else that of a saved program's example, which may take no other."""
        if case.batch_size or case.input_shapes:
            return case.batch_size or case.input_shapes[0].sizes[0]
        arrays = self.example.arrays().values() if self.example else ()
        return next((len(array) for array in arrays if array.ndim), 1)

    @property
    def main_input(self) -> str | None:
        """What its Hugging Face processor makes, such as input_ids or pixel_values."""
        return getattr(self.model, "main_input_name", None) if self.processor else None


@contextlib.contextmanager
def downloading(case: Case) -> Iterator[None]:
    try:
        yield
    except ModelraceError:
        raise
    except Exception as error:
        raise ChildFailed(
            f"can't get the pretrained weights of {case.target} ({one_line(error)}). "
            "Check the network, or add --random-weights"
        ) from error


def weights_label(case: Case, own_head: bool) -> str:
    return "random" if case.random_weights else "pretrained" if own_head else UNTRAINED_HEAD
