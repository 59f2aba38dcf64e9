import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace import BadInput
from modelrace.datasets.readers import open_dataset
from modelrace.spec.cases import Data

ROWS = [("a fine, warm film", "1"), ('he said "no"', "0"), ("café; dull", "0")]
CLEAN = 'text,label\n"a fine, warm film",1\n"he said ""no""",0\ncafé; dull,0\n'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")

    def read(content, name="set.csv", **columns):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        dataset = open_dataset(Data(str(folder / name), **columns), None)
        return [(sample.value, sample.label) for sample in dataset.samples()]

    return read


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "header case": CLEAN.replace("text,label", " Text , LABEL"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,\n  \n"),
    "title row": "Reviews, with their text and label\nexported today,\n\n" + CLEAN,
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "joined files": CLEAN.replace("café", "text,label\ncafé"),
    "semicolons": 'sep=;\ntext;label\na fine, warm film;1\nhe said "no";0\n"café; dull";0\n',
    "tabs, unquoted": "label\tsentence\n" + "".join(f"{b}\t{a}\n" for a, b in ROWS),
    "total": CLEAN + "Total,1\n",
    "pandas' index": ',text,label\n0,"a fine, warm film",1\n1,"he said ""no""",0\n2,café; dull,0',
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them_read_the_same(read, form):
    assert read(SAVED[form]) == ROWS


@pytest.mark.parametrize("labels", ["0101", ["very good", "pos", "odd", "new"]])
def test_stray_quotes_never_swallow_the_rows_between_them(read, labels):
    rows = list(zip(['" opens', "plain", 'closes "', '"half" quoted'], labels, strict=True))
    assert read("\n".join(map("\t".join, [("text", "label"), *rows]))) == rows
    assert read("\n".join(map(",".join, [("text", "label"), *rows[:2], rows[3]])))[0] == rows[0]
    with pytest.raises(BadInput, match="lines 2 to 4 are either"):
        read("\n".join(map(",".join, [("text", "label"), *rows])))


@pytest.mark.parametrize("text", ["I paid 3,000\nfor it", "Stars out of 5, 1\nawful"])
def test_a_text_over_several_lines_stays_one(read, text):
    assert read(f'text,label\nok,1\n"{text}",0\n') == [("ok", "1"), (text, "0")]


def test_pairs_named_columns_and_no_labels(read):
    assert read("idx,premise,hypothesis,label\n0,a,b,1") == [(("a", "b"), "1")]
    assert read("q;stars\nhi;4,5", input_columns=("Q",), label_column="stars") == [("hi", "4.5")]
    assert read("index\tsentence\n0\thi", "test.tsv") == [("hi", None)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("text,label\nfine, warm,1", "line 2 has 3 fields"),
        ("text,label\nfine", "line 2 has 1 fields"),
        ("text,label\n,1", "line 2 has no text"),
        ("fine,1\ndull,0", "no header"),
        ("sms,spam\nhello,n\nwin,y\nbye,n", "no header.*sms, spam"),
        ("review,category,sentiment\na,b,c", "label_column"),
        ("text,stars\nfine,1", "label_column"),
        ("text,label,label\nfine,1,0", "two columns called label"),
        (CLEAN.encode("cp1252"), "line 4: this is not UTF-8"),
        ("\n" * 50 + CLEAN, "no header in its first 50 lines"),
        ("title\n" * 50 + CLEAN, "no header with text and label in its first 50 lines"),
        pytest.param('text\n"open\n' + "row\n" * 900 + 'a 5"', "lines 2 to 903", id="runs on"),
        ("", "empty"),
        (b"PK\x03\x04", "workbook"),
        pytest.param("text,label\n" + "x" * 2**20, "1 MiB", id="huge"),
    ],
)
def test_what_cant_be_read_for_sure_is_refused_with_its_line(read, content, words):
    with pytest.raises(BadInput, match=words):
        read(content)


@pytest.mark.parametrize("last", [",Total,1", "Grand total:,,2", ",TOTAL,"])
def test_a_total_is_left_out_and_mentioned_if_it_is_the_last_row(tmp_path, last):
    (tmp_path / "test.csv").write_text(f"id,text,label\n,total,1\n2,b,0\n{last}")
    dataset = open_dataset(Data(str(tmp_path)), None)
    assert [sample.value for sample in dataset.samples()] == ["total", "b"]
    assert dataset.notes[-1] == "left out test.csv, line 4, a spreadsheet's total"


texts = st.text('ab ,;"\né', min_size=1).map(str.strip).filter(lambda t: "a" in t.split("\n")[0])


@given(
    st.lists(st.tuples(texts, st.sampled_from("012")), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(read, rows, delimiter, quoting):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, quoting=quoting).writerows([("text", "label"), *rows])
    assert read(buffer.getvalue()) == rows
