import pytest

from modelrace import BadInput
from modelrace.datasets.labels import class_numbers, read_classes

MODEL = [["NEGATIVE"], ["n01", "very good"]]


def numbers(labels, data_names=(), given=None, model=(), classes=2):
    places = {label: f"line {number}" for number, label in enumerate(labels, 1)}
    found, _ = class_numbers(places, data_names, given, model, classes)
    return [found[label] for label in labels]


def test_labels_become_the_models_classes():
    assert numbers(["1", "0.0", "TRUE"]) == [1, 0, 1]
    assert numbers(["dog", "cat"]) == [1, 0]
    assert numbers(["Very_Good", "negative", "n01"], model=MODEL) == [1, 0, 1]
    assert numbers(["dog"], given=("dog", "cat"), model=MODEL) == [0]
    assert numbers(["1", "2"], given=("2", "1")) == [1, 0]
    assert numbers(["10", "9"], given="sorted") == [0, 1]
    assert numbers(["9", "10"], model=[["10"], ["9"]]) == [1, 0]
    assert numbers(["0", "1"], data_names=["1", "0"], model=[["1"], ["0"]]) == [0, 1]
    assert numbers(["0"], data_names=["dog", "cat"], given="sorted") == [1]


def test_numbers_follow_their_names_when_the_model_orders_them_otherwise():
    assert numbers(["0", "1"], data_names=["very good", "negative"], model=MODEL) == [1, 0]
    assert numbers(["0", "1"], data_names=["up", "down"], model=MODEL) == [0, 1]


@pytest.mark.parametrize(
    ("labels", "settings", "words"),
    [
        (["1", "2"], {}, "line 2 has the label 2.*0 to 1"),
        (["-1", "1"], {}, "line 1 has the label -1"),
        (["cat", "Cat."], {}, "line 2 has the label 'Cat.', and line 1 has 'cat'"),
        (["cat"], {}, "1 different labels.*2 classes"),
        (["0", "1", "n/a"], {}, r"'n/a' \(line 3\)"),
        (["negatve"], {"model": MODEL}, "line 1.*Did you mean 'NEGATIVE'"),
        (["0", "1"], {"data_names": ["fine", "negative"], "model": MODEL}, "class 'fine'"),
        (["0", "1"], {"data_names": ["a", "b"], "given": ("a", "c")}, "class 'b'"),
        (["crane"], {"model": [["crane"], ["crane"]]}, "several classes"),
        (["a"], {"given": ("a", "b", "c")}, "3 names for 2 classes"),
    ],
)
def test_a_label_is_never_guessed(labels, settings, words):
    with pytest.raises(BadInput, match=words):
        numbers(labels, **settings)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.txt", "\ufeffb\r\n\r\na\r\n"),
        ("c.json", '["b", "a"]'),
        ("c.json", '{"1": "a", "0": "b"}'),
        ("c.json", '{"a": 1, "b": 0}'),
    ],
)
def test_class_files(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_classes(str(tmp_path / name)) == ["b", "a"]
