import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.parity.tokens import least_divergence, likeliest, log_probabilities
from modelrace.race import gate
from modelrace.report.generation import generation_tables
from modelrace.spec.scores import Score, Trial
from modelrace.store.result_row import ResultRow
from modelrace.suite.load import load_suite


@pytest.mark.parametrize(
    ("given_gate", "perplexity", "share"),
    [(None, 1.05, 0.99), ("1.2", 1.2, 0.99), ("110%", 1.1, 0.99), (0.9, 1.1, 0.9)],
)
def test_a_gate_is_a_multiple_or_a_share(given_gate, perplexity, share):
    suite = load_suite("hf:a/b", {"gate": given_gate})
    assert (suite.most_perplexity, suite.least_share) == (perplexity, share)


@pytest.mark.parametrize(
    ("value", "change", "outcome"),
    [(104, (3, 4.9), "passed"), (104, (2, 6), "not proven"), (106, (4, 8), "failed")],
)
def test_the_point_estimate_decides_and_the_interval_proves(value, change, outcome):
    score = Score(9, value, None, 1, 0, None, change=change, eager_value=100)
    assert gate.on_perplexity(score, 1.05).outcome == outcome


def test_a_recipe_that_only_grows_less_sure_doesnt_pass_its_trial():
    sound, flat = (Trial(1, 0, score=99, eager_score=100, kl_divergence=kl) for kl in (0.01, 0.5))
    assert gate.generates_well(sound, 1.05) and not gate.generates_well(flat, 1.05)


@given(st.integers(0, 999), st.integers(1, 30), st.floats(0, 3))
def test_divergence_over_the_likeliest_tokens_never_exceeds_the_whole(seed, ranks, noise):
    generator = np.random.default_rng(seed)
    logits = 3 * generator.standard_normal((4, 30))
    eager, own = map(
        log_probabilities, (logits, logits + noise * generator.standard_normal((4, 30)))
    )
    ids, wanted = likeliest(logits, ranks)
    least = least_divergence(wanted, np.take_along_axis(own, ids, -1))
    whole = (np.exp(eager) * (eager - own)).sum(-1)
    assert (least >= -1e-6).all() and (least <= whole + 1e-6).all()
    assert ranks < 30 or least == pytest.approx(whole, abs=1e-6)


def test_each_level_of_loss_names_a_faster_contestant():
    def row(name, ratio, speedup, column="speedup"):
        figures = {column + end: speedup for end in ("", "_low", "_high")}
        quality = {"perplexity_ratio": ratio, "kl_divergence": math.log(ratio), "agreement": 1}
        gated = {"gate_measure": "perplexity", "gate_limit": 1.05, "rank": column == "speedup"}
        return vars(ResultRow(contestant=name, **figures, **quality, **gated))

    rows = [row("a", 1.002, 3), row("b", 1.04, 3.3), row("slow", 1.015, 2)]
    _, levels = generation_tables([*rows, row("c", 1.24, 4.5, "refused_speedup")], "")
    assert [cells[:2] for cells in levels.rows] == [["1.01", "a"], ["1.05", "b"], ["1.25", "c"]]
