import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from encoders import write_beir
from modelrace import BadInput
from modelrace.datasets.samples import first_samples
from modelrace.datasets.texts import corpus
from modelrace.datasets.texts.readers import (
    open_for_embedding,
    open_for_ranking,
    open_questions,
    open_tagged,
)
from modelrace.spec.cases import Data


def read(reader, path, content=None, **options):
    if isinstance(content, list):
        pq.write_table(pa.Table.from_pylist(content), path)
    elif content is not None:
        path.write_text(content)
    return [(each.value, each.label) for each in reader(Data(str(path), **options)).samples()]


PAIRS = [(("A cat, asleep.", "1984"), 2.5), (("Go on", "Text"), 4.0), (("Up", "Down it is"), 0.0)]
ORIGINAL = "".join(
    f"main-news\tMSRpar\t2012test\t{n:04}\t{score}\t{a}\t{b}" + "\tsource\tsource" * (n == 1) + "\n"
    for n, ((a, b), score) in enumerate(PAIRS)
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '"A cat, asleep.",1984,2.5\nGo on,Text,4\nUp,Down it is,0'),
        ("a.csv", "My pairs;;\n\nA cat, asleep.;1984;2,5\nGo on;Text;4\n;;\nUp;Down it is;0"),
        ("a.csv", 'left,right,human\n"A cat, asleep.",1984,2.5\nGo on,Text,4\nUp,Down it is,0'),
        ("a.txt", "2.5\tA cat, asleep.\t1984\n4\tGo on\tText\n0\tUp\tDown it is"),
        ("sts-test.csv", ORIGINAL),
        ("a.csv", 'query,passage,label\n"A cat, asleep.",1984,2.5\nGo on,Text,4\nUp,Down it is,0'),
        (
            "a.tsv",
            "STS\nid\tScore\tSentence 2\tSentence 1\n1\t2.5\t1984\tA cat, asleep.\n"
            "2\t4\tText\tGo on\n3\t0\tDown it is\tUp",
        ),
        ("a.parquet", [{"sentence1": a, "sentence2": b, "score": s} for (a, b), s in PAIRS]),
    ],
)
def test_pairs_with_or_without_a_header(name, content, tmp_path):
    assert read(open_for_embedding, tmp_path / name, content) == PAIRS


QUERIES = [(("who", "ada", '"bo'), [1, 0]), (("where", "oslo", "rome"), [1, 0])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.tsv",
            "QuestionID\tQuestion\tSentence\tLabel\n1\twho\tada\t1\n2\twhere\toslo\t1\n"
            '3\twhy\tno\t0\n1\twho\t"bo\t0\n2\twhere\trome\t0',
        ),
        ("a.tsv", 'who\tada\t1\nwho\t"bo\t0\nwhere\toslo\t1\nwhere\trome\t0'),
        ("a.parquet", [{"query": q, "positive": [p], "negative": [n]} for (q, p, n), _ in QUERIES]),
        (
            "a.csv",
            'query,positive,negative_1,negative_2\nwho,ada,"""bo",\nwhere,oslo,,rome',
        ),
        (
            "a.csv",
            'question,answer,context,score,label\nwho,x,ada,9,1\nwho,x,"""bo",8,0\n'
            "where,x,oslo,7,1\nwhere,x,rome,6,0",
        ),
        ("a.parquet", [{"anchor": q, "positive": p, "negative": n} for (q, p, n), _ in QUERIES]),
        ("a.parquet", [{"query": q, "docs": ps, "labels": g} for (q, *ps), g in QUERIES]),
        (
            "a.parquet",
            [
                {"query": q, "passages": {"passage_text": ps, "is_selected": g}}
                for (q, *ps), g in QUERIES
            ],
        ),
    ],
)
@pytest.mark.parametrize("reader", [open_for_embedding, open_for_ranking])
def test_queries_with_candidates_of_their_own(reader, name, content, tmp_path):
    assert read(reader, tmp_path / name, content) == QUERIES


