"""Scoring tokenises with the code that is shipped, and gets what transformers would give."""

import pytest

from modelrace.datasets.samples import Sample
from modelrace.kinds.text_classification import preprocess
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import PROCESSOR_FOLDER
from modelrace.spec.targets import Target

NAMES = ["input_ids", "attention_mask", "token_type_ids"]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "film", "[", "]", "pad"]


@pytest.mark.parametrize("splits_special_tokens", [False, True])
@pytest.mark.parametrize("left_padded", [False, True])
def test_texts_and_pairs_get_transformers_tokens(tmp_path, left_padded, splits_special_tokens):
    import transformers

    tokenizer = transformers.BertTokenizer(
        vocab={word: number for number, word in enumerate(WORDS)},
        split_special_tokens=splits_special_tokens,
    )
    tokenizer.save_pretrained(tmp_path / PROCESSOR_FOLDER)
    tokenizer.padding_side = "left" if left_padded else "right"
    settings = {
        "tokens": 9,
        "token_inputs": NAMES,
        "tokens_by_name": True,
        "left_padded": left_padded,
    }
    preprocessor = preprocess.TextPreprocessor(
        settings, tmp_path, Case("net", Target.parse("builtin:tcn"))
    )
    assert (preprocessor._shipped_encoder() is None) == splits_special_tokens
    for value in ("good film", ("bad",), ("good", "[PAD] film"), ("film " * 9, "bad")):
        texts = value if isinstance(value, tuple) else (value,)
        theirs = tokenizer(*texts, padding="max_length", truncation=True, max_length=9)
        ours = preprocessor.input_of(Sample("a text", value))
        assert {name: ours[name].tolist() for name in NAMES} == dict(theirs)
    assert preprocessor.count_cut([Sample("", "good"), Sample("", ("film " * 9, "bad"))]) == 1
