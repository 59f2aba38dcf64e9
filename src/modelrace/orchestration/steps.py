"""Tasks and subflows whose arrows and colours in Prefect's UI are true.

Prefect draws an arrow wherever it finds an object that a task once returned, however deep in the
arguments, and all steps share a run. So arguments are quoted, and the arrows are drawn here. A
contestant that fails travels on as a record, so the step that failed it is turned red here too.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, Generic, ParamSpec, TypeVar

from prefect import flow, task
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed
from prefect.utilities.annotations import quote

from modelrace.pipeline.faults import faults
from modelrace.pipeline.records import Entry, Run

_P = ParamSpec("_P")
_T = TypeVar("_T")
_ORIGINS: ContextVar[dict[int, tuple[object, list[State[Any]]]]] = ContextVar("origins")
"""By a record's id: the record, so that the id stays its own, and the steps that it came from."""


@dataclasses.dataclass(frozen=True)
class _Result:
    value: Any


class Step(Generic[_P, _T]):
    """Call it with positional arguments. `fn` is the plain function."""

    def __init__(self, fn: Callable[_P, _T], decorate: Callable[..., Any], **options: Any) -> None:
        @functools.wraps(fn)
        def red_on_a_fault(*args: _P.args, **kwargs: _P.kwargs) -> _Result | State[Any]:
            with graph():
                value = fn(*args, **kwargs)
            known = {} if isinstance(value, Entry) else faults([*args, *kwargs.values()])
            if new := [
                f"{name}: {why}" for name, why in faults(value).items() if name not in known
            ]:
                return Failed(message="\n".join(new), data=_Result(value))
            return _Result(value)

        self.fn, self._decorate, self._options = fn, decorate, options
        self._in_prefect = decorate(red_on_a_fault, persist_result=False, **options)

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        state = self._in_prefect(*map(quote, args), wait_for=_origins(args), return_state=True)
        result = state.result(raise_on_failure=False)
        value: _T = result.value if isinstance(result, _Result) else state.result()
        # Only for arrows: a failure must hold nothing up, and Prefect would search real data.
        origin: State[Any] = Completed(data=True, state_details=state.state_details)
        for record in (value, *value) if isinstance(value, list) else (value,):
            _ORIGINS.get({})[id(record)] = record, [origin]
        return value

    def with_options(self, **options: Any) -> "Step[_P, _T]":
        return Step(self.fn, self._decorate, **self._options | options)


def step(**options: Any) -> Callable[[Callable[_P, _T]], Step[_P, _T]]:
    """As Prefect's `task`."""
    return lambda fn: Step(fn, task, **options)


def subflow(**options: Any) -> Callable[[Callable[_P, _T]], Step[_P, _T]]:
    """As Prefect's `flow`."""
    return lambda fn: Step(fn, flow, validate_parameters=False, **options)


@contextlib.contextmanager
def graph() -> Iterator[None]:
    """The steps in this block get arrows from one another."""
    token = _ORIGINS.set({})
    try:
        yield
    finally:
        _ORIGINS.reset(token)


def made_from(record: _T, *sources: object) -> _T:
    """Says where a record came from, where it doesn't hold its sources."""
    _ORIGINS.get({})[id(record)] = record, _origins(sources)
    return record


def _origins(value: object) -> list[State[Any]]:
    if value is None or isinstance(value, Run):
        return []
    if known := _ORIGINS.get({}).get(id(value)):
        return known[1]
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    parts = value if isinstance(value, list | tuple) else ()
    return list({state.id: state for part in parts for state in _origins(part)}.values())
