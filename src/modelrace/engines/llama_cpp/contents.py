"""What a GGUF file really holds. A recipe's name doesn't say: rows that its blocks don't divide
get another type, so Q4_K_M of a narrow model is mostly Q5_0."""

from collections import Counter
from pathlib import Path
from typing import Any

import gguf

from modelrace.spec.exports import Exported

_FLOATS = {"F32": "fp32", "F16": "fp16", "BF16": "bf16"}
_SUPER_BLOCK = 256
_WITH_GELU = ("bloom", "falcon", "gemma", "gpt2", "gptneox", "mpt", "phi2", "starcoder")


def describe_weights(file: Path) -> Exported:
    reader = gguf.GGUFReader(file)
    counts: Counter[Any] = Counter()
    for tensor in reader.tensors:
        counts[tensor.tensor_type] += int(tensor.n_elements) if len(tensor.shape) > 1 else 0
    shares = [(kind, count / counts.total()) for kind, count in counts.most_common() if count]
    # Embeddings are often kept in more bits, and may be most of a small model.
    layers = [t for t in reader.tensors if t.name.startswith("blk.") and len(t.shape) > 1]
    main = max(counts, key=lambda kind: sum(t.n_elements for t in layers if t.tensor_type == kind))
    block, block_bytes = gguf.GGML_QUANT_SIZES[main]
    parts = ", ".join(f"{share:.0%} {kind.name}" for kind, share in shares if share >= 0.005)
    stated = reader.get_field(gguf.Keys.General.FILE_TYPE)
    names = {kind.value: kind.name.partition("_")[2] for kind in gguf.LlamaFileType}
    name = names.get(stated.contents(), main.name) if stated else main.name
    dtype = _FLOATS.get(main.name) or ("int8" if block_bytes >= block else "int4")
    architecture = reader.get_field(gguf.Keys.General.ARCHITECTURE).contents()
    is_rounded = dtype == "fp32" and architecture.startswith(_WITH_GELU)
    return Exported(
        [file.name],
        dtype,
        precision="fp16" if is_rounded else dtype,
        remark="llama.cpp computes GELU in fp16, so this is raced as fp16" if is_rounded else None,
        scheme=name if parts == f"100% {name}" else f"{name} ({parts})",
        group_size=_group_size(main.name, block),
        weight_bytes=sum(int(tensor.n_bytes) for tensor in reader.tensors),
    )


def _group_size(name: str, block: int) -> int | None:
    """A K-quant's block of 256 has a scale for each 16 or 32 weights."""
    if block == _SUPER_BLOCK and not name.startswith("TQ"):
        return 16 if name in ("Q2_K", "Q3_K", "Q6_K") else 32
    return block if block > 1 else None
