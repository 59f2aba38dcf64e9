"""Choosing how sources are tokenised, and doing it for scoring and for shipping."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets.samples import Sample
from modelrace.errors import BadInput
from modelrace.kinds.encoder_decoders.planning import generation_config, plain_search, plan_decoding
from modelrace.kinds.encoder_decoders.texts import describe_texts
from modelrace.kinds.own_sizes.preprocess import Part, PartPreprocessor
from modelrace.kinds.preprocessor import RawItems
from modelrace.kinds.text2text_generation.predict import SourceTexts
from modelrace.models.sources.built import Built
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.cases import Case
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import Axis, Snapshot

_LONGEST_UNASKED = 1024
_MADE_UP = (
    "The ferry leaves at nine, and the next one only on Thursday.",
    "Please close the window.",
    "Nobody in the town believed him, because the line had been shut for eleven years.",
    "How much does a ticket to the lighthouse cost?",
    "That evening the baker, the teacher and the old engineer met at the harbour to decide what "
    "should be done about the three missing crates.",
)


def plan_sources(case: Case, built: Built, folder: Path) -> dict[str, Any]:
    config: Any = built.model.config
    if built.main_input != "input_ids" or not (config.is_encoder_decoder and built.processor):
        raise BadInput(f"{case.name} is no encoder-decoder of text.")
    tokenizer, generation = built.processor(), generation_config(built)
    search = plain_search(case, generation, config)
    if case.language:  # as mBART, M2M100 and NLLB are told what to translate into
        names, vocabulary = (case.language, f"__{case.language}__"), tokenizer.get_added_vocab()
        if not (tokens := [vocabulary[name] for name in names if name in vocabulary]):
            raise BadInput(
                f"{case.name} has no token for the language {case.language}. T5 is told its task "
                "with --text-prefix."
            )
        search["prompt"] = [search["prompt"][0], tokens[0]]
    positions = getattr(config, "max_position_embeddings", None)
    asked = next((each.bounds[1] for each in case.dynamic if each.bounds), case.sequence_length)
    if asked and positions and asked > positions:
        raise BadInput(f"{case.name} takes {positions:,} tokens at most, and not {asked:,}.")
    longest = asked or min(filter(None, (tokenizer.model_max_length, positions, _LONGEST_UNASKED)))
    if longest <= len(tokenizer(case.text_prefix or "")["input_ids"]):
        raise BadInput(f"{longest} tokens leave no room for a text. Raise --sequence-length.")
    tasks = (getattr(config, "task_specific_params", None) or {}).values()
    return plan_decoding(case, built, tokenizer, generation, search, folder) | {
        "prefix": case.text_prefix or "",
        "longest": longest,
        "known_prefixes": [task["prefix"] for task in tasks if task.get("prefix")],
    }


class SourcePreprocessor(PartPreprocessor):
    items = RawItems("text", lambda item: item)

    def __init__(self, settings: Mapping[str, Any], folder: Path) -> None:
        super().__init__(settings)
        self._texts = SourceTexts({"preprocessing": settings}, folder)
        self.sequence_length = longest = int(settings["longest"])
        self.axes = (Axis("sequence", 1, longest, ((0, 1),)),)

    def __str__(self) -> str:
        prefix = f", after {self.settings['prefix']!r}" if self.settings["prefix"] else ""
        return (
            f"tokenised at their own lengths{prefix}, up to {self.sequence_length} tokens; "
            f"at most {self.settings['new_tokens']} new ones"
        )

    def parts_of(self, value: Any, where: str) -> list[Part]:
        ids, _ = self._texts.encoded(value)
        return [Part(ids, len(ids), value)]

    def count_cut(self, samples: Iterable[Sample]) -> int:
        return sum(self._texts.encoded(sample.value)[1] for sample in samples)

    def made_up(self) -> list[Sample]:
        return [Sample("a made-up text", text) for text in _MADE_UP]

    def other_sizes(self, usual: Sample) -> dict[str, Array]:
        ids = self._texts.encoded(" ".join([usual.value, *_MADE_UP]))[0]
        longest = np.append(np.resize(ids[:-1], self.settings["longest"] - 1), ids[-1])
        return {"1 token": ids[-1:], f"{len(longest)} tokens": longest}

    def joined(self, rows: Sequence[Sample], outputs: Sequence[Arrays]) -> Arrays:
        return [np.array(self._texts.vocabulary.text_of(outputs[0][0][0].tolist()))]

    def describe(self, rows: Sequence[Sample], own: Arrays, eager: Arrays) -> dict[str, Any]:
        return {
            "texts": {"source": rows[0].value.whole} | describe_texts(rows, own, eager)["texts"]
        }

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        sample, vocabulary = "Yes.", self._texts.vocabulary
        for name in vocabulary.files:
            shutil.copyfile(snapshot.folder / name, folder / name)
        prepare, expected = Definition.of(SourceTexts), self._texts([sample])
        return ShippedPreprocessing(prepare, self.settings, (vocabulary.package,), sample, expected)
