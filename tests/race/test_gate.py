import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.race import gate
from modelrace.spec.parity import Parity
from modelrace.spec.scores import PairedSums, Score, Trial


def scores(own, eager, direction=1):
    pairs = sum(map(PairedSums.of, map(float, own), map(float, eager)), PairedSums())
    return [
        Score(len(each), np.mean(each), np.mean(each), 1, 0, Parity(), direction, pairs)
        for each in (own, eager)
    ]


def flipped(right, lost, gained, wrong):
    own = [1] * right + [0] * lost + [1] * gained + [0] * wrong
    return scores(own, [1] * (right + lost) + [0] * (gained + wrong))


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [
        ((402, 7, 5, 86), "not proven"),
        ((400, 9, 4, 87), "failed"),
        ((99, 1, 0, 0), "not proven"),
        ((10, 0, 0, 0), "not proven"),
        ((8000, 20, 18, 1962), "passed"),
    ],
)
def test_the_point_estimate_decides_and_the_interval_proves(counts, outcome):
    assert gate.on_score(*flipped(*counts), 0.99).outcome == outcome


def test_a_shortfall_states_both_scores():
    own, eager = flipped(400, 9, 0, 91)
    assert gate.shortfall(gate.on_score(own, eager, 0.99), own, eager) == (
        "it scores 80.00% against eager's 81.80%, and keeps 97.80% of that, under the gate of 99%"
    )


def test_the_paired_interval_covers_the_truth():
    generator, shares = np.random.default_rng(0), [0.78, 0.02, 0.012, 0.188]
    gates = [gate.on_score(*flipped(*generator.multinomial(500, shares)), 1) for _ in range(300)]
    assert 0.93 <= np.mean([each.low <= 0.792 / 0.8 <= each.high for each in gates]) <= 0.995
    assert np.median([each.high - each.low for each in gates]) < 0.05


@pytest.mark.parametrize(
    ("direction", "shares"), [(1, [1.02, 0.98]), (-1, [0.98, 1.02]), (0, [0.98, 0.98])]
)
def test_which_way_is_worse_depends_on_the_metric(direction, shares):
    eager = np.array([1.0, 2, 3])
    found = [gate.on_score(*scores(eager * k, eager, direction), 0.99).value for k in (1.02, 0.98)]
    assert found == pytest.approx(shares)


def test_no_score_fails_and_no_score_of_eagers_gives_no_gate():
    assert gate.on_score(*scores([math.nan, 1], [1, 1]), 0.99).outcome == "failed"
    assert gate.on_score(*scores([1, 0], [0, 0]), 0.99) is None


def test_a_metric_of_the_whole_gets_its_interval_from_parts():
    def score(value, parts):
        return Score(100, value, value, 1, 0, Parity(), 1, None, parts)

    eager = score(0.6, (0.5, 0.7, math.nan, 0.6))
    gated = gate.on_score(score(0.597, (0.49, 0.71, 0.1, 0.59)), eager, 0.99)
    assert gated.low < 0.99 < gated.value < gated.high
    assert gate.on_score(score(0.6, ()), eager, 0.99).outcome == "not proven"


@given(st.integers(1, 5000), st.floats(0, 1))
def test_wilsons_interval_holds_its_estimate(samples, agreement):
    gated = gate.on_agreement(agreement, samples, 0.9)
    assert 0 <= gated.low <= agreement + 1e-12
    assert agreement - 1e-12 <= gated.high <= 1


def test_wilsons_interval_by_example():
    gated = gate.on_agreement(0.81, 100, 0.9)
    assert (gated.low, gated.high) == pytest.approx((0.7222, 0.8749), abs=1e-4)


@pytest.mark.parametrize(
    ("trial", "well"),
    [
        (Trial(0.95, 0, 99, 100), True),
        (Trial(0.98, 0, 98, 100), False),
        (Trial(0.5, 0, 100, 100), False),
        (Trial(0.96, 0), True),
        (Trial(0.92, 0), False),
    ],
)
def test_doing_well_on_the_calibration_data(trial, well):
    assert gate.does_well(trial, 0.99, 0.9) == well


def test_a_few_samples_that_agree_dont_prove_a_metric_that_moves_in_steps():
    def gated(samples):
        score = Score(samples, 0.9, None, 1, 0, Parity(), parts=(0.9,) * 10, coarse=True)
        return gate.on_score(score, score, 0.99).outcome

    assert (gated(60), gated(6000)) == ("not proven", "passed")
