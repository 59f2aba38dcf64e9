"""Choosing the inputs that a model is exported from, checked on and timed on."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from modelrace.datasets.samples import Sample, draw
from modelrace.datasets.saved_samples import save_samples
from modelrace.errors import BadInput
from modelrace.kinds.own_sizes.preprocess import PartPreprocessor, batch_of
from modelrace.kinds.resolve import Resolved
from modelrace.kinds.timed_items import fair_quantiles
from modelrace.models.axis_finding import batch_bounds
from modelrace.models.examples import REAL_BATCHES
from modelrace.models.probing.edges import CONSTANTS
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array
from modelrace.spec.snapshot import NOISE, REAL, RESIZED, VARIED, Axis

_DRAWN = 128


@dataclass(frozen=True)
class Chosen:
    probes: list[tuple[str, str, Array]]
    """The name, kind and input of each: the export's example, the usual input, and the rest."""
    axes: tuple[Axis, ...]
    timed: list[Array]
    timed_lengths: list[int]


def choose_inputs(resolved: Resolved, timed_count: int, folder: Path) -> Chosen:
    """The samples that are timed are saved in `folder`, for timing their preprocessing."""
    preprocessor, survey = cast(PartPreprocessor, resolved.preprocessor), resolved.survey
    batch, made_up = resolved.built.batch_size(resolved.case), preprocessor.made_up()
    samples = made_up
    if survey:
        samples = draw(survey.dataset.samples(), _DRAWN, random.Random(0), "choosing inputs")
    rows = sorted(
        (row.value.length, number, index)
        for number, sample in enumerate(samples)
        for index, row in enumerate(_rows(preprocessor, sample))
    )

    def array_at(place: int) -> Array:
        _, number, index = rows[place % len(rows)]
        return cast(Array, _rows(preprocessor, samples[number])[index].value.array)

    def batch_at(place: int, size: int = batch) -> Array:
        return batch_of([array_at(place + row) for row in range(size)], size)

    middle, count = len(rows) // 2, min(REAL_BATCHES, len(rows))
    spread = (int(each * len(rows)) for each in fair_quantiles(count))
    places = list(dict.fromkeys([middle, *spread]))[:count]
    word, kind = ("real", REAL) if survey else ("made-up", NOISE)
    probes = [(f"{word} {n}", kind, batch_at(place)) for n, place in enumerate(places, 1)]
    for number, sample in enumerate(made_up[: REAL_BATCHES - count], 1):
        array = _rows(preprocessor, sample)[0].value.array
        probes.append((f"made-up {number}", NOISE, batch_of([array], batch)))
    edges, sizes = preprocessor.edge_cases(), preprocessor.other_sizes(samples[rows[middle][1]])
    probes += [(name, CONSTANTS, batch_of([array], batch)) for name, array in edges.items()]
    probes += [(name, RESIZED, batch_of([array], batch)) for name, array in sizes.items()]
    axes, usual = preprocessor.axes, probes[0][2]
    if batches := _batch_axis(resolved, batch):
        axes, usual = (batches, *axes), batch_at(middle, max(2, batch))
        probes += [(f"batch {n}", RESIZED, batch_at(0, n)) for n in (batches.low, batches.high)]
    # Exports are made from a variation, so that every real input counts as proof.
    example = (f"{word}, reversed", VARIED, np.ascontiguousarray(np.flip(usual, -1)))
    timed = [int(each * len(rows)) for each in fair_quantiles(min(timed_count, len(rows)))]
    save_samples(folder, [samples[n] for n in dict.fromkeys(rows[place][1] for place in timed)])
    timed = timed if preprocessor.lengths_vary else []
    return Chosen([example, *probes], axes, [*map(batch_at, timed)], [rows[at][0] for at in timed])


def _rows(preprocessor: PartPreprocessor, sample: Sample) -> list[Sample]:
    report("choosing inputs", 0, None)
    return preprocessor.rows_of(sample)


def _batch_axis(resolved: Resolved, batch: int) -> Axis | None:
    case = resolved.case
    asked = any(each.name == "batch" for each in case.dynamic)
    if (asked or batch > 1) and not resolved.preprocessor.settings.get("takes_batches"):
        raise BadInput(
            f"{case.name} is raced on one item at a time, since padding or a list of results would "
            "change its answers. Leave out --batch-size and --dynamic batch."
        )
    low, high = batch_bounds(case, batch)
    return Axis("batch", low, high, ((0, 0),)) if asked else None
