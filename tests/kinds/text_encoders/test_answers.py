"""From outputs to answers and scores, with outputs that are made up."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score
from seqeval.metrics.sequence_labeling import get_entities
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from modelrace.evaluation.bootstrap import paired_interval
from modelrace.kinds.question_answering.predict import AnswerTokens
from modelrace.kinds.question_answering.scoring import Squad
from modelrace.kinds.sentence_embedding.metrics import Retrieval, neighbour_overlap
from modelrace.kinds.text_encoders.predict import by_length
from modelrace.kinds.text_encoders.ranking import Ranking
from modelrace.kinds.token_classification.predict import TaggerTokens, entity_spans
from modelrace.kinds.token_classification.scoring import EntityF1, first_tokens

PIECES = ["<s>", "</s>", "<unk>", "▁", "▁a", "▁b", "▁Oslo", "Ada", ",", "s", "東", "京"]
TAGS = ["O", "B-LOC", "I-LOC", "B-PER"]
TAG_OF = {"▁Oslo": 1, "東": 1, "京": 2, "▁": 3}


@pytest.fixture(scope="module")
def tokens(tmp_path_factory):
    """With SentencePiece's ways: words part only at spaces, and a space may be a token."""
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in PIECES], unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 0), ("</s>", 1)]
    )
    tokenizer.save(str((folder := tmp_path_factory.mktemp("pieces")) / "tokenizer.json"))
    steps = {"length": [2, 16], "overlap": 5, "pad_id": 2, "inputs": ["input_ids"], "tags": TAGS}
    steps |= {"longest_question": 5, "longest_answer": 3, "may_abstain": False}
    return lambda kind, side="right": kind({"preprocessing": steps | {"padded_on": side}}, folder)


def result_of(tokens, item, model):
    (rows,) = tokens.rows([item])
    (ids,) = tokens.padded(rows)
    assert ids.shape[1] <= 16
    return tokens.result(item, rows, [model(row[None]) for row in ids])


def tag_by_piece(ids):
    return [np.eye(4)[np.array([TAG_OF.get(piece, 0) for piece in PIECES])[ids]] * 9]


def test_an_entity_leaves_out_the_comma_and_the_space_that_its_word_has(tokens):
    found = result_of(tokens(TaggerTokens), "a Oslos, Ada b東京", tag_by_piece)["entities"]
    assert [(e["label"], e["start"], e["end"], e["text"]) for e in found] == [
        ("LOC", 2, 7, "Oslos"),
        ("PER", 9, 12, "Ada"),
        ("LOC", 14, 16, "東京"),
    ]


@given(
    st.lists(st.sampled_from(["a", "bs", "Oslo"]), max_size=80), st.sampled_from(["left", "right"])
)
def test_windows_find_each_entity_of_a_long_text_once(tokens, words, side):
    text = " ".join(words)
    found = result_of(tokens(TaggerTokens, side), text, tag_by_piece)["entities"]
    assert [e["start"] for e in found] == [i for i, letter in enumerate(text) if letter == "O"]


def test_a_word_is_scored_by_its_first_token(tokens):
    words = ["Ada", "as", "Ada", "Oslo,", "b"]
    encoding = tokens(TaggerTokens).tokenizer.encode(" ".join(words), add_special_tokens=False)
    firsts = [encoding.word_ids.index(word) for word in range(len(words))]
    assert first_tokens(words, encoding.offsets) == firsts == [0, 2, 4, 6, 8]
    assert first_tokens(["a", "\xad", "b"], [(0, 1), (4, 5)]) == [0, None, 1]


@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 30))
def test_the_answer_is_found_wherever_it_is_and_never_in_the_question(tokens, before, after, asked):
    context = " ".join([*["a"] * before, "Oslo", *["b"] * after])
    item = " ".join(["Oslo"] * asked), context
    found = result_of(tokens(AnswerTokens), item, lambda ids: [(ids == 6) * 9.0] * 2)
    assert (found["answer"], found["start"]) == ("Oslo", 2 * before)


def test_an_answer_is_no_longer_than_its_limit_and_an_empty_context_has_none(tokens):
    def far_apart(ids):
        return [(ids == 6) * 9.0, (ids == 5) * 5.0 + (ids == 4) * np.arange(ids.shape[1]) / 99]

    assert result_of(tokens(AnswerTokens), ("s", "Oslo a a b"), far_apart)["answer"] == "Oslo a a"
    assert result_of(tokens(AnswerTokens), ("s", ""), far_apart)["answer"] == ""


def schemes(places):
    return st.lists(st.sampled_from(["O", *(f"{p}-{kind}" for p in places for kind in "XY")]))


