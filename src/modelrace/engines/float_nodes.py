"""Leaving a layer in float, which its input is only if the operators that make it are."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node")


def with_feeders(nodes: Iterable[_Node], feeders: Callable[[_Node], Iterable[_Node]]) -> set[_Node]:
    """These nodes, and all that `feeders` leads to."""
    found, waiting = set(), list(nodes)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += feeders(node)
    return found
