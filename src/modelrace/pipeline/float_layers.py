"""The remedy for int8: leaving the layers that add most error in float."""

import dataclasses
import functools
from collections.abc import Callable, Iterator

from modelrace.engines import registry
from modelrace.errors import ChildFailed, Unsupported
from modelrace.kinds import registry as kinds
from modelrace.pipeline.explain import find_blame
from modelrace.pipeline.export import export_entry
from modelrace.pipeline.quantize import offered_recipes, quantize_entry
from modelrace.pipeline.records import Entry, Run
from modelrace.progress import progress
from modelrace.spec.graphs import DecoderGraph, EncoderDecoderGraph
from modelrace.spec.settings import Setting

_SHARES = (0.1, 0.33)
_MOST_NAMED = 3


def with_float_layers(run: Run, entry: Entry) -> Iterator[tuple[str, Callable[[Entry], Entry]]]:
    """Each remedy's name, and how to make its artifact. None if the user chose the recipes."""
    snapshot = entry.prepared.snapshot
    assert snapshot
    graph, *others = kinds.graphs_of(snapshot).values()
    if run.suite.recipes or others or isinstance(graph, DecoderGraph | EncoderDecoderGraph):
        return
    if not (offered_recipes(entry.setting, snapshot) and registry.get(entry.setting).keeps_layers):
        return
    try:
        blamed = find_blame(entry, None, run.tolerance(entry), entry.log, run.suite.timeout).blames
    except (ChildFailed, Unsupported) as error:
        progress.info("repair: can't rank the layers of %s: %s", entry.name, error)
        return
    counts = sorted({max(1, round(share * len(blamed))) for share in _SHARES})
    for count in (count for count in counts if count < len(blamed)):
        layers = tuple(blame.module for blame in blamed[:count])
        more = f" and {count - _MOST_NAMED} more" if count > _MOST_NAMED else ""
        name = f"{', '.join(layers[:_MOST_NAMED])}{more} left in float"
        yield name, functools.partial(_quantized, run, layers)


def _quantized(run: Run, layers: tuple[str, ...], attempt: Entry) -> Entry:
    plain = None
    if registry.get(attempt.setting).quantizes_export:
        setting = Setting(attempt.setting.engine)
        if not (plain := export_entry(run, dataclasses.replace(attempt, setting=setting))).ok:
            return plain
    return quantize_entry(run, attempt, plain, layers)
