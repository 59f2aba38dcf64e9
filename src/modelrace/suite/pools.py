"""The work pools, as deployments/pools.yaml defines them."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from modelrace.errors import BadInput

DEFINITIONS = Path(__file__).parents[1] / "deployments"
COORDINATOR = "coordinator"
LOCAL = "local"
"""In results, the pool of a race that went to none."""


@dataclass(frozen=True)
class Pool:
    name: str
    description: str = "Races on the devices that a suite asks for, or else on the CPU."
    devices: Sequence[str] = ()
    if_present: Sequence[str] = ()
    """Devices that leave no row on a host that lacks them."""
    engines: Sequence[str] = ()
    """Those that it adds to every race."""

    def devices_for(self, asked: list[str] | None) -> list[str] | None:
        """Its own devices, or those of them that were asked for."""
        own = [*self.devices, *self.if_present]
        chosen = [device for device in asked or () if device.partition(":")[0] in own]
        return (chosen or own) if own else asked

    def optional(self, devices: list[str] | None) -> Sequence[str]:
        """Those of `devices_for` that nobody asked for by name."""
        return self.if_present if devices == self.devices_for(None) else ()


def get(name: str) -> Pool:
    return defined().get(name) or Pool(name)


def defaults() -> list[str]:
    return [name for name in defined() if name != COORDINATOR]


def for_training(device: str) -> str:
    return next(pool.name for pool in defined().values() if device.split(":")[0] in pool.devices)


def check_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,62}", name) or re.match(f"{LOCAL}$|prefect", name):
        raise BadInput(
            f"'{name}' can't name a pool. Use small letters, digits, - and _, and neither "
            f"{LOCAL} nor a name that starts with prefect."
        )
    return name


def check_host_pool(name: str) -> str:
    if name == COORDINATOR:
        raise BadInput(f"The pool {name} only coordinates. Race on {', '.join(defaults())}.")
    return check_name(name)


@functools.cache
def defined() -> dict[str, Pool]:
    entries = yaml.safe_load((DEFINITIONS / "pools.yaml").read_text())
    return {name: Pool(name, **keys) for name, keys in entries.items()}
