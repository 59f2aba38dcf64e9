"""Running a GGUF file. This source is copied into a shipped predict.py."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.models.greedy import GreedyDecoder
from modelrace.spec.arrays import Array

GGUF_FILE = "model.gguf"


def decoders(folder: Path, settings: dict[str, Any]) -> Iterator[GreedyDecoder]:
    yield GreedyDecoder(LlamaContext(folder / GGUF_FILE, settings).step)


def llama_library() -> Any:
    import llama_cpp

    logging.getLogger("llama-cpp-python").setLevel(logging.ERROR)
    llama_cpp.llama_backend_init()
    return llama_cpp


class LlamaContext:
    """A model and its KV cache. Each row of the batch is a sequence of its own."""

    def __init__(self, file: Path, settings: Mapping[str, Any]) -> None:
        self._api = api = llama_library()
        options = api.llama_model_default_params()
        options.n_gpu_layers = 0
        self._model = api.llama_model_load_from_file(os.fsencode(file), options)
        if not self._model:
            raise RuntimeError(f"llama.cpp can't load {file.name}.")
        self._words = api.llama_vocab_n_tokens(api.llama_model_get_vocab(self._model))
        self._settings, self._context = (
            settings,
            self._new_context(settings, settings["cache_tokens"]),
        )
        self._room: int = api.llama_n_ctx_seq(self._context)
        self.threads: int = api.llama_n_threads(self._context)
        self._most: int = api.llama_n_batch(self._context)
        self._batch = api.llama_batch_init(self._most, 0, 1)

    def step(self, ids: Array, mask: Array, positions: Array) -> Array:
        api, batch = self._api, self._batch
        if ids.shape == mask.shape:
            api.llama_memory_clear(api.llama_get_memory(self._context), False)
        if mask.shape[1] > self._room:
            self._grow(2 * mask.shape[1])
        rows, columns = np.nonzero(mask[:, -ids.shape[1] :])  # padding is simply left out
        entries = np.c_[rows, columns, ids[rows, columns], positions[rows, columns]].tolist()
        logits = np.empty((len(ids), self._words), np.float32)
        for start in range(0, len(entries), self._most):
            part = entries[start : start + self._most]
            for index, (row, column, token, position) in enumerate(part):
                batch.token[index], batch.pos[index] = token, position
                batch.n_seq_id[index], batch.seq_id[index][0] = 1, row
                batch.logits[index] = column == ids.shape[1] - 1
            batch.n_tokens = len(part)
            if code := api.llama_decode(self._context, batch):
                raise RuntimeError(f"llama.cpp can't decode these tokens (code {code}).")
            for index, (row, *_) in enumerate(part):
                if batch.logits[index]:
                    pointer = api.llama_get_logits_ith(self._context, index)
                    logits[row] = np.ctypeslib.as_array(pointer, (self._words,))
        return logits

    def _new_context(self, settings: Mapping[str, Any], tokens: int) -> Any:
        api = self._api
        options = api.llama_context_default_params()
        # It rounds each sequence's share up to this, and cuts a batch to the whole.
        options.n_ctx = settings["batch"] * -(-tokens // 256) * 256
        options.n_seq_max = settings["batch"]
        options.n_threads = options.n_threads_batch = settings["threads"]
        if settings["fp32_cache"]:
            options.type_k = options.type_v = api.GGML_TYPE_F32
            options.flash_attn_type = api.LLAMA_FLASH_ATTN_TYPE_DISABLED
        if not (context := api.llama_init_from_model(self._model, options)):
            raise RuntimeError(f"llama.cpp can't make a cache of {tokens} tokens.")
        return context

    def _grow(self, tokens: int) -> None:
        """Its cache has a fixed size, so what it holds moves to a larger one."""
        api, larger = self._api, self._new_context(self._settings, tokens)
        for row in range(self._settings["batch"]):
            state = np.empty(api.llama_state_seq_get_size(self._context, row), np.uint8)
            held = np.ctypeslib.as_ctypes(state), state.size, row
            api.llama_state_seq_get_data(self._context, *held)
            if not api.llama_state_seq_set_data(larger, *held):
                raise RuntimeError(f"llama.cpp can't grow its cache to {tokens} tokens.")
        api.llama_free(self._context)
        self._context, self._room = larger, api.llama_n_ctx_seq(larger)
