"""Tiny text encoders, and data that they can learn."""

import json

import numpy as np

PEOPLE, PLACES = ["ada", "bo", "cy", "di"], ["oslo", "rome", "lima", "bern"]
FILLERS = ["the", "ferry", "came", "in", "late", "and", "left", "again"]
WORDS = [*PEOPLE, *PLACES, *FILLERS, "who", "where", "new", "query", "york", ",", ".", ":", "?"]
LIMIT = 32


def write_encoder(folder, architecture="BertModel", **settings):
    import torch
    import transformers

    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 32, "max_position_embeddings": LIMIT, "initializer_range": 0.2}
    kind = getattr(transformers, architecture)
    torch.manual_seed(0)
    kind(kind.config_class(vocab_size=len(vocabulary), **sizes, **settings)).save_pretrained(folder)
    tokenizer = transformers.BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)})
    tokenizer.save_pretrained(folder)
    return folder


def write_embedder(folder, pooling="mean", layers=lambda _: [], include_prompt=True, **options):
    """As sentence-transformers saves one. Gives its model too."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    encoder = modules.Transformer(str(write_encoder(folder / "plain")), max_seq_length=24)
    parts = [encoder, modules.Pooling(32, pooling, include_prompt), *layers(modules)]
    model = SentenceTransformer(modules=parts, device="cpu", **options)
    model.save(str(folder / "embedder"), create_model_card=False)
    return folder / "embedder", model


def sentences(count, seed=0, longest=14):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, longest, count)
    return [" ".join(generator.choice(WORDS[:16], length)) for length in lengths]


def tagged_sentences(count, seed=0):
    """In IOB1. A place may be two words, as in new york."""
    tags = dict.fromkeys(PEOPLE, "I-PER") | dict.fromkeys([*PLACES, "new", "york"], "I-LOC")
    generator, found = np.random.default_rng(seed), []
    for _ in range(count):
        before, between = (generator.choice(FILLERS, generator.integers(1, 4)) for _ in range(2))
        place = ["new", "york"] if generator.integers(2) else [generator.choice(PLACES)]
        words = [*before, generator.choice(PEOPLE), *between, *place]
        found.append([(str(word), tags.get(word, "O")) for word in words])
    return found


def write_conll(path, tagged):
    path.write_text("\n\n".join("\n".join(map(" ".join, each)) for each in tagged) + "\n")
    return path


def write_squad(path, count, seed=0):
    """Who is in it? One context in four names nobody."""
    generator, paragraphs = np.random.default_rng(seed), []
    for number in range(count):
        words = [str(word) for word in generator.choice(FILLERS, generator.integers(3, 45))]
        person = str(generator.choice(PEOPLE))
        words.insert(generator.integers(len(words)), person if number % 4 else "the")
        context = " ".join(words)
        answers = [{"text": person, "answer_start": context.find(person)}] if number % 4 else []
        question = {"question": "who ?", "answers": answers, "is_impossible": not answers}
        paragraphs.append({"context": context, "qas": [question]})
    path.write_text(json.dumps({"version": "v2.0", "data": [{"paragraphs": paragraphs}]}))
    return path


def write_beir(folder, passages, queries, qrels):
    (folder / "qrels").mkdir(parents=True)
    for name, texts in (("corpus", passages), ("queries", queries)):
        rows = ({"_id": f"{name[0]}{n}", "text": text} for n, text in enumerate(texts))
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    lines = (f"q{query}\tc{passage}\t{grade}" for query, passage, grade in qrels)
    (folder / "qrels/test.tsv").write_text("\n".join(["query-id\tcorpus-id\tscore", *lines]))
    return folder


def load_shipped(folder):
    import runpy

    return runpy.run_path(str(folder / "predict.py"))["load"]()


def prepared(target, folder, **options):
    """A model resolved in this process, with its kind and its preprocessing."""
    from modelrace.kinds.resolve import resolve
    from modelrace.suite.load import load_suite

    (case,) = load_suite(f"hf:{target}", options).cases()
    return resolve(case, folder)
