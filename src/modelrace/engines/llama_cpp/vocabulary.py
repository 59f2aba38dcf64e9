"""A GGUF file's tokenizer, and whether llama.cpp then cuts text as the model's own does."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from tokenizers import Tokenizer

from modelrace.engines.llama_cpp.predict import llama_library
from modelrace.errors import Unsupported
from modelrace.runner.protocol import scratch
from modelrace.spec.graphs import DecoderGraph

# llama.cpp knows a tokenizer's way of splitting words only by name.
_SPLITTERS = ("gpt-2", "smollm", "qwen2", "llama-bpe", "tekken", "gpt-4o", "falcon")
_TEXTS = (
    "The ferry came in at 6:45, and the captain didn't say why. I'M SURE THEY'LL ASK.",
    "It costs $1,234,567.89, or 12% more than in 2019: 3 33 333 3333 33333.",
    "def f(x):\n    if x >= 10:\n\t\treturn [y**2 for y in x]  # done\n\n\nf(0)\n",
    "one  two   three \n four\n\n  5  6\r\nend ",
    "Über den Fluß, déjà vu, ¿qué? Привет, мир. 今天天气很好。 🙂👍",
    'CamelCase snake_case (https://example.org/a?b=1&c=2) "quoted"... well-known!!!',
)


def add_vocabulary(writer: Any, graph: DecoderGraph, size: int) -> None:
    """In the first form in which llama.cpp gives the model's own token ids, if there is one."""
    forms = _forms(graph)
    for form in forms:
        trial = gguf.GGUFWriter(file := scratch() / "vocabulary.gguf", "llama")
        _add(trial, graph, size, form)
        finish(trial)
        if not disagreement(file, graph):
            _add(writer, graph, size, form)
            return
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(size)


def finish(writer: Any) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def disagreement(file: Path, graph: DecoderGraph) -> str | None:
    """In words, the first text that llama.cpp gives other token ids than the model's tokenizer."""
    api, own = llama_library(), _tokenizer(graph)
    with _vocabulary_of(file) as vocabulary:
        if not own or api.llama_vocab_type(vocabulary) == api.LLAMA_VOCAB_TYPE_NONE:
            return "llama.cpp has no tokenizer that agrees with the model's"
        added = [token.content for token in own.get_added_tokens_decoder().values()]
        said = own.decode(graph.probe(1)[0][0].tolist(), skip_special_tokens=False)
        for text in (*_TEXTS, *added[:32], said.replace("\N{REPLACEMENT CHARACTER}", "")):
            ids = np.empty(len(raw := text.encode()) + 8, np.int32)
            room = np.ctypeslib.as_ctypes(ids), len(ids)
            found = ids[
                : api.llama_tokenize(vocabulary, raw, len(raw), *room, False, True)
            ].tolist()
            if found != own.encode(text, add_special_tokens=False).ids:
                return f"llama.cpp's tokenizer gives other ids than the model's for {text[:80]!r}"
    return None


def require_same_size(file: Path, graph: DecoderGraph) -> None:
    wanted = json.loads((graph.weights.parent / "config.json").read_text()).get("vocab_size")
    with _vocabulary_of(file) as vocabulary:
        found = llama_library().llama_vocab_n_tokens(vocabulary)
    if wanted and found != wanted:
        raise Unsupported(
            f"it has {found:,} tokens and the model {wanted:,}: it is another model's"
        )


@contextlib.contextmanager
def _vocabulary_of(file: Path) -> Iterator[Any]:
    api = llama_library()
    options = api.llama_model_default_params()
    options.vocab_only = True
    if not (model := api.llama_model_load_from_file(os.fsencode(file), options)):
        raise Unsupported("llama.cpp can't read it: it is damaged, or of a newer architecture")
    try:
        yield api.llama_model_get_vocab(model)
    finally:
        api.llama_model_free(model)


def _tokenizer(graph: DecoderGraph) -> Any:
    if not (file := graph.processor / "tokenizer.json").is_file():
        return None
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _forms(graph: DecoderGraph) -> tuple[str | bool, ...]:
    """Splitters for byte-level BPE. For SentencePiece's, whether a space goes before the text."""
    described = json.loads(own.to_str()) if (own := _tokenizer(graph)) else {"model": {}}
    if described["model"].get("type") != "BPE":
        return ()
    if described["model"].get("byte_fallback"):
        return (True, False)
    return _SPLITTERS if "ByteLevel" in json.dumps(described["pre_tokenizer"]) else ()


def _add(writer: Any, graph: DecoderGraph, size: int, form: str | bool) -> None:
    import transformers

    own, kinds = _tokenizer(graph), gguf.TokenType
    added, merges = own.get_added_tokens_decoder(), json.loads(own.to_str())["model"]["merges"]
    tokens = [own.id_to_token(index) for index in range(size)]
    types = [kinds.NORMAL if token else kinds.UNUSED for token in tokens]
    for index, token in enumerate(tokens):
        if index in added:
            types[index] = kinds.CONTROL if added[index].special else kinds.USER_DEFINED
        if isinstance(form, bool) and re.fullmatch("<0x[0-9A-F]{2}>", token or ""):
            types[index] = kinds.BYTE
    writer.add_token_list([token or f"[PAD{index}]" for index, token in enumerate(tokens)])
    writer.add_token_types(types)
    if isinstance(form, str):
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(form)
        # It insists on a merge. No text has a NUL, which byte-level BPE spells as Ā.
        writer.add_token_merges([" ".join(pair) for pair in merges] or ["Ā Ā"])
    else:
        ranks = {"".join(pair): rank for rank, pair in reversed(list(enumerate(merges)))}
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(ranks.get(token, len(merges))) for token in tokens])
        writer.add_add_space_prefix(form)
    named = transformers.PreTrainedTokenizerFast.from_pretrained(graph.processor)
    for add, token in (
        (writer.add_bos_token_id, named.bos_token_id),
        (writer.add_eos_token_id, named.eos_token_id),
        (writer.add_pad_token_id, named.pad_token_id),
    ):
        if token is not None:
            add(token)
    writer.add_add_bos_token(own.encode("a").ids[:1] == [named.bos_token_id])
    if named.chat_template:
        writer.add_chat_template(named.get_chat_template())
