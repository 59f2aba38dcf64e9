"""A tiny language model that has learnt something, so that damage shows in its perplexity."""

import random

from support import write_decoder

TEMPLATE = (
    "{% for m in messages %}{% if m.role not in ('user', 'assistant') %}"
    "{{ raise_exception('no such role') }}{% endif %}{{ m.role[0] }}: {{ m.content }}\n{% endfor %}"
    "{% if add_generation_prompt %}a:{% endif %}"
)
_WORDS = (
    ("the ferry", "a baker", "the old engineer", "my teacher", "one captain"),
    ("counted", "painted", "sold", "forgot", "repaired"),
    ("three crates", "the pier", "a red umbrella", "her notebook", "the lighthouse"),
)


def sentences(count, seed):
    generator = random.Random(seed)
    return [" ".join(map(generator.choice, _WORDS)) + "." for _ in range(count)]


def write_chat_model(folder):
    """A Llama of 256 positions. In a chat it answers with one sentence and its end token."""
    import torch
    import transformers

    write_decoder(folder, "Llama")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = TEMPLATE
    config = transformers.AutoConfig.from_pretrained(folder, max_position_embeddings=256)
    config.pad_token_id = 256
    config.intermediate_size, config.initializer_range, config.tie_word_embeddings = 128, 0.05, True
    questions, answers = sentences(3000, 0), sentences(3000, 1)
    chats = [f"u: {q[:-1]}?\na: {a}<end>" for q, a in zip(questions[:1000], answers, strict=False)]
    texts = [*chats, *(f"{answer}<end>\n" for answer in answers)]
    ids = torch.tensor(tokenizer("".join(random.Random(0).sample(texts, len(texts))))["input_ids"])
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config)
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(250):
        batch = ids[torch.randint(len(ids) - 130, (6, 1)) + torch.arange(130)]
        optimizer.zero_grad()
        model(batch, labels=batch).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "text.txt").write_text("\n".join(sentences(40, 2)) + "\n")


def figures_by_transformers(folder, text, window, count=None, other=None):
    """Perplexity; and with another model, that one's, its KL divergence and its agreement."""
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(text)["input_ids"]
    windows = [w[None] for w in torch.tensor(ids).split(window)[:count] if len(w) > 1]
    with torch.no_grad():
        eager, own = (
            torch.cat([each(w).logits[0, :-1] for w in windows]).log_softmax(-1)
            for each in (model, other or model)
        )
    following = torch.cat([w[0, 1:] for w in windows])
    return {
        "score": torch.nn.functional.nll_loss(own, following).exp().item(),
        "kl_divergence": (eager.exp() * (eager - own)).sum(-1).mean().item(),
        "agreement": (eager.argmax(-1) == own.argmax(-1)).float().mean().item(),
    }