@given(schemes("BIES"))
def test_shipped_entities_are_those_that_seqeval_scores(tags):
    assert entity_spans(tags) == get_entities(tags)


def test_entity_f1_is_seqevals_in_any_scheme_and_case():
    found = [["B-LOC", "I-LOC", "O", "B-PER"], ["B-PER", "B-PER", "O", "B-LOC"]]
    right = [["B-LOC", "I-LOC", "O", "O"], ["B-PER", "B-PER", "O", "B-PER"]]
    iob1 = [["I-loc", "I-loc", "O", "O"], ["I-PER", "B-PER", "O", "I-PER"]]
    bilou = [["B-LOC", "L-LOC", "O", "O"], ["U-PER", "S-PER", "O", "U-PER"]]
    for spelt in (right, iob1, bilou):
        metric = EntityF1(TAGS)
        for own, label in zip(found, spelt, strict=True):
            metric.add([np.array([*map(TAGS.index, own)])], label)
        assert metric.value() == pytest.approx(f1_score(right, found)) == 2 / 3


def test_ranks_by_hand_and_ties_and_nan_count_against_a_model():
    mrr, ndcg = Ranking("mrr").of_query, Ranking("ndcg").of_query
    assert mrr(np.array([0.1, 0.9, 0.5]), [0, 0, 1]) == 1 / 2
    assert mrr(np.zeros(4), [1, 0, 0, 0]) == mrr(np.array([np.nan, 0, 0, 0]), [1, 0, 0, 0]) == 1 / 4
    best = 2 + 1 / math.log2(3) + 1 / 2
    assert ndcg(np.array([3.0, 2, 1]), [1, 0, 2, 1]) == pytest.approx((1 + 2 / 2) / best)
    assert ndcg(np.array([3.0, 2, 1]), [0.5, 0, 1, 0.5]) == pytest.approx((1 + 2 / 2) / best)


@pytest.mark.parametrize(("similarity", "expected"), [("cosine", 1), ("dot", 1 / 2)])
def test_a_query_searches_the_whole_corpus_by_the_models_similarity(similarity, expected):
    metric = Retrieval("mrr", similarity)
    for id_, vector in {"a": [9.0, 9], "b": [1.0, 0], "c": [0.0, 1]}.items():
        metric.add([np.array([vector])], {"id": id_})
    metric.add([np.array([[1.0, 0]])], {"grades": {"b": 1.0}})
    assert metric.value() == expected


@pytest.mark.parametrize(
    ("span", "answers", "f1", "exact"),
    [
        ((0, 15), ["Oslo", "old ferry"], 1, 1),
        ((8, 13), ["old ferry"], 2 / 3, 0),
        ((0, 0), [], 1, 1),
        ((4, 7), [], 0, 0),
    ],
)
def test_squads_metrics_by_hand(span, answers, f1, exact):
    label = {"context": "The old Ferry, at last", "answers": answers}
    found = [
        Squad(name).numbers_of([np.array(span)], label) for name in ("squad-f1", "exact-match")
    ]
    assert found == pytest.approx([f1, exact])


def test_neighbours_see_what_the_cosine_hides():
    generator = np.random.default_rng(0)
    eager, other = 1 + generator.normal(0, 0.05, (2, 600, 16))
    assert neighbour_overlap(eager * 3, eager) == 1
    assert neighbour_overlap(other, eager) < 0.05
    assert neighbour_overlap(eager[:3], eager[:3]) is None


def test_the_paired_interval_covers_the_true_change_in_f1():
    def scored(seed, count):
        """Some sentences are much harder, and the contestant loses one entity in ten."""
        generator = np.random.default_rng(seed)
        entities = generator.integers(1, 6, count)
        right = generator.binomial(entities, generator.random(count))
        own, eager = EntityF1(TAGS), EntityF1(TAGS)
        for metric, found in ((own, generator.binomial(right, 0.9)), (eager, right)):
            metric._kept = [*zip(2 * found, 2 * entities, strict=True)]
        return own, eager

    intervals = [paired_interval(*scored(seed, 300), 300) for seed in range(40)]
    assert sum(low <= -0.05 <= high for low, high in intervals) >= 36
    assert np.mean([high - low for low, high in intervals]) < 0.04  # unpaired, it is 0.11


@given(st.lists(st.integers(1, 512)), st.integers(1, 32))
def test_batches_hold_each_row_once_and_little_padding(lengths, most):
    batches = list(by_length(lengths, most))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for own in ([lengths[index] for index in batch] for batch in batches):
        assert len(own) <= most and max(own) <= 1.5 * min(own) + 8
