from modelrace.datasets.samples import Dataset, Sample
from modelrace.kinds.preprocessor import Preprocessor, RawItems
from modelrace.spec.shipping import Definition, ShippedPreprocessing

from .predict import from_series, values_in


def read_series(file):
    def samples():
        for number, line in enumerate(file.read_text().splitlines(), 1):
            past, _, following = line.partition("->")
            yield Sample(f"{file.name}, line {number}", past, float(following))

    return Dataset(file.name, samples)


class Series(Preprocessor):
    items = RawItems("series", str, lambda _: ("1 2 4", "1 2 4"))

    def apply(self, sample):
        return values_in(sample.value)

    def ship(self, snapshot, folder):
        raw, expected = self.shipped_sample(snapshot, folder)
        return ShippedPreprocessing(Definition.of(from_series), raw=raw, expected=expected)
