import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.history import rules
from modelrace.spec.answers import distance, sketch
from support import OWN, row

INPUTS = [np.ones(3)]


@given(st.integers(0, 999), st.integers(1, 3000), st.sampled_from([1e-6, 1e-2, 1]))
def test_the_distance_of_sketches_is_about_that_of_the_answers(seed, size, noise):
    before, change = np.random.default_rng(seed).standard_normal((2, size))
    moved = distance(sketch(INPUTS, [before]), sketch(INPUTS, [before + noise * change]))
    true = noise * np.linalg.norm(change) / np.linalg.norm(before)
    assert true / 4 - 1e-6 < moved < 4 * true + 1e-6


@pytest.mark.parametrize(
    ("inputs", "output", "required", "outcome"),
    [
        (INPUTS, np.arange(5) + 1e-6, True, None),
        (INPUTS, np.arange(5.0)[::-1], False, "changed"),
        (INPUTS, np.arange(6.0), True, "regression"),
        ([np.zeros(3)], np.arange(5.0), False, None),
        ([np.zeros(3)], np.arange(5.0), True, "regression"),
    ],
)
def test_a_check_of_answers_that_cant_be_made_doesnt_pass(inputs, output, required, outcome):
    good = {"latency_p50_ms": 1.0, "tolerance": 1e-4}
    before = row("eager", answers=sketch(INPUTS, [np.arange(5.0)]), **good)
    after = row("eager", answers=sketch(inputs, [output]), **good)
    found = rules.judge(before, after, [], None, rules.Thresholds(same_answers=required))
    assert {each.measure: each.outcome for each in found}.get("answers") == outcome


def test_a_negated_model_is_remarked_and_can_fail_the_check(race_on_server, cli, store):
    options = {"input_shape": "1,3", "engines": "eager", "compare": True}
    for factor in (1.0, -1.0):
        race_on_server(f"{OWN}:Scaled", args={"factor": factor}, **options)
    _, out, _ = cli("compare", "--store", store, "--threshold", "0.99")
    assert "answers differ from the baseline's by about 2 of their size" in " ".join(out.split())
    code, out, _ = cli("compare", "--store", store, "--require-same-answers", "--json")
    assert (code, '"measure": "answers", "outcome": "regression"' in " ".join(out.split())) == (
        1,
        True,
    )
