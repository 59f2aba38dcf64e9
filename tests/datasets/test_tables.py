"""Columns of numbers, in each format and as people save them."""

import csv
import decimal
import io
import json
import tracemalloc
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace import BadInput
from modelrace.datasets.readers import open_dataset
from modelrace.datasets.survey import take_survey
from modelrace.spec.cases import Data

HEADER = ["width", "mass", "label"]
ROWS = [[0.5, 1250, "cat"], [-2.125, 3, "dog"], [1.25, 0.004, "cat"]]
SAMPLES = [({"width": width, "mass": mass}, label) for width, mass, label in ROWS]
CLEAN = "width,mass,label\n0.5,1250,cat\n-2.125,3,dog\n1.25,0.004,cat\n"
GERMAN = "width;mass;label\n0,5;1.250;cat\n-2,125;3;dog\n1,25;4E-03;cat\n"


def write(path, rows):
    if isinstance(rows, str | bytes):
        path.write_bytes(rows.encode() if isinstance(rows, str) else rows)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for title, own in (rows if isinstance(rows, dict) else {"data": rows}).items():
            sheet = book.create_sheet(title)
            for row in own:
                sheet.append(row)
        book.save(path)
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
        if path.suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist(records), path)
        else:
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def opened(path, **settings):
    return open_dataset(Data(str(path), **settings), None)


def samples(path, **settings):
    return [(sample.value, sample.label) for sample in opened(path, **settings).samples()]


FORMATS = ["set.csv", "set.xlsx", "set.jsonl", "set.parquet"]
SAVED = [
    *((name, [HEADER, *ROWS]) for name in FORMATS),
    ("set.tsv", CLEAN.replace(",", "\t")),
    ("set.txt", CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")),
    ("SET.CSV", CLEAN.encode("utf-8-sig")),
    ("set.csv", GERMAN),
    ("set.csv", GERMAN.replace("1.250", "1\N{NO-BREAK SPACE}250").replace("-2", "\u22122")),
    ("set.csv", CLEAN.replace("1250", '"1,250"')),
    ("set.csv", "Pets,,\n\n" + CLEAN.replace("\n", "\n,,\n") + "Total,1253,\n"),
    ("set.csv", ",width,mass,label\n0,0.5,1250,cat\n1,-2.125,3,dog\n2,1.25,0.004,cat\n"),
    ("set.xlsx", [["Pets"], [], *([None, *row] for row in (HEADER, *ROWS)), [], ["Total", 0, 9]]),
    ("set.xlsx", [HEADER, ["0.5", " 1250", "cat "], *ROWS[1:]]),
    ("set.xlsx", {"notes": [["Weighed in May"]], "pets": [HEADER, *ROWS]}),
    ("set.xlsx", {"train": [HEADER, ROWS[0]], "test": [HEADER, *ROWS]}),
    ("set.json", [HEADER, *ROWS]),
    ("set.parquet", [HEADER, *([decimal.Decimal(str(row[0])), *row[1:]] for row in ROWS)]),
]


@pytest.mark.parametrize(("name", "content"), SAVED)
def test_every_format_and_way_of_saving_gives_the_same_samples(tmp_path, name, content):
    found = samples(write(tmp_path / name, content))
    assert found == SAMPLES
    assert {type(number) for row, _ in found for number in row.values()} == {float}


@pytest.mark.parametrize("name", FORMATS)
def test_a_missing_value_is_refused_with_its_row_and_column(tmp_path, name):
    row = 3 if name in FORMATS[:2] else 2
    for cells, words in [
        ([1, None, "dog"], f"{row}, column mass has no value"),
        ([1, 1e300, "dog"], f"{row}, column mass is too large"),
        ([1, 2, None], f"{row} has no label in column label"),
    ]:
        with pytest.raises(BadInput, match=f"{name}, (line|row) {words}"):
            take_survey(opened(write(tmp_path / name, [HEADER, ROWS[0], cells, ROWS[1]])))


@pytest.mark.parametrize("name", FORMATS)
def test_a_text_column_among_the_numbers_is_refused_until_the_inputs_are_named(tmp_path, name):
    path = write(tmp_path / name, [["town", *HEADER], *(["Ghent", *row] for row in ROWS)])
    with pytest.raises(BadInput, match=r"[12], column town holds 'Ghent'.*input_column"):
        samples(path)
    assert samples(path, input_columns=("Width", "mass")) == SAMPLES
    assert opened(path, input_columns=("width", "mass")).notes[1] == "left out the column town"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", CLEAN.replace("1250", "12%"), "line 2, column mass holds '12%'.*Correct it"),
        ("a.csv", CLEAN.replace("1250", "NaN"), "line 2, column mass has no value"),
        ("a.csv", "a;b;label\n1.250;2;0\n", "line 2, column a is 1.250, which reads two ways"),
        ("a.csv", "age,bmi,bp\nNA,,?\n7,8,9\n4,5,6", "line 2, column age has no value"),
        ("a.csv", "age,mass\nyears,kg\n7,8\n4,5", "line 2, column age holds 'years'"),
        pytest.param("a.csv", "c," * 30_000 + "label", "30,001 columns", id="wide"),
        pytest.param("a.csv", 'a,label\n"1' + "\n" * 1000, "within 1,000 lines", id="long"),
        ("a.csv", "1,2,0\n3,4,1\n", "no header"),
        ("a.csv", "a,b,species\n1,2,cat\n", "column species holds 'cat'.*label_column"),
        ("a.csv", "x,y,z,depth\n1,2,3,4\n", "which column.*is the label"),
        ("a.csv", "a,class,target\n1,2,3\n", "which column.*is the label"),
        ("a.csv", "a,a,label\n1,2,3\n", "two columns called a"),
        ("a.jsonl", '{"a": 1, "b": 2, "y": 0}\n{"a": 1, "y": 0}', "line 2, column b has no value"),
        ("a.jsonl", '{"a": 1, "y": 0}\n{"a": 1,', "line 2 is not JSON"),
        ("a.json", '[{"a": 1, "y": 0}]', "line 1 is not an object.*lines=True"),
        pytest.param("a.jsonl", "[" * 100_000, "nested too deeply", id="deep"),
        ("a.xlsx", {"may": [HEADER, *ROWS], "june": [HEADER, *ROWS]}, "several sheets: may, june"),
        ("a.xlsx", [HEADER, ROWS[0], [1, 2, "cat", 4]], "row 3 has a cell beyond"),
        ("a.xlsx", [HEADER, ROWS[0], [1, "=A2", "cat"]], "row 3, column mass has no value"),
        ("a.xlsx", "", "damaged"),
        ("a.xls", "", r"Save a\.xls as \.xlsx"),
    ],
)
def test_what_cant_be_read_for_sure_names_its_cause(tmp_path, name, content, words):
    with pytest.raises(BadInput, match=words):
        samples(write(tmp_path / name, content))


