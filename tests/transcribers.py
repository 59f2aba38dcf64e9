"""Tiny speech and translation models with random weights, and data for them."""

import json

import numpy as np
import torch
from safetensors.torch import load_file, save_file

WORDS = "the a red ferry left came at nine dawn and nobody saw it go back home".split()  # noqa: SIM905
RATE = 16000
_LAYERS = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 2, "init_std": 0.4}
_LAYERS |= {f"{part}_{name}": size for part in ("encoder", "decoder") for name, size in
            (("attention_heads", 2), ("ffn_dim", 64))}  # fmt: skip


def sentences(count, seed=0):
    generator = np.random.default_rng(seed)
    return [" ".join(generator.choice(WORDS, generator.integers(2, 12))) for _ in range(count)]


def tones(seconds, seed, rate=RATE):
    generator, times = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    waves = (
        np.sin(2 * np.pi * generator.uniform(100, 3000) * times) * np.sin(times * n)
        for n in (3, 7, 11)
    )
    return (0.2 * sum(waves)).astype(np.float32)


def write_clips(folder, texts, seconds=(0.6, 1.0, 1.4, 1.9)):
    """In LibriSpeech's layout. Gives the files."""
    import soundfile

    (chapter := folder / "dev-clean" / "7" / "12").mkdir(parents=True)
    files = [chapter / f"7-12-{index:04}.flac" for index in range(len(texts))]
    for index, file in enumerate(files):
        soundfile.write(file, tones(seconds[index % len(seconds)], index), RATE)
    lines = (f"{file.stem} {text.upper()}\n" for file, text in zip(files, texts, strict=True))
    (chapter / "7-12.trans.txt").write_text("".join(lines))
    return files


def write_whisper(folder):
    """Its window is 2 s."""
    import transformers as hf

    torch.manual_seed(1)
    pieces = [*(f"Ġ{word}" for word in WORDS), "Ġ", "."]
    special = ["<|endoftext|>", "<|startoftranscript|>", "<|en|>", "<|de|>", "<|translate|>"]
    special += ["<|transcribe|>", "<|startoflm|>", "<|startofprev|>", "<|nospeech|>"]
    tokenizer = hf.WhisperTokenizer({piece: n for n, piece in enumerate(pieces)}, [])
    tokenizer.add_special_tokens({"extra_special_tokens": [*special[1:], "<|notimestamps|>"]})
    ids = tokenizer.get_vocab()
    end = ids["<|endoftext|>"]
    tokens = {"decoder_start_token_id": end + 1, "eos_token_id": end, "pad_token_id": end}
    tokens |= {"bos_token_id": end, "begin_suppress_tokens": [ids["Ġ"], end]}
    tokens["suppress_tokens"] = [ids["."], *range(end + 1, len(ids))]
    config = hf.WhisperConfig(
        vocab_size=len(ids), max_source_positions=100, max_target_positions=24, **_LAYERS, **tokens
    )
    model = hf.WhisperForConditionalGeneration(config)
    model.generation_config = hf.GenerationConfig(
        **tokens,
        is_multilingual=True,
        lang_to_id={name: ids[name] for name in special[2:4]},
        task_to_id={name: ids[f"<|{name}|>"] for name in ("translate", "transcribe")},
        no_timestamps_token_id=ids["<|notimestamps|>"],
    )
    for part in (model, tokenizer, hf.WhisperFeatureExtractor(chunk_length=2)):
        part.save_pretrained(folder)
    return folder


def write_wav2vec2(folder):
    import transformers as hf

    torch.manual_seed(0)
    folder.mkdir(exist_ok=True)
    letters = ["<pad>", "<s>", "</s>", "<unk>", "|", *"AEINRT"]
    (folder / "vocab.json").write_text(json.dumps({each: n for n, each in enumerate(letters)}))
    config = hf.Wav2Vec2Config(
        vocab_size=len(letters),
        **{"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2},
        **{"conv_dim": [16] * 3, "conv_stride": [10, 8, 8], "conv_kernel": [10, 8, 8]},
        **{"num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2},
        num_hidden_layers=1,
        initializer_range=0.2,
    )
    tokenizer = hf.Wav2Vec2CTCTokenizer(str(folder / "vocab.json"))
    for part in (hf.Wav2Vec2ForCTC(config), tokenizer, hf.Wav2Vec2FeatureExtractor()):
        part.save_pretrained(folder)
    weights = load_file(folder / "model.safetensors")
    del weights["wav2vec2.masked_spec_embed"]  # as in the fine-tuned checkpoints on the Hub
    save_file(weights, folder / "model.safetensors")
    return folder


def write_translator(folder, family="T5"):
    import tokenizers
    import transformers as hf

    torch.manual_seed(0)
    ids = {word: n for n, word in enumerate(["<pad>", "</s>", "<unk>", "<s>", "say:", *WORDS])}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "<unk>"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        single="$A </s>", special_tokens=[("</s>", 1)]
    )
    named = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "bos_token": "<s>"}
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=40, **named)
    tokens = {"vocab_size": len(ids), "pad_token_id": 0, "eos_token_id": 1}
    if family == "T5":
        sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4}
        config = hf.T5Config(**sizes, **tokens, decoder_start_token_id=0, initializer_factor=2.0)
    else:
        config = hf.BartConfig(
            **_LAYERS,
            **tokens,
            decoder_start_token_id=1,
            bos_token_id=3,
            max_position_embeddings=40,
        )
    model = getattr(hf, f"{family}ForConditionalGeneration")(config)
    model.generation_config.forced_eos_token_id = None
    model.generation_config.forced_bos_token_id = 3 if family == "Bart" else None
    if family == "Bart":
        model.final_logits_bias[0, :5] = -3  # or it would write only special tokens
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def write_marian(folder):
    import sentencepiece
    import transformers as hf

    torch.manual_seed(0)
    folder.mkdir()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences(50)), model_prefix=folder / "own", vocab_size=32
    )
    pieces = sentencepiece.SentencePieceProcessor(spm := str(folder / "own.model"))
    names = ["</s>", "<unk>", *map(pieces.id_to_piece, range(31, 2, -1)), "<pad>"]
    (folder / "own.json").write_text(json.dumps({name: n for n, name in enumerate(names)}))
    hf.MarianTokenizer(spm, spm, str(folder / "own.json")).save_pretrained(folder)
    tokens = {"pad_token_id": 31, "decoder_start_token_id": 31, "eos_token_id": 0}
    config = hf.MarianConfig(vocab_size=32, max_position_embeddings=64, **_LAYERS, **tokens)
    model = hf.MarianMTModel(config)
    model.final_logits_bias[0, 31] = -30  # as a trained one never writes padding
    model.generation_config.update(bad_words_ids=[[31]], forced_eos_token_id=None)
    model.save_pretrained(folder)
    return folder
