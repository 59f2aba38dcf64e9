"""All that an engine in another package needs. docs/engines.md says which members are stable."""

from modelrace.engines.base import Engine, Exported, Labels, Loaded, Source
from modelrace.errors import Unsupported
from modelrace.runner.children import Runtime

__all__ = ["Engine", "Exported", "Labels", "Loaded", "Runtime", "Source", "Unsupported"]