def test_a_workbook_that_unpacks_too_far_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(65 << 20))
    with pytest.raises(BadInput, match="more than 64 MiB"):
        opened(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", FORMATS[:3])
def test_texts_are_texts_beside_numbers_and_where_one_is_a_number(tmp_path, name):
    rows = [["text", "stars", "label"], ["fine", 4, "a"], [1984, 5, "b"]]
    assert samples(write(tmp_path / name, rows)) == [("fine", "a"), ("1984", "b")]


def test_a_table_with_no_label_says_so(tmp_path):
    dataset = opened(write(tmp_path / "a.csv", "Flats, by size\n\nrooms,area,price\n2,50,9\n"))
    assert dataset.number_columns == ("rooms", "area", "price")
    assert dataset.notes == ["no column is named as the label"]
    assert samples(tmp_path / "a.csv", label_column="Price") == [({"rooms": 2, "area": 50}, "9")]


def test_a_folder_gives_its_split_and_keeps_notes_apart(tmp_path):
    write(tmp_path / "train.jsonl", [HEADER, ROWS[0]])
    write(tmp_path / "test.jsonl", [HEADER, *ROWS])
    assert samples(tmp_path) == SAMPLES
    write(tmp_path / "pets.csv", [HEADER, ROWS[1]])
    assert samples(tmp_path) == SAMPLES[1:2]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_rows_are_streamed(tmp_path, name):
    path = write(tmp_path / name, [HEADER, *([n / 7, n, n / 3] for n in range(5000))])
    tracemalloc.start()
    try:
        assert sum(1 for _ in opened(path).samples()) == 5000
        assert tracemalloc.get_traced_memory()[1] < 150_000  # less than the file
    finally:
        tracemalloc.stop()


@given(
    st.lists(st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=2), min_size=1),
    st.integers(0, 4),
    st.sampled_from([(",", ".", ""), (",", ".", ","), (";", ",", "."), ("\t", ",", " ")]),
)
def test_numbers_are_read_back_in_any_locale(tmp_path_factory, rows, decimals, form):
    delimiter, mark, thousands = form
    rows = [[0.5, 0.25], *([number / 10**decimals for number in row] for row in rows)]
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=delimiter)
    writer.writerow(["a", "b", "label"])
    for index, row in enumerate(rows):
        texts = (f"{number:_.{decimals if index else 2}f}" for number in row)
        writer.writerow([*(t.replace(".", mark).replace("_", thousands) for t in texts), 0])
    path = write(tmp_path_factory.getbasetemp() / "locale.csv", buffer.getvalue())
    assert [[*value.values()] for value, _ in samples(path)] == rows


@pytest.mark.parametrize(
    ("content", "settings", "values"),
    [
        ("text\nGreat film, loved it\n10\n", {}, ["Great film, loved it", "10"]),
        ("text\tlabel\n007\ta\n12\tb", {"input_columns": ("text",)}, ["007", "12"]),
        ("code\tlabel\n12\ta\n13\tb\nA4\ta", {}, ["12", "13", "A4"]),
        ("smoker\tage\t2020\nTrue\t31\t2", {}, [{"smoker": 1, "age": 31, "2020": 2}]),
        ('a,b,label\n1.125,2,"big, red"', {}, [{"a": 1.125, "b": 2}]),
    ],
)
def test_texts_and_numbers_are_told_apart(tmp_path, content, settings, values):
    assert [v for v, _ in samples(write(tmp_path / "a.tsv", content), **settings)] == values
