"""Scoring a quantised artifact's answers to its calibration samples, by the run's own metric."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from modelrace.datasets.calibration import Calibration
from modelrace.datasets.samples import Sample
from modelrace.datasets.saved_samples import read_samples
from modelrace.evaluation.sample_parity import sample_outputs
from modelrace.evaluation.tally import Tally
from modelrace.kinds import registry as kinds
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.preprocessor import Preprocessor
from modelrace.spec.arrays import read_arrays
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Score
from modelrace.spec.snapshot import CODE_FILE, Snapshot
from modelrace.usercode.importing import UserCode


def score_answers(
    snapshot: Snapshot, calibration: Calibration, answers: Path
) -> tuple[Score, Score]:
    """The artifact's score, and eager's."""
    kind, plan = kinds.get(snapshot.kind), ScoringPlan.read(snapshot.folder)
    code = UserCode(snapshot.case, snapshot.folder / CODE_FILE)
    batch, preprocessor = snapshot.behaviour.batch_size, Preprocessor({})
    batches = _labelled_batches(calibration)
    if calibration.has_samples:
        samples = read_samples(calibration.folder)
        labelled = all(sample.counts and sample.label is not None for sample in samples)
        plan = dataclasses.replace(plan, labelled=plan.labelled and labelled)
        preprocessor = kind.preprocessor(plan.preprocessing, snapshot.folder, snapshot.case, code)
        batches = (rows for rows, _ in preprocessor.batches(samples, batch))
    own, eager = (Tally(kind, plan, code, preprocessor) for _ in range(2))
    # An output that breaks the metric is the artifact's fault, and leaves it with no score.
    doubtful = Parity(problem="it is quantised")
    for index, rows in enumerate(batches):
        outputs, expected = read_arrays(answers / f"{index}.npz"), calibration.expected(index)
        for number, row in enumerate(rows):
            got, want = (sample_outputs(each, number, batch) for each in (outputs, expected))
            counted = dataclasses.replace(row, counts=True)
            eager.add(counted, want, want, doubtful)
            own.add(counted, got, want, doubtful)
    return own.score(), eager.score()


def _labelled_batches(calibration: Calibration) -> Iterator[list[Sample]]:
    for index in range(calibration.batches):
        labels = (each if each.ndim else each.item() for each in calibration.saved_labels(index))
        yield [Sample("a calibration sample", None, label) for label in labels]
