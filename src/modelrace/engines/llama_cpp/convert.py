"""Writing a Hugging Face decoder as a GGUF file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from modelrace.engines.llama_cpp.vocabulary import add_vocabulary, finish
from modelrace.errors import Unsupported
from modelrace.spec.arrays import Array
from modelrace.spec.graphs import DecoderGraph

_ARCHITECTURES = {
    "gpt2": gguf.MODEL_ARCH.GPT2,
    "llama": gguf.MODEL_ARCH.LLAMA,
    "mistral": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
}
_YOUR_OWN = "Convert it with llama.cpp's convert_hf_to_gguf.py, and give the file with --artifact"


def write_gguf(model: Any, graph: DecoderGraph, file: Path, halved: bool) -> None:
    config = model.config
    if (architecture := _ARCHITECTURES.get(config.model_type)) is None:
        known = ", ".join(_ARCHITECTURES)
        raise Unsupported(
            f"modelrace writes GGUF for {known}, not {config.model_type}. {_YOUR_OWN}"
        )
    window = getattr(config, "sliding_window", None)
    if window and window < config.max_position_embeddings:
        raise Unsupported(f"llama.cpp would ignore its sliding window of {window:,} tokens")
    writer = gguf.GGUFWriter(file, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16 if halved else gguf.LlamaFileType.ALL_F32)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    if architecture == gguf.MODEL_ARCH.GPT2:
        writer.add_feed_forward_length(config.n_inner or 4 * config.hidden_size)
        writer.add_layer_norm_eps(config.layer_norm_epsilon)
    else:
        _add_rotary_model(writer, model, architecture)
    add_vocabulary(writer, graph, config.vocab_size)
    for name, tensor in _tensors(model, architecture):
        is_halved = halved and tensor.ndim == 2 and not name.startswith("position_embd")
        writer.add_tensor(name, np.ascontiguousarray(tensor, np.float16 if is_halved else None))
    finish(writer)


def _add_rotary_model(writer: Any, model: Any, architecture: Any) -> None:
    config, rotary = model.config, model.model.rotary_emb
    size, base = 2 * len(rotary.inv_freq), config.rope_parameters["rope_theta"]
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_key_length(size)
    writer.add_value_length(size)
    writer.add_rope_dimension_count(size)
    writer.add_rope_freq_base(base)
    if rotary.rope_type == "default":
        return
    if architecture != gguf.MODEL_ARCH.LLAMA or rotary.rope_type not in ("llama3", "linear"):
        raise Unsupported(f"modelrace writes no GGUF with {rotary.rope_type} RoPE. {_YOUR_OWN}")
    slowed = base ** -(np.arange(0, size, 2) / size) / rotary.inv_freq.numpy()
    writer.add_tensor("rope_freqs.weight", slowed.astype(np.float32))


def _tensors(model: Any, architecture: Any) -> Iterator[tuple[str, Array]]:
    """A head that is tied to the embeddings is left out, as `named_parameters` does."""
    config = model.config
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    for theirs, weight in model.named_parameters():
        if (name := names.get_name(theirs, (".weight", ".bias"))) is None:
            raise Unsupported(f"GGUF has no place for the weight {theirs}")
        tensor, layer = weight.detach().numpy(), model.get_submodule(theirs.rpartition(".")[0])
        if type(layer).__name__ == "Conv1D":
            tensor = tensor.T
        if architecture == gguf.MODEL_ARCH.LLAMA and name.split(".")[-2] in ("attn_q", "attn_k"):
            # llama.cpp rotates neighbouring channels, and transformers those half a head apart.
            half = len(model.model.rotary_emb.inv_freq)
            halves = tensor.reshape(-1, 2, half, *tensor.shape[1:])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        yield name, tensor
