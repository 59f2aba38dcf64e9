"""The interface for an engine in another package. docs/extending.md lists the stable members."""

from modelrace.engines.base import Engine, QuantizeJob, Shipped, Source
from modelrace.environments.side import SideEnvironment
from modelrace.errors import BadInput, Unsupported
from modelrace.models.greedy import GreedyDecoder
from modelrace.runner.launchers import Runtime
from modelrace.spec.blame import Intermediate
from modelrace.spec.exports import Exported
from modelrace.spec.graphs import Graph, Labels, Loaded, LoadedDecoder
from modelrace.spec.operators import Operator

__all__ = [
    "BadInput",
    "Engine",
    "Exported",
    "Graph",
    "GreedyDecoder",
    "Intermediate",
    "Labels",
    "Loaded",
    "LoadedDecoder",
    "Operator",
    "QuantizeJob",
    "Runtime",
    "Shipped",
    "SideEnvironment",
    "Source",
    "Unsupported",
]
