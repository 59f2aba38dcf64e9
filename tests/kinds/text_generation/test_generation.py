import pytest

import modelrace
from modelrace import BadInput
from modelrace.report.terminal import print_results
from support import PROMPT, by_contestant, snapshot_of, statuses


def generated_by_transformers(folder, count):
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(PROMPT, return_tensors="pt")["input_ids"]
    made = model.generate(ids, do_sample=False, max_new_tokens=count, eos_token_id=None)
    assert len(set(made[0, -count:].tolist())) > 2
    return tokenizer.decode(made[0, -count:])


def test_each_engine_generates_what_transformers_does(llama, llama_store, capsys):
    rows = by_contestant(modelrace.results(llama_store))
    print_results(list(rows.values()))
    text = generated_by_transformers(llama, 9)
    assert f"wrote {text!r}" in capsys.readouterr().out
    assert "doesn't generate text" in rows.pop("torchscript")["reason"]
    assert statuses(rows) == dict.fromkeys(["eager", "openvino", "executorch", "onnxruntime"], "ok")
    samples = modelrace.results(llama_store, table="samples").query("kept")
    for row in rows.values():
        own, total_ms = (
            samples[samples.contestant_id == row["contestant_id"]],
            row["latency_p50_ms"],
        )
        assert (row["generated_text"], row["prompt"]) == (text, PROMPT)
        assert (row["input_tokens"], row["output_tokens"]) == (len(PROMPT), 9)
        assert (own.ttft_ms < own.latency_ms).all()
        assert row["ttft_ms"] == pytest.approx(own.ttft_ms.median())
        assert row["tpot_ms"] == pytest.approx((own.latency_ms - own.ttft_ms).median() / 8)
        assert row["tokens_per_s"] == pytest.approx(2 * 9 * 1e3 / total_ms)
        assert row["latency_per_token_ms"] == pytest.approx(total_ms / (len(PROMPT) + 9))
    assert rows["openvino"]["weight_dtype"] == rows["openvino"]["compute_precision"] == "fp32"
    assert rows["openvino"]["peak_rss_bytes"] < 0.6 * rows["eager"]["peak_rss_bytes"]
    assert all(rows[name]["trace_uri"] for name in ("eager", "openvino", "onnxruntime"))


def test_openvino_fuses_grouped_query_attention_with_its_cache(llama_store):
    row = by_contestant(modelrace.results(llama_store))["openvino"]
    profiles = modelrace.results(llama_store, table="profiles")
    operators = set(profiles[profiles.contestant_id == row["contestant_id"]].operator)
    assert "ScaledDotProductAttentionWithKVCache" in operators and "Softmax" not in operators


def test_inductor_generates_with_a_fixed_cache(race, gpt2):
    rows = race(f"hf:{gpt2}", prompt=PROMPT, new_tokens=9, engines="inductor")
    assert statuses(rows) == {"eager": "ok", "inductor": "ok"}
    assert rows["inductor"]["generated_text"] == generated_by_transformers(gpt2, 9)


def test_one_new_token_has_no_time_per_token(race, gpt2):
    row = race(f"hf:{gpt2}", prompt_length=5, new_tokens=1, engines="eager")["eager"]
    assert (row["input_tokens"], row["output_tokens"], row["tpot_ms"]) == (5, 1, None)


def test_a_left_padded_prompt_gives_the_tokens_that_it_gives_alone(gpt2, tmp_path):
    import torch

    from modelrace.kinds.loading import restore

    snapshot = snapshot_of(f"hf:{gpt2}", tmp_path, prompt_length=12, new_tokens=6, batch_size=3)
    probe = snapshot.behaviour.probes.index("padded text")
    (ids, mask), (tokens, _) = snapshot.inputs(probe), snapshot.expected(probe)
    assert not mask[:, 0].any()
    for row in range(3):
        alone = torch.from_numpy(ids[row][mask[row] > 0])[None]
        options = {"do_sample": False, "max_new_tokens": 6, "eos_token_id": None, "use_cache": True}
        made = restore(snapshot).generate(alone, **options)
        assert made[0, -6:].tolist() == tokens[row, :, 0].tolist()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"prompt_length": 60, "new_tokens": 5}, "holds 64 tokens at most"),
        ({"prompt": "a", "prompt_length": 4}, "Keep one of them"),
        ({"sequence_length": 8}, "--sequence-length doesn't go with text generation"),
        ({"task": "text-classification", "new_tokens": 2}, "not with text-classification"),
        ({"new_tokens": 0}, "new_tokens"),
    ],
)
def test_a_request_that_cant_be_generated_is_refused(gpt2, tmp_path, options, words):
    with pytest.raises(BadInput, match=words):
        snapshot_of(f"hf:{gpt2}", tmp_path, **options)


def saved_with_tokenizer(config, llama, folder):
    import transformers

    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(llama).save_pretrained(folder)
    return f"hf:{folder}"


def test_onnx_runtime_generates_past_a_sliding_window(race, llama, tmp_path):
    import transformers

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "vocab_size": 257}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.1}
    config = transformers.MistralConfig(**sizes, sliding_window=12)
    model = saved_with_tokenizer(config, llama, tmp_path / "mistral")
    rows = race(model, prompt_length=16, new_tokens=8, engines="onnxruntime")
    assert statuses(rows) == {"eager": "ok", "onnxruntime": "ok"}
    assert snapshot_of(model, tmp_path, prompt_length=4, new_tokens=4).windows.length == 12


def test_a_window_fits_a_limit_of_another_name(llama, tmp_path):
    import transformers

    config = transformers.MptConfig(
        d_model=16, n_heads=2, n_layers=1, vocab_size=257, max_seq_len=40
    )
    model = saved_with_tokenizer(config, llama, tmp_path / "mpt")
    assert snapshot_of(model, tmp_path, prompt_length=4, new_tokens=4).windows.length == 40


def test_a_gate_for_perplexity_is_refused_for_a_classifier(race, gpt2):
    with pytest.raises(BadInput, match="A gate above 1 is for a language model"):
        race(f"hf:{gpt2}", args={"num_labels": 2}, sequence_length=8, gate=1.1, engines="eager")
