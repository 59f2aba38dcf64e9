"""A generator's part of a shipped folder: its tokenizer, its limits and its self-check."""

import json
from pathlib import Path
from typing import Any

from modelrace.kinds.text_generation.generation import Generation
from modelrace.kinds.text_generation.predict import Generator, load_tokenizer_file
from modelrace.kinds.tokenizer_files import saved_tokenizer, ship_tokenizer
from modelrace.spec.shipping import Definition, ShippedKind, ShippedPreprocessing
from modelrace.spec.snapshot import TIMED, Snapshot

_CHECKED_TOKENS = 4


def ship_generator(snapshot: Snapshot, folder: Path, fixed_cache: bool) -> ShippedKind:
    ship_tokenizer(saved_tokenizer(snapshot.folder, snapshot.case), folder)
    listed, log_probabilities = (array[:, :_CHECKED_TOKENS] for array in snapshot.expected(TIMED))
    return ShippedKind(
        Definition.of(Generator),
        "text",
        ShippedPreprocessing(Definition.of(load_tokenizer_file), requirements=("tokenizers",)),
        [*snapshot.inputs(TIMED), listed],
        [log_probabilities],
        {"generation": _limits(snapshot, fixed_cache)},
    )


def _limits(snapshot: Snapshot, fixed_cache: bool) -> dict[str, Any]:
    generation = Generation(**snapshot.details)
    config = json.loads((snapshot.folder / "config.json").read_text())
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    most = positions if positions and not fixed_cache else generation.total_tokens
    end = config.get("eos_token_id")
    return {
        "new_tokens": generation.new_tokens,
        "longest_prompt": generation.prompt_tokens if fixed_cache else most - 1,
        "most_tokens": most,
        "end_of_text": end if isinstance(end, list) else [end],
    }
