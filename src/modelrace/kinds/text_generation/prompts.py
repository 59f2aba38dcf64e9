"""The prompts that a generator is checked and timed on, and what eager makes of them."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modelrace.digests import file_digest, key_of
from modelrace.errors import BadInput, one_line
from modelrace.kinds.resolve import Observed, Resolved
from modelrace.kinds.text_generation.generation import Generation
from modelrace.kinds.text_generation.windows import write_windows
from modelrace.models.greedy import GreedyDecoder
from modelrace.models.kv_cache import growing_cache
from modelrace.models.probes import Probe
from modelrace.parity.channels import scale_of
from modelrace.parity.tokens import likeliest
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.calls import Call
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import PROCESSOR_FOLDER, TIMED, Behaviour, TensorSpec

_PROMPT_TOKENS = 32
_NEW_TOKENS = 64
_CHECKED_TOKENS = 16
"""For the prompts that aren't timed."""
_PROBES = ("example", "timed", "other text", "padded text", "random words", "padded random words")
_QUESTION = "Explain in a few sentences why the sky is blue."
_TEXT = (
    "The harbour was quiet when the first ferry came in. A woman with a red umbrella counted the "
    "crates on the pier, wrote a number in her notebook, and asked the captain why three of them "
    "were missing. He said that the storm had closed the road through the hills, and that the "
    "rest would come by train on Thursday. Nobody in the town believed him, because the line had "
    "been shut for eleven years. That evening the baker, the teacher and the old engineer met at "
    "the lighthouse to decide what should be done. "
)


@dataclass(frozen=True)
class _WholeGeneration(Call):
    """Eager's timed unit, where other models have one forward pass."""

    new_tokens: int
    window: int
    """Here so that it enters the fingerprint: a cache of fixed size must hold a window."""

    def bind(self, model: Callable[..., Any], tensors: Sequence[Any]) -> Callable[[], Any]:
        return functools.partial(self.run, model, tensors)

    def run(self, model: Callable[..., Any], tensors: Sequence[Any]) -> torch.Tensor:
        prompt = [tensor.numpy() for tensor in tensors]
        tokens = GreedyDecoder(growing_cache(model)).generate(prompt, self.new_tokens)
        return torch.from_numpy(np.stack(list(tokens), 1))


def run_prompts(resolved: Resolved, folder: Path) -> Observed:
    """A probe's outputs are those of `tokens.likeliest`. The tokenizer is saved in `folder`."""
    built, case = resolved.built, resolved.case
    assert built.processor
    tokenizer, model = built.processor(), built.model
    tokenizer.save_pretrained(folder / PROCESSOR_FOLDER)
    given = _given_prompt(tokenizer, case)
    length = len(given) if given is not None else case.prompt_length or _PROMPT_TOKENS
    generation = Generation(length, case.new_tokens or _NEW_TOKENS)
    positions = _context_length(model.config)
    _check_fit(model, case, generation, positions)
    dataset = resolved.survey.dataset if resolved.survey else None
    # A cache of fixed size can't slide, so our own text mustn't be what makes it too long.
    sliding = getattr(model.config, "sliding_window", None)
    fits = sliding and not dataset and generation.total_tokens <= sliding
    longest = min(filter(None, [positions, fits and sliding]), default=None)
    windows, scored = write_windows(case, dataset, tokenizer, longest, folder)
    probes = []
    for index, name in enumerate(_PROBES):
        prompt = _prompt(tokenizer, index, (case.batch_size or 1, length), given)
        count = generation.new_tokens
        count = count if index == TIMED else min(count, _CHECKED_TOKENS)
        probes.append(Probe(name, prompt, _answer(model, case, prompt, count)))
    first = probes[0]
    again = _answer(model, case, first.inputs, first.outputs[0].shape[1])
    names, (tokens, _) = ("input_ids", "attention_mask"), probes[TIMED].outputs
    behaviour = Behaviour(
        call=Call((), {}, names, ()),
        inputs=tuple(TensorSpec(name, first.inputs[0].shape, "int64") for name in names),
        outputs=(TensorSpec("tokens", tokens.shape[:2], "int64"),),
        probes=_PROBES,
        output_scales=(float(np.median([scale_of(probe.outputs[1]) for probe in probes])),),
        mutates_inputs=False,
        unsteady=None if np.allclose(again[1], first.outputs[1], atol=1e-3) else "random",
        no_proof=None,
    )
    ends = getattr(model.generation_config, "eos_token_id", None)
    saved = sorted(file for file in (folder / PROCESSOR_FOLDER).rglob("*") if file.is_file())
    generation = dataclasses.replace(
        generation,
        text=tokenizer.decode(tokens[0, :, 0]),
        chat=case.chat,
        positions=positions,
        end_tokens=[ends] if isinstance(ends, int) else [*(ends or ())],
        tokenizer_digest=key_of([*map(file_digest, saved)]),
    )
    call = _WholeGeneration((), {}, names, (), generation.new_tokens, windows.length)
    details, count = dataclasses.asdict(generation), generation.new_tokens
    return Observed(probes, behaviour, call, details, count, windows=windows, scored=scored)


