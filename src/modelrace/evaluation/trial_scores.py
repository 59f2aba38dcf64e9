"""Scoring a quantised artifact's answers to its calibration samples, by the run's own metric."""

from pathlib import Path

from modelrace.datasets.calibration import Calibration
from modelrace.evaluation.sample_parity import sample_outputs
from modelrace.evaluation.scorer import Tally
from modelrace.kinds import registry as kinds
from modelrace.kinds.plans import ScoringPlan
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
    code, batch = (
        UserCode(snapshot.case, snapshot.folder / CODE_FILE),
        snapshot.behaviour.batch_size,
    )
    own, eager = Tally(kind, plan, code), Tally(kind, plan, code)
    # An output that breaks the metric is the artifact's fault, and leaves it with no score.
    doubtful, where = Parity(problem="it is quantised"), "a calibration sample"
    for index in range(calibration.batches):
        outputs, expected = read_arrays(answers / f"{index}.npz"), calibration.expected(index)
        for row, saved in enumerate(calibration.saved_labels(index)):
            label = saved if saved.ndim else saved.item()
            got, want = (sample_outputs(each, row, batch) for each in (outputs, expected))
            eager.add(where, label, want, want, doubtful)
            own.add(where, label, got, want, doubtful)
    return own.score(), eager.score()