def test_a_beir_folder_is_searched_whole_and_only_its_queries_count(tmp_path, monkeypatch):
    passages, queries = ["ada left", "oslo is far", "rome is near"], ["where is oslo", "who", "-"]
    folder = write_beir(tmp_path, passages, queries, [(0, 1, 2), (0, 0, 1), (1, 0, 1)])
    first = first_samples(open_for_embedding(Data(str(folder))), 1)
    assert [(each.value, each.counts) for each in first.samples()] == [
        *((passage, False) for passage in passages),
        ("where is oslo", True),
    ]
    assert read(open_for_ranking, folder)[1] == (("who", *passages), [1, 0, 0])
    monkeypatch.setattr(corpus, "CANDIDATES", 2)
    assert read(open_for_ranking, folder / "qrels/test.tsv")[0] == (
        ("where is oslo", "oslo is far", "rome is near"),
        [2, 0, 1],
    )
    monkeypatch.setattr(corpus, "MAX_PASSAGES", 2)
    with pytest.raises(BadInput, match="more than 2 passages"):
        read(open_for_embedding, folder)


TAGGED = [(("#", "Ada", '"', ","), ["O", "I-PER", "O", "O"]), (("New", "Oslo"), ["B-LOC", "E-LOC"])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "eng.testa",
            '-DOCSTART- -X- O\n\n# SYM O\nAda NNP I-PER\n" " O\n, , O\n\n\nNew J B-LOC\n'
            "Oslo N E-LOC",
        ),
        (
            "a.tsv",
            'word\ttag\n#\tO\nAda\tI-PER\n"\tO\n,\tO\n\t\n# id 2 of 2\nNew\tB-LOC\nOslo\tE-LOC',
        ),
        ("a.csv", '#,O\nAda,I-PER\n"""",O\n",",O\n,\nNew,B-LOC\nOslo,E-LOC'),
        ("a.conll", '1 # O\n2 Ada I-PER\n3 " O\n4 , O\n\n1 New B-LOC\n2 Oslo E-LOC'),
        (
            "a.csv",
            'Sentence #,Word,POS,Tag\nSentence: 1,#,S,O\n,Ada,N,I-PER\n,"""",Q,O\n,",",P,O\n'
            "Sentence: 2,New,J,B-LOC\n,Oslo,N,E-LOC",
        ),
        (
            "a.tsv",
            '\tsentence_id\tlabels\twords\n0\t7\tO\t#\n1\t7\tI-PER\tAda\n2\t7\tO\t"\n3\t7\tO\t,\n'
            "4\t8\tB-LOC\tNew\n5\t8\tE-LOC\tOslo",
        ),
        (
            "a.iob2",
            '# text = any\n1\t#\tO\tO\t-\n2\tAda\tI-PER\tO\t-\n3\t"\tO\tO\t-\n4\t,\tO\tO\t-\n\n'
            "# text = more\n1\tNew\tB-LOC\tO\t-\n2\tOslo\tE-LOC\tB-LOC\t-",
        ),
        ("a.jsonl", "\n".join(json.dumps({"tokens": w, "ner_tags": t}) for w, t in TAGGED)),
    ],
)
def test_tagged_sentences(name, content, tmp_path):
    assert read(open_tagged, tmp_path / name, content) == TAGGED


@given(
    st.lists(
        st.lists(
            st.tuples(st.text("aO#.-'é1", min_size=1), st.sampled_from(["O", "I-X"])), min_size=1
        ),
        min_size=1,
    ),
    st.sampled_from([" ", "\t", " _ "]),
)
def test_any_sentences_come_back_from_conll(tmp_path_factory, tagged, separator):
    tagged = [[("start", "O"), *each] for each in tagged]
    text = "\n\n".join("\n".join(map(separator.join, each)) for each in tagged)
    found = read(open_tagged, tmp_path_factory.mktemp("conll") / "a.conll", text)
    assert [list(zip(*each, strict=True)) for each in found] == tagged


@pytest.mark.parametrize("wrapped", [lambda f: {"feature": f, "_type": "List"}, lambda f: [f]])
def test_the_hubs_numbered_tags_get_their_names_and_its_folders_their_split(wrapped, tmp_path):
    features = {"ner_tags": wrapped({"names": ["O", "B-PER"], "_type": "ClassLabel"})}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    (folder := tmp_path / "conll2003").mkdir()
    (tmp_path / "README.md").touch()
    for split in ("train", "validation"):
        table = pa.table({"tokens": [[split, "Ada"]], "pos_tags": [[7, 7]], "ner_tags": [[0, 1]]})
        file = folder / f"{split}-00000-of-00001.parquet"
        pq.write_table(table.replace_schema_metadata(metadata), file)
    assert read(open_tagged, tmp_path) == [(("validation", "Ada"), ["O", "B-PER"])]