def _context_length(config: Any) -> int | None:
    names = ("max_position_embeddings", "max_target_positions", "max_seq_len")
    return next(filter(None, (getattr(config.get_text_config(), n, None) for n in names)), None)


def _given_prompt(tokenizer: Any, case: Case) -> list[int] | None:
    if not case.chat:
        return tokenizer(case.prompt)["input_ids"] if case.prompt else None
    if not tokenizer.chat_template:
        raise BadInput(f"{case.name} has no chat template. Leave out --chat, or take a chat model.")
    messages = [{"role": "user", "content": case.prompt or _QUESTION}]
    try:
        encoded = tokenizer.apply_chat_template(messages, add_generation_prompt=True)
    except Exception as error:
        raise BadInput(f"The chat template of {case.name} fails: {one_line(error)}") from error
    return list(encoded["input_ids"])


def _check_fit(model: Any, case: Case, generation: Generation, limit: int | None) -> None:
    if not generation.prompt_tokens:
        raise BadInput(f"The tokenizer of {case.name} makes no token of the prompt.")
    if not {"cache", "past_key_values"} & {*inspect.signature(model.forward).parameters}:
        raise BadInput(f"{case.name} has no KV cache, which generation here needs.")
    if limit and generation.total_tokens > limit:
        raise BadInput(
            f"{case.name} holds {limit:,} tokens at most, not {generation.prompt_tokens:,} of "
            f"prompt and {generation.new_tokens:,} new ones."
        )


def _prompt(tokenizer: Any, index: int, shape: tuple[int, int], given: list[int] | None) -> Arrays:
    name, (batch, length) = _PROBES[index], shape
    generator = np.random.default_rng(index)
    if index == TIMED and given:
        ids = np.tile(given, (batch, 1))
    elif "random" in name:
        words = np.setdiff1d(np.arange(tokenizer.vocab_size), tokenizer.all_special_ids)
        ids = generator.choice(words, shape)
    else:
        text = np.array(tokenizer(_TEXT, add_special_tokens=False)["input_ids"] or [0])
        starts = np.arange(batch) * 11 if index == TIMED else generator.integers(1, 999, batch)
        ids = text[(starts[:, None] + np.arange(length)) % len(text)]
    mask = np.ones(shape, np.int64)
    if "padded" in name and length > 1:
        mask *= np.arange(length) >= generator.integers(1, length, (batch, 1))
    return [np.where(mask, ids, tokenizer.pad_token_id or 0).astype(np.int64), mask]


def _answer(model: Any, case: Case, prompt: Arrays, count: int) -> Arrays:
    steps: list[tuple[Array, Array]] = []
    try:
        with torch.no_grad():
            for _, logits in GreedyDecoder(growing_cache(model)).decode(prompt, count):
                steps.append(likeliest(logits))
                report("prepare: generating", len(steps), count)
    except Exception as error:
        raise BadInput(f"{case.name} fails to generate: {one_line(error)}") from error
    return [np.stack(part, 1) for part in zip(*steps, strict=True)]
