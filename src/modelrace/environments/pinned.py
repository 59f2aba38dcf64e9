"""An environment with given versions: an earlier run's, or ours with one runtime exchanged."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from modelrace.digests import key_of
from modelrace.environments import building, requirements
from modelrace.environments.installed import Environment, unindexed_in
from modelrace.errors import Absent, BadInput

PIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*==[0-9][A-Za-z0-9.+!]*")
# torch finds these by their place beside it.
_BESIDE_TORCH = ("nvidia-", "cuda-", "triton")


def with_release(pin: str) -> Path:
    """The interpreter of our own environment, with this release and whatever it needs."""
    companions = ["torchvision"] if pin.startswith("torch==") else []
    try:
        changes = dict(each.split("==") for each in requirements.changes([pin, *companions]))
    except BadInput as error:
        raise Absent(f"can't get {pin}: {error}") from error
    current = Environment.current()
    return python_with(Environment(current.python, current.packages | changes))


def python_with(wanted: Environment, runs_your_code: bool = False) -> Path:
    """It borrows what our environment already has in the right version. Raises Absent.

    Packages from outside an index can't be had in another version. Only the model's own code
    could import one, so an export does without.
    """
    current, minor = Environment.current(), wanted.python.rpartition(".")[0]
    borrows = minor == current.python.rpartition(".")[0]
    pins = _pins(wanted.packages, current.packages if borrows else {})
    unindexed = unindexed_in(sys.path)
    if (lost := [pin for pin in pins if pin.partition("==")[0] in unindexed]) and runs_your_code:
        raise Absent(f"{lost[0]} came from no package index, so it can't be installed again")
    pins = [pin for pin in pins if pin not in lost]
    if not re.fullmatch(r"3\.[0-9]+", minor) or not all(map(PIN.fullmatch, pins)):
        raise Absent("its recorded versions are not all of the form name==version")
    name = f"pinned-{key_of([pins, minor, sys.prefix])}"
    described = f"its environment, with {', '.join(pins[:4])}{', ...' * bool(pins[4:])}"
    return building.build_once(name, described, sys.executable if borrows else minor, pins, borrows)


def _pins(wanted: Mapping[str, str], have: Mapping[str, str]) -> list[str]:
    """Children always run the coordinator's own modelrace."""
    other_torch = wanted.get("torch") != have.get("torch")
    return [
        f"{name}=={version}"
        for name, version in sorted(wanted.items())
        if name != "modelrace"
        and (have.get(name) != version or (other_torch and name.startswith(_BESIDE_TORCH)))
    ]
