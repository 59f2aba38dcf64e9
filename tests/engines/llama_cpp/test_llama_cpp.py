import json
import shutil
import subprocess
from pathlib import Path

import pytest

import modelrace
from language_models import sentences
from modelrace import BadInput, ModelraceError
from modelrace.engines import registry
from support import statuses

SHORT = {"engines": "llama-cpp", "prompt_length": 8, "new_tokens": 4}
SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 330}
SIZES |= {"num_key_value_heads": 2, "intermediate_size": 64, "initializer_range": 0.1}
SIZES |= {"max_position_embeddings": 600, "bos_token_id": 0, "eos_token_id": 0}
LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0}
LLAMA3_ROPE |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 32}


def write_model(folder, kind, tokenizer, **settings):
    import torch
    import transformers

    torch.manual_seed(0)
    config = getattr(transformers, f"{kind}Config")(**SIZES | settings)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for name, weight in model.named_parameters():
        if "norm" in name or "bias" in name:
            weight.data += 0.2 * torch.randn_like(weight)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return f"hf:{folder}"


def trained(empty):
    """A tokenizer of the same sort, with merges of its own."""
    texts = [*sentences(50, 0), *["33333 333 2019 THEY'LL\n\n  5"] * 40]
    return empty.train_new_from_iterator(texts, 320)


def sentencepiece():
    import transformers

    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *"▁thefry"]
    merges = [("▁", "t"), ("h", "e"), ("▁t", "he"), ("e", "r"), ("▁", "f"), ("▁f", "er")]
    vocabulary = {piece: n for n, piece in enumerate([*pieces, *map("".join, merges)])}
    return transformers.LlamaTokenizer(vocab=vocabulary, merges=merges)


def in_llama_cpp(file, code):
    """Through its own high-level API, with the tokenizer in the file."""
    start = f"import json, llama_cpp; m = llama_cpp.Llama({str(file)!r}, verbose=False)"
    python = registry.get("llama-cpp").environment.python()
    return json.loads(
        subprocess.check_output([python, "-c", f"{start}; print(json.dumps({code}))"])
    )


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("Qwen2", {}), ("Qwen3", {"head_dim": 32}), ("Llama", {"rope_parameters": LLAMA3_ROPE})],
)
def test_an_architecture_and_its_tokenizer_come_through_whole(race, tmp_path, kind, settings):
    import transformers

    tokenizer = sentencepiece() if kind == "Llama" else trained(transformers.Qwen2Tokenizer())
    model = write_model(tmp_path / kind, kind, tokenizer, **settings)
    # Longer than the cache that it starts with.
    (data := tmp_path / "text.txt").write_text(" ".join(sentences(99, 1)))
    row = race(model, **SHORT, batch_size=2, data=data, max_samples=1)["llama-cpp"]
    assert (row["status"], row["precision"], row["remark"]) == ("ok", "fp32", None)
    text = "the ferry 33333 THEY'LL"
    found = in_llama_cpp(
        Path(row["artifact_uri"], "model.gguf"), f"m.tokenize({text.encode()}, False)"
    )
    assert found == tokenizer(text, add_special_tokens=False)["input_ids"]


def test_a_tokenizer_that_llama_cpp_cant_follow_races_but_isnt_shipped(
    race, llama, store, tmp_path
):
    folder = shutil.copytree(llama, tmp_path / "lower")
    described = json.loads((folder / "tokenizer.json").read_text())
    described["normalizer"] = {"type": "Lowercase"}
    (folder / "tokenizer.json").write_text(json.dumps(described))
    row = race(f"hf:{folder}", **SHORT)["llama-cpp"]
    assert row["status"] == "ok" and "can't be shipped" in row["remark"]
    with pytest.raises(ModelraceError, match="no tokenizer that agrees"):
        modelrace.ship(tmp_path / "out", engine="llama-cpp", store=store)


def test_a_users_file_is_raced_as_what_it_holds(race, chat_model, gpt2, store, tmp_path):
    made = race(f"hf:{chat_model}", **SHORT, precision="int8")["llama-cpp-int8"]
    assert (made["scheme"], made["calibration"], made["score"]) == ("Q8_0", None, None)
    assert "built-in text" in made["remark"]
    other = race(f"hf:{gpt2}", **SHORT)["llama-cpp"]
    assert (other["status"], other["precision"], other["weight_dtype"]) == ("ok", "fp16", "fp32")
    files = [tmp_path / name for name in ("own.GGUF", "other.gguf", "cut.gguf")]
    for file, row in zip(files, (made, other, made), strict=True):
        shutil.copyfile(Path(row["artifact_uri"], "model.gguf"), file)
    files[2].write_bytes(files[2].read_bytes()[:50_000])
    rows = race(f"hf:{chat_model}", **SHORT | {"engines": "eager"}, artifact=files)
    assert [statuses(rows)[f"llama-cpp:{file.name}"] for file in files] == [
        "ok",
        "mismatch",
        "unsupported",
    ]
    own = rows["llama-cpp:own.GGUF"]
    assert (own["precision"], own["gate_value"]) == ("int8", pytest.approx(made["gate_value"]))
    folder = modelrace.ship(tmp_path / "out", engine="llama-cpp:own.GGUF", store=store)
    messages = [{"role": "user", "content": "a baker sold the pier?"}]
    chat = f"m.create_chat_completion({messages}, temperature=0)"
    (choice,) = in_llama_cpp(folder / "model.gguf", chat)["choices"]
    assert choice["finish_reason"] == "stop" and choice["message"]["content"].endswith(".")
    files[2].write_text("no model")
    with pytest.raises(BadInput, match="is not a GGUF file"):
        race(f"hf:{chat_model}", artifact=files[2])


def test_what_it_cant_take_says_so(race, llama, tmp_path):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(llama)
    row = race(write_model(tmp_path / "phi", "Phi", tokenizer), **SHORT)["llama-cpp"]
    assert row["status"] == "unsupported" and "convert_hf_to_gguf.py" in row["reason"]
    rows = race("builtin:tcn", engines="llama-cpp,openvino", precision="int4")
    assert "takes causal language models" in rows["llama-cpp-int4"]["reason"]
    assert "int4 only for language models" in rows["openvino-int4"]["reason"]
