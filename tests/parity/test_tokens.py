from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from modelrace.kinds.text_generation.session import GenerationSession
from modelrace.models.greedy import GreedyDecoder, fixed_inputs
from modelrace.parity.tokens import compare_low_bit_steps, compare_steps, compare_tokens, likeliest
from modelrace.spec.graphs import MAIN, LoadedDecoder

PROMPT = [np.array([[3, 1]]), np.ones((1, 2), np.int64)]


def by_position(logits):
    return GreedyDecoder(lambda ids, mask, positions: logits[positions[:, -1] - 1])


def answer(logits):
    steps = [likeliest(each) for _, each in by_position(logits).decode(PROMPT, len(logits))]
    return [np.stack(part, 1) for part in zip(*steps, strict=True)]


def problems(eager, other):
    expected, step = answer(eager), by_position(other)
    tokens = np.stack(list(step.generate(PROMPT, len(eager))), 1)
    return (
        compare_steps(step, PROMPT, expected, 1e-4, "").problem,
        compare_tokens(expected, tokens, 1e-4, "").problem,
    )


@given(st.integers(0, 999), st.integers(0, 5), st.integers(1, 29))
def test_another_token_passes_only_at_a_near_tie(seed, step, rank):
    eager = np.random.default_rng(seed).permuted(np.tile(np.arange(30.0), (6, 1)), axis=1)
    best, rival = np.argsort(-eager[step])[[0, rank]]
    other = eager.copy()
    other[step, rival] = eager[step, best] + 1e-5
    guided, free = problems(eager, other)
    assert guided and f"token {step + 1} is not eager's" in free
    eager[step, rival] = eager[step, best] - 1e-5
    assert problems(eager, other) == (None, None)


def test_an_offset_in_the_logits_neither_fails_nor_excuses():
    eager = np.tile(np.arange(30.0), (3, 1)) - 1000
    assert problems(eager, eager + 7) == (None, None)
    other = eager.copy()
    other[2, 27] += 0.05
    assert "is off by" in problems(eager, other)[0]


def test_nan_logits_fail():
    eager = np.tile(-np.arange(30.0), (3, 1))
    assert "NaN" in problems(eager, eager * np.nan)[0]


def test_a_short_text_fails():
    expected = answer(np.tile(np.arange(30.0), (3, 1)))
    assert "made 2 tokens" in compare_tokens(expected, expected[0][:, :2, 0], 1e-4, "").problem


def test_end_of_text_doesnt_shorten_the_run():
    graph = LoadedDecoder(None, GreedyDecoder(lambda *_: np.array([[1.0, 0.0]])))
    snapshot = SimpleNamespace(details={"prompt_tokens": 2, "new_tokens": 5})
    session = GenerationSession(snapshot, {MAIN: graph}, None, False)
    assert session.bind(PROMPT)().tolist() == [[0] * 5]
    assert len(session.first_token_ms(9)) == 1


def test_a_fixed_cache_shows_a_token_only_itself_and_real_ones_before_it():
    _, bias, _, slots = fixed_inputs(np.ones((1, 2)), np.array([[0, 1, 1, 1]]), None, 6)
    assert slots.tolist() == [2, 3]
    assert (bias[0, 0] == 0).astype(int).tolist() == [[0, 1, 1, 0, 0, 0], [0, 1, 1, 1, 0, 0]]


def test_in_few_bits_an_odd_step_passes_and_a_cache_that_breaks_late_doesnt():
    generator = np.random.default_rng(0)
    eager = 3 * generator.standard_normal((200, 30))
    other = eager + 0.1 * generator.standard_normal(eager.shape)
    other[50] += 2 * generator.standard_normal(30)
    assert not compare_low_bit_steps(by_position(other), PROMPT, answer(eager), 0.1, "").problem
    other[185:] = other[0]
    problem = compare_low_bit_steps(by_position(other), PROMPT, answer(eager), 0.1, "").problem
    assert "KL divergence" in problem and "from token 177" in problem
