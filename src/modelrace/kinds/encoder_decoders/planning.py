"""How an encoder-decoder's search starts and ends, from its generation config."""

import shutil
from pathlib import Path
from typing import Any

from modelrace.errors import BadInput, ModelraceError
from modelrace.kinds.encoder_decoders.predict import MarianVocabulary
from modelrace.kinds.tokenizer_files import ship_tokenizer
from modelrace.models.sources.built import Built
from modelrace.spec.cases import Case
from modelrace.spec.graphs import Search
from modelrace.spec.snapshot import PROCESSOR_FOLDER

_NEW_TOKENS = 256
_NOT_GREEDY = {"num_beams": 1, "no_repeat_ngram_size": 0, "min_length": 0, "repetition_penalty": 1}


def generation_config(built: Built) -> Any:
    """A model that is built without its pretrained weights has only the defaults."""
    from transformers import GenerationConfig

    file = built.find_file("generation_config.json")
    return GenerationConfig.from_pretrained(file.parent) if file else built.model.generation_config


def plain_search(case: Case, generation: Any, config: Any) -> Search:
    def setting(name: str) -> Any:
        found = getattr(generation, name, None)
        return getattr(config, name, None) if found is None else found

    start, ends = setting("decoder_start_token_id"), setting("eos_token_id")
    if start is None:
        raise BadInput(f"The config of {case.name} has no decoder_start_token_id.")
    forced = setting("forced_bos_token_id")
    banned = [word for word, *more in setting("bad_words_ids") or () if not more]

    def known(ids: Any) -> list[int]:
        return [each for each in ids or () if each < _vocabulary_size(config)]

    return Search(
        prompt=[start] if forced is None else [start, forced],
        languages=[],
        ends=known([ends] if isinstance(ends, int) else ends),
        suppressed=known([*(setting("suppress_tokens") or ()), *banned]),
        suppressed_first=known(setting("begin_suppress_tokens")),
    )


def plan_decoding(
    case: Case, built: Built, tokenizer: Any, generation: Any, search: Search, folder: Path
) -> dict[str, Any]:
    """The tokenizer and the generation config are saved in `folder`."""
    config: Any = built.model.config
    tokenizer.save_pretrained(folder / PROCESSOR_FOLDER)
    generation.to_json_file(folder / PROCESSOR_FOLDER / "generation_config.json")
    _save_vocabulary(case, tokenizer, folder)
    limits = (
        getattr(config, name, None) for name in ("max_target_positions", "max_position_embeddings")
    )
    count, room = case.new_tokens or _NEW_TOKENS, next(filter(None, limits), None)
    return {
        "search": search,
        "new_tokens": min(count, room - len(search["prompt"])) if room else count,
        # Those that were added come last, and a runtime may take them for a part of the prompt.
        "ordinary_tokens": min(tokenizer.vocab_size, _vocabulary_size(config)),
        "not_applied": [
            f"{name}={value}"
            for name, plain in _NOT_GREEDY.items()
            if (value := getattr(generation, name, None)) not in (None, plain)
        ],
    }


def _save_vocabulary(case: Case, tokenizer: Any, folder: Path) -> None:
    """In the form that a shipped folder reads without transformers."""
    if hasattr(tokenizer, "spm_source") and not tokenizer.separate_vocabs:
        for name in MarianVocabulary.files:
            shutil.copyfile(folder / PROCESSOR_FOLDER / name, folder / name)
        return
    try:
        ship_tokenizer(tokenizer, folder)
    except ModelraceError as error:
        raise BadInput(f"{case.name} can't be raced: {error}.") from error


def _vocabulary_size(config: Any) -> int:
    return int(config.get_text_config(decoder=True).vocab_size)
