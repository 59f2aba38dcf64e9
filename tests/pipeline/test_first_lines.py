import pytest

import modelrace
from modelrace import BadInput
from support import OWN


@pytest.mark.parametrize(
    ("key", "name", "content", "options", "words"),
    [
        ("data", "a.csv", "a,b,label\n1,,0", {}, "line 2, column b has no value"),
        ("data", "a.csv", "a,b,label\n1,2,0\n1,2,", {}, "line 3 has no label"),
        ("data", "a.csv", "a,b,label\n", {}, "no samples"),
        ("data", "a.csv", "a,b\n1,2", {"metric": "rmse"}, "no labels for --metric"),
        ("data", "a.csv", "a,b\n1,2", {"label_column": "c"}, "column of a.csv"),
        ("data", "a.parquet", "PAR1", {}, "damaged"),
        ("data", "a.pdf", "", {}, "Can't read a.pdf as data"),
        ("train.data", "a.csv", "a,b\n1,2", {}, "no labels to train on"),
        ("classes", "a.txt", "\n", {"input_shape": "1,8"}, "it is empty"),
        ("classes", "a.json", "{", {"input_shape": "1,8"}, "class names"),
        ("weights", "a.pt", "version https://git-lfs", {"input_shape": "1,8"}, "LFS pointer"),
        ("weights", "a.pt", "<html>", {"input_shape": "1,8"}, "neither a PyTorch checkpoint"),
        ("inputs", "a.npz", "", {}, "cut short"),
    ],
)
def test_a_bad_start_is_refused_before_any_process_starts(
    tmp_path, store, monkeypatch, key, name, content, options, words
):
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: pytest.fail("a process was started"))
    (tmp_path / name).write_text(content)
    with pytest.raises(BadInput, match=words):
        modelrace.run(f"{OWN}:Corners", store=store, **{key: tmp_path / name}, **options)
    assert not store.exists()


def test_an_image_past_the_limit_is_refused_by_its_header(tmp_path, store, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: pytest.fail("a process was started"))
    (tmp_path / "huge.pgm").write_text("P5 20000 20000 255\n")
    with pytest.raises(BadInput, match=r"huge\.pgm is too large"):
        modelrace.run(f"{OWN}:Brightest", store=store, data=tmp_path)
