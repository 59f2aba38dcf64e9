from dataclasses import dataclass

import numpy as np


@dataclass
class Uncached:
    """It has no KV cache, and reads the whole text again for each token."""

    model: object

    def generate(self, prompt, new_tokens):
        tokens = np.zeros((len(prompt[0]), 0), np.int64)
        for _ in range(new_tokens):
            tokens = np.c_[tokens, self.logits(prompt, tokens)[:, -1].argmax(-1)]
            yield tokens[:, -1]

    def score(self, prompt, tokens):
        yield from self.logits(prompt, tokens[:, :-1])[:, -tokens.shape[1] :].swapaxes(0, 1)

    def logits(self, prompt, tokens):
        import torch

        ids, mask = np.c_[prompt[0], tokens], np.c_[prompt[1], np.ones_like(tokens)]
        inputs = {
            "input_ids": ids,
            "attention_mask": mask,
            "position_ids": (mask.cumsum(1) - 1).clip(0),
        }
        with torch.no_grad():
            return self.model(**{k: torch.from_numpy(v) for k, v in inputs.items()}).logits.numpy()


def decoders(folder, settings):
    import torch
    import transformers

    torch.set_num_threads(settings["threads"])
    yield Uncached(transformers.AutoModelForCausalLM.from_pretrained(folder))
