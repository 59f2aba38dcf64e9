"""Reading a speech model's features, prompt and alphabet from its own processor."""

import itertools
import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput, unknown_name
from modelrace.kinds.encoder_decoders.planning import generation_config, plain_search, plan_decoding
from modelrace.kinds.speech_recognition.predict import Audio
from modelrace.models.encoder_decoder import own_cache
from modelrace.models.sequence_decoding import StepDecoder
from modelrace.models.sources.built import Built
from modelrace.spec.cases import Case
from modelrace.spec.graphs import Search

_WINDOW_S, _SHORTEST_S = 30, 0.1
_SHOWING_A_LANGUAGE = 5


def plan_speech(case: Case, built: Built, survey: Survey | None, folder: Path) -> dict[str, Any]:
    if built.main_input not in ("input_features", "input_values") or not built.processor:
        raise BadInput(f"{case.name} takes no audio.")
    processor, config = built.processor(), built.model.config
    settings = _plan_features(case, processor.feature_extractor, folder)
    if not getattr(config, "is_encoder_decoder", False):
        return settings | _plan_ctc(case, processor.tokenizer, config)
    generation, vocabulary = generation_config(built), processor.tokenizer.get_vocab()
    search, languages = plain_search(case, generation, config), dict[int, str]()
    if is_whisper := "<|notimestamps|>" in vocabulary:
        search, languages = _whisper_search(case, search, generation, vocabulary)
    settings |= plan_decoding(case, built, processor.tokenizer, generation, search, folder)
    language = languages.get(search["prompt"][1], "en") if is_whisper else None
    if search["languages"] and survey:
        audio, decoder = (
            Audio({"preprocessing": settings}, folder),
            StepDecoder(own_cache(built.model)),
        )
        heard: Counter[int] = Counter()
        for sample in itertools.islice(survey.dataset.samples(), _SHOWING_A_LANGUAGE):
            window = audio.windows(sample.value.open(sample.where, settings["rate"]))[0]
            heard[decoder.generate(audio.features(window)[None], search, 0)[1]] += 1
        language = languages[heard.most_common(1)[0][0]]
    spellings = getattr(processor.tokenizer, "english_spelling_normalizer", None)
    if not spellings and language == "en" and (file := built.find_file("normalizer.json")):
        spellings = json.loads(file.read_text("utf-8"))
    normaliser = "english" if language == "en" else "basic"
    return settings | {"normaliser": normaliser, "language": language, "spellings": spellings or {}}


def _plan_features(case: Case, extractor: Any, folder: Path) -> dict[str, Any]:
    """Ours, which need no transformers, if they are the extractor's."""
    rate, is_mel = extractor.sampling_rate, hasattr(extractor, "n_samples")
    if is_mel:
        np.save(
            folder / "mel_filters.npy", np.array(extractor.mel_filters.T, np.float32, order="C")
        )
    settings = {
        "rate": rate,
        "longest": extractor.n_samples if is_mel else _WINDOW_S * rate,
        "shortest": round(_SHORTEST_S * rate),
        "hop": extractor.hop_length if is_mel else None,
        "normalise": bool(getattr(extractor, "do_normalize", False)),
    }
    noise = np.random.default_rng(0).normal(0.01, 0.1, min(rate, settings["longest"]))
    noise = noise.astype(np.float32)
    theirs = np.asarray(extractor(noise, sampling_rate=rate)[extractor.model_input_names[0]][0])
    ours = Audio({"preprocessing": settings}, folder).features(noise)
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, atol=1e-3):
        raise BadInput(
            f"{case.name} has a {type(extractor).__name__}. modelrace makes Whisper's log-mel "
            "features and plain waveforms, and this gives neither."
        )
    return settings


def _plan_ctc(case: Case, tokenizer: Any, config: Any) -> dict[str, Any]:
    if case.new_tokens:
        raise BadInput(f"--new-tokens doesn't apply to {case.name}, which is a CTC model.")
    if case.language and getattr(config, "adapter_attn_dim", None):
        raise BadInput(f"modelrace doesn't switch the language adapters of {case.name}.")
    spelt = {tokenizer.pad_token: "", getattr(tokenizer, "word_delimiter_token", None): " "}
    tokens = tokenizer.convert_ids_to_tokens(list(range(config.vocab_size)))
    letters = [spelt.get(token, token or "") for token in tokens]
    letters = (
        [each.lower() for each in letters]
        if getattr(tokenizer, "do_lower_case", False)
        else letters
    )
    alphabet = "".join(each for each in letters if len(each) == 1)
    has_one_case = alphabet in (alphabet.lower(), alphabet.upper())
    return {"letters": letters, "normaliser": "case" if has_one_case else None}


def _whisper_search(
    case: Case, search: Search, generation: Any, vocabulary: dict[str, int]
) -> tuple[Search, dict[int, str]]:
    """With each language's code, by its token."""
    from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

    asked = case.language or getattr(generation, "language", None)
    code = asked and asked.lower().strip("<|>")
    code = TO_LANGUAGE_CODE.get(code) or (code and code.replace("_", "-").partition("-")[0])
    tokens = {each: vocabulary[f"<|{each}|>"] for each in LANGUAGES if f"<|{each}|>" in vocabulary}
    start, plain = search["prompt"][0], vocabulary["<|notimestamps|>"]
    if not (tokens and getattr(generation, "is_multilingual", True)):
        if code not in (None, "en"):
            raise BadInput(f"{case.name} knows only English, and not {asked}.")
        search["prompt"] = [start, plain]
        return search, {}
    if code and code not in tokens:
        raise unknown_name("language", str(asked), tokens)
    first = tokens.get(code or "en", min(tokens.values()))
    search["prompt"] = [start, first, vocabulary["<|transcribe|>"], plain]
    search["languages"] = [] if code else sorted(tokens.values())
    return search, {token: each for each, token in tokens.items()}