def test_squad_1_and_2_as_json_and_as_the_hubs_parquet(tmp_path):
    context, plausible = "Ada left.", [{"text": "left", "answer_start": 4}]
    questions = [
        {"question": "Who?", "answers": [{"text": "Ada", "answer_start": 0}]},
        {"question": "Why?", "answers": [], "is_impossible": True, "plausible_answers": plausible},
    ]
    nested = {"data": [{"paragraphs": [{"context": context, "qas": questions}]}]}
    flat = [
        {"question": "Who?", "context": context, "answers": {"text": ["Ada"], "answer_start": [0]}},
        {"question": "Why?", "context": context, "answers": {"text": [], "answer_start": []}},
    ]
    expected = [
        (("Who?", context), {"context": context, "answers": ["Ada"], "starts": [0]}),
        (("Why?", context), {"context": context, "answers": [], "starts": []}),
    ]
    files = {"a.json": json.dumps(nested, indent=1), "b.json": "\n".join(map(json.dumps, flat))}
    for name, content in {**files, "c.parquet": flat}.items():
        assert read(open_questions, tmp_path / name, content) == expected


@pytest.mark.parametrize(
    ("reader", "name", "content", "said"),
    [
        (open_for_embedding, "a.csv", "a,b,1\nc,d,high\ne,f,2", "line 2, column 3 holds 'high'"),
        (open_for_embedding, "a.csv", "a,b,1\nc,,2\ne,f,2", "line 2 has no text in column 2"),
        (open_for_embedding, "a.csv", "1,a,b,1\n2,c,d,2", "name the columns"),
        (open_for_ranking, "a.csv", "query,passage,label\na,b,0", "No query of a.csv"),
        (open_for_ranking, "a.csv", "query,passage,label\na,b,0\nc,d,1", "nothing to rank"),
        (open_for_ranking, "a.csv", "query,positive,negative\na,b,['c' 'd']", "a Python list"),
        (open_questions, "a.csv", "question,context,answers\na,b,[]", "a Python list"),
        (open_for_embedding, "a.txt", "1\ta\tb\t1\n2\tc\td\t2", "name the columns"),
        (open_tagged, "a.txt", "a O\nb O\nc\nd O\ne O", "line 3 has 1 columns"),
        (open_tagged, "a.txt", "a O\nb O\nc PER\nd O", "line 3 needs a word and a tag"),
        (open_tagged, "a.parquet", [{"tokens": ["a", "b"], "tags": [0]}], "each of its 2 words"),
        (open_questions, "a.json", '{"data": [{"question": "a",}]}', "line 1 is not JSON"),
        (open_questions, "a.json", '{"data": [{"paragraphs": [{"qas": [{}]}]}]}', "article 1"),
        (open_questions, "a.json", "[" * 100_000, "nested too deeply"),
    ],
)
def test_a_fault_is_named_with_its_place(reader, name, content, said, tmp_path):
    with pytest.raises(BadInput, match=said):
        read(reader, tmp_path / name, content)


def test_a_line_break_in_the_first_text_makes_no_title(tmp_path):
    found = read(open_for_embedding, tmp_path / "a.csv", '"a\nb\nc",d,1\ne,f,2\ng,h,3')
    assert found[0] == (("a\nb\nc", "d"), 1)


def test_named_columns_and_lines_of_prose_in_a_txt_file(tmp_path):
    named = {"input_columns": ("2", "3"), "label_column": "4"}
    assert read(open_for_embedding, tmp_path / "a.txt", "1\ta\tb\t2", **named) == [(("a", "b"), 2)]
    lines = ["One, two", "A stray\ttab", "Plain", "More", "And more", "Last"]
    assert read(open_for_embedding, tmp_path / "a.txt", "\n".join(lines)) == [
        (t, None) for t in lines
    ]
