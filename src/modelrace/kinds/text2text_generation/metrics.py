"""chrF and BLEU over a corpus, with sacreBLEU's defaults."""

from collections import Counter
from typing import Any

from modelrace.kinds.encoder_decoders.texts import TextMetric
from modelrace.kinds.metrics import metric_library
from modelrace.spec.arrays import Array, Arrays


class Bleu(TextMetric):
    """From each sentence's counts of n-grams, so that a resample needn't count again."""

    def __init__(self) -> None:
        super().__init__()
        self._bleu = metric_library("sacrebleu", "bleu").BLEU()

    def numbers_of(self, outputs: Arrays, label: Any) -> list[int]:
        one = self._bleu.corpus_score([str(outputs[0])], [[label]])
        return [one.sys_len, one.ref_len, *one.counts, *one.totals]

    def value_of(self, table: Array) -> float:
        length, wanted, *ngrams = table.sum(0).astype(int).tolist()
        found = self._bleu.compute_bleu(ngrams[:4], ngrams[4:], length, wanted, "exp")
        return float(found.score)

    def step(self) -> float:
        return 100 / max(1, sum(numbers[1] for numbers in self._kept))


class Chrf(TextMetric):
    """sacreBLEU gives the score. It shows no counts, so for resamples they are taken here."""

    def __init__(self) -> None:
        super().__init__()
        self._chrf = metric_library("sacrebleu", "chrf").CHRF()
        self._pairs: list[tuple[str, str]] = []

    def numbers_of(self, outputs: Arrays, label: Any) -> list[list[int]]:
        self._pairs.append((str(outputs[0]), label))
        texts = ["".join(text.split()) for text in self._pairs[-1]]
        counts = []
        for order in range(1, self._chrf.char_order + 1):
            own, wanted = (
                Counter(t[i : i + order] for i in range(len(t) - order + 1)) for t in texts
            )
            counts.append([own.total() if wanted else 0, wanted.total(), (own & wanted).total()])
        return counts

    def value(self) -> float:
        texts, references = zip(*self._pairs, strict=True)
        return float(self._chrf.corpus_score(texts, [references]).score)

    def value_of(self, table: Array) -> float:
        sums = table.sum(0)
        made, wanted, right = sums[(sums[:, :2] > 0).all(1)].T
        if not right.any():
            return 0.0
        precision, recall, weight = (
            (right / made).mean(),
            (right / wanted).mean(),
            self._chrf.beta**2,
        )
        return float(100 * (1 + weight) * precision * recall / (weight * precision + recall))

    def step(self) -> float:
        return 100 / max(1, sum(len(reference.split()) for _, reference in self._pairs))
