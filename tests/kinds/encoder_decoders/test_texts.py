"""Audio features and windows, the metrics of texts, and when two texts agree."""

from types import SimpleNamespace

import jiwer
import numpy as np
import pytest
import sacrebleu
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from modelrace.datasets.samples import Recording
from modelrace.kinds.encoder_decoders.session import compare_texts
from modelrace.kinds.speech_recognition.metrics import WordErrorRate
from modelrace.kinds.speech_recognition.predict import log_mel, split_at_pauses
from modelrace.kinds.text2text_generation.metrics import Bleu, Chrf
from modelrace.race import gate
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Score
from transcribers import RATE, sentences, tones


@pytest.mark.parametrize("seconds", [0.01, 3.3, 29.99, 30])
def test_log_mel_features_are_whispers(seconds):
    from transformers import WhisperFeatureExtractor

    extractor, samples = WhisperFeatureExtractor(), tones(seconds, 0)
    filters = extractor.mel_filters.T.astype("f")
    ours = log_mel(samples, filters, {"longest": 30 * RATE, "hop": 160})
    assert np.allclose(ours, extractor(samples, sampling_rate=RATE).input_features[0], atol=1e-3)


@given(st.integers(1, 5000), st.integers(0, 99))
def test_windows_hold_every_sample_once(count, seed):
    samples = np.random.default_rng(seed).normal(size=count)
    windows = split_at_pauses(samples, 600, 20)
    assert np.array_equal(np.concatenate(windows), samples) and max(map(len, windows)) <= 600
    assert min(map(len, windows)) >= min(count, 100)


def test_a_window_ends_in_a_pause():
    samples = np.ones(1000)
    samples[470:490] = 0
    assert 470 < len(split_at_pauses(samples, 600, 20)[0]) < 490


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 8000), ("a.flac", 48000), ("a.mp3", 44100)])
def test_any_rate_and_stereo_give_the_same_sound(name, rate, tmp_path):
    samples = tones(1, 0, rate)
    soundfile.write(tmp_path / name, np.stack([samples * 1.5, samples * 0.5], 1), rate)
    heard = Recording(tmp_path / name).open(name, RATE)
    assert len(heard) == RATE and np.abs(heard - tones(1, 0))[200:-200].max() < 0.03


@given(st.integers(0, 999))
@settings(max_examples=15)
def test_a_resample_has_the_score_that_the_library_gives_those_sentences(seed):
    references = [*sentences(6, seed), "a", "go home"]
    texts = [f"{text} dawn".replace("the", "a") for text in references[:-1]] + [""]
    chosen = np.random.default_rng(seed).integers(0, 8, 8)
    libraries = {
        Chrf(): lambda own, wanted: sacrebleu.corpus_chrf(own, [wanted]).score,
        Bleu(): lambda own, wanted: sacrebleu.corpus_bleu(own, [wanted]).score,
        WordErrorRate({"normaliser": None}): lambda own, wanted: jiwer.wer(wanted, own),
    }
    for metric, library in libraries.items():
        for text, reference in zip(texts, references, strict=True):
            metric.add([np.array(text)], reference)
        assert metric.value() == pytest.approx(library(texts, references))
        drawn = ([each[index] for index in chosen] for each in (texts, references))
        assert metric.value_on(chosen) == pytest.approx(library(*drawn))


@pytest.mark.parametrize(
    ("words", "eager", "own", "fails"),
    [(376, 58, 61, False), (376, 58, 62, True), (376, 58, 20, False), (40, 2, 3, False),
     (40, 2, 4, True), (400, 0, 3, False), (400, 0, 5, True)],
)  # fmt: skip
def test_the_gate_goes_by_word_accuracy_and_one_word_never_fails_it(words, eager, own, fails):
    def score(errors):
        rate = {"direction": -1, "step": 1 / words, "is_error_rate": True}
        return Score(20, errors / words, None, 1, 0, Parity(), **rate)

    gated = gate.on_score(score(own), score(eager), 0.99)
    assert gated.value == pytest.approx((words - own) / (words - eager))
    assert (gated.outcome == "failed") == fails


def test_texts_may_part_only_at_a_near_tie():
    behaviour = SimpleNamespace(output_scales=(10.0,))
    snapshot = SimpleNamespace(details={"search": {"prompt": [0, 9]}}, behaviour=behaviour)

    def problem(tokens, scores):
        eager = [np.array([[0, 9, 5, 6, 1]]), np.array([[-0.1, -0.7, -0.2]])]
        outputs = [np.array([tokens]), np.array([scores])]
        return compare_texts(snapshot, eager, outputs, 1e-4, "").problem

    assert problem([0, 9, 5, 7, 8, 1], [-0.1, -0.7001, -2, -3]) is None
    assert "token 2" in problem([0, 9, 5, 7, 1], [-0.1, -0.5, -0.2])
    assert "log-probability" in problem([0, 9, 5, 6, 1], [-0.1, -0.7, -0.3])
    assert "made 2 tokens" in problem([0, 9, 5, 6], [-0.1, -0.7])
    assert "language" in problem([0, 8, 5, 6, 1], [-0.1, -0.7, -0.2])
