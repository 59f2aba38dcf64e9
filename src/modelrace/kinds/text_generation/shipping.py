"""A generator's part of a shipped folder: its tokenizer, its limits and its self-check."""

import json
from pathlib import Path
from typing import Any

from modelrace.errors import ModelraceError
from modelrace.kinds.text_generation.generation import Generation
from modelrace.kinds.text_generation.predict import (
    CHAT_TEMPLATE_FILE,
    Generator,
    load_tokenizer_file,
    render_chat,
)
from modelrace.kinds.tokenizer_files import saved_tokenizer, ship_tokenizer
from modelrace.spec.shipping import Definition, ShippedKind, ShippedPreprocessing
from modelrace.spec.snapshot import TIMED, Snapshot

_CHECKED_TOKENS = 4
_NO_LIMIT = 1 << 30
_CONVERSATION = [
    {"role": "user", "content": "Is 2 < 3?"},
    {"role": "assistant", "content": "Yes."},
    {"role": "user", "content": 'And "é"?\n'},
]
_USAGE = "[--stream] [--chat | --no-chat] [--new-tokens N] TEXT...  continues or answers each text"


def ship_generator(snapshot: Snapshot, folder: Path, fixed_cache: bool) -> ShippedKind:
    tokenizer, generation = (
        saved_tokenizer(snapshot.folder, snapshot.case),
        Generation(**snapshot.details),
    )
    ship_tokenizer(tokenizer, folder)
    special = {name: t for name, t in tokenizer.special_tokens_map.items() if isinstance(t, str)}
    has_chat = _ship_chat_template(tokenizer, special, folder)
    if generation.chat and not has_chat:
        raise ModelraceError("its chat template gives another text without transformers")
    listed, log_probabilities = (array[:, :_CHECKED_TOKENS] for array in snapshot.expected(TIMED))
    settings = _limits(snapshot, fixed_cache, tokenizer.eos_token_id)
    requirements = ("tokenizers", "jinja2") if has_chat else ("tokenizers",)
    return ShippedKind(
        Definition.of(Generator),
        "text",
        ShippedPreprocessing(Definition.of(load_tokenizer_file), requirements=requirements),
        [*snapshot.inputs(TIMED), listed],
        [log_probabilities],
        {"generation": settings | {"chat": generation.chat, "special_tokens": special}},
        usage=_USAGE,
    )


def _ship_chat_template(tokenizer: Any, special: dict[str, str], folder: Path) -> bool:
    """Only if predict.py renders it as transformers does."""
    if not tokenizer.chat_template:
        return False
    try:
        template = tokenizer.get_chat_template()
        ours = render_chat(template, _CONVERSATION, special)
    except ValueError:
        return False
    if ours != tokenizer.apply_chat_template(
        _CONVERSATION, add_generation_prompt=True, tokenize=False
    ):
        return False
    (folder / CHAT_TEMPLATE_FILE).write_bytes(template.encode())
    return True


def _limits(snapshot: Snapshot, fixed_cache: bool, end_token: int | None) -> dict[str, Any]:
    generation = Generation(**snapshot.details)
    config = json.loads((snapshot.folder / "config.json").read_text())
    stated = config.get("max_position_embeddings") or config.get("n_positions")
    cached = max(generation.total_tokens, snapshot.windows.length if snapshot.windows else 0)
    most = cached if fixed_cache else generation.positions or stated or _NO_LIMIT
    end = config.get("eos_token_id")
    ends = [*(end if isinstance(end, list) else [end]), *generation.end_tokens, end_token]
    return {
        "new_tokens": generation.new_tokens,
        "longest_prompt": most - 1,
        "most_tokens": most,
        "end_of_text": [token for token in dict.fromkeys(ends) if token is not None],
    }
