import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace import BadInput, Suite
from modelrace.spec.input_shapes import InputShape
from modelrace.spec.targets import Target
from modelrace.suite.load import load_suite
from modelrace.suite.yaml_text import parse_yaml

SUITE = """\
# café
models:
  - builtin:tcn
  - target: net.py:build
    name: mine
    input_shape: [1, 4]
    batch_size: 2
batch_size: [1, 8]
threads: 1, 2
tolerance: 1e-3
"""


def names(suite):
    return [setting.name for setting in suite.contestants()]


@pytest.fixture
def load(tmp_path):
    (tmp_path / "net.py").touch()

    def load(text=SUITE, options=None, overrides=()):
        (tmp_path / "suite.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_suite(tmp_path / "suite.yaml", options or {}, overrides)

    return load


def sizes(suite):
    return [(case.name, case.batch_size) for case in suite.cases()]


def test_a_suite_expands_into_cases(load, tmp_path):
    suite = load()
    assert sizes(suite) == [("builtin:tcn", 1), ("builtin:tcn", 8), ("mine", 2)]
    assert (suite.threads, suite.tolerance) == ([1, 2], 0.001)
    assert suite.cases()[2].target.file == tmp_path.resolve() / "net.py"
    assert names(suite) == ["eager", "torchscript", "executorch", "openvino", "onnxruntime"]


def test_flags_beat_the_file_and_overrides_beat_both(load):
    overrides = ["threads=1", "models.1.batch_size=3,4", "engines=[openvino]"]
    suite = load(options={"batch_size": "16", "threads": "4"}, overrides=overrides)
    assert sizes(suite) == [("builtin:tcn", 16), ("mine", 3), ("mine", 4)]
    assert (suite.threads, names(suite)) == ([1], ["eager", "openvino"])


def test_paths_in_the_file_are_its_folders_and_those_in_flags_the_working_folders(
    load, tmp_path, monkeypatch
):
    (tmp_path / "here").mkdir()
    for name in ("set.npz", "best.pt", "here/best.pt"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path / "here")
    text = "target: net.py:build\ndata: set.npz\nweights: best.pt\nargs: {data: x, eps: 1e-3}"
    (case,) = load(text, {"weights": "best.pt"}).cases()
    assert (case.data.source, case.weights) == (f"{tmp_path}/set.npz", tmp_path / "here/best.pt")
    assert case.args == {"data": "x", "eps": 0.001}


def test_one_key_of_a_section_can_be_set_for_all_models_or_for_one(load):
    text = "args: {a: 1}\nmodels: [builtin:tcn, {target: 'timm:x', args: {b: 2}}]"
    first, second = load(text, overrides=["args.c=3", "models.0.args.d=null"]).cases()
    assert (first.args, second.args) == ({"a": 1, "c": 3, "d": None}, {"b": 2, "c": 3})


def test_a_models_preprocessing_adds_to_the_suites(load):
    text = "preprocess: {mean: 0.5}\nmodels: [{target: builtin:tcn, preprocess: {resize: 9}}]"
    assert load(text).cases()[0].preprocess == {"mean": [0.5], "resize": [9]}
    with pytest.raises(BadInput, match="does all the preprocessing"):
        load(TCN + "preprocess: net.py:f", overrides=["preprocess.resize=8"])


def test_named_shapes_read_the_same_as_a_mapping_and_as_text(load):
    (mapped,) = load(TCN + "input_shape: {ids: '1,8:long:0..9', x: [1, 4]}").cases()
    (spelt,) = load(TCN, {"input_shape": ["ids = 1x8 : int64:0..9", "x=1,4"]}).cases()
    assert mapped == spelt
    assert mapped.input_shapes[0] == InputShape((1, 8), "ids", "int64", (0, 9))


def test_a_suite_survives_the_trip_through_json(load):
    assert Suite.model_validate_json(load().model_dump_json()) == load()


@pytest.mark.parametrize(
    "saved",
    [
        SUITE.encode("utf-8-sig"),
        SUITE.encode("utf-16"),
        SUITE.replace("\n", "\r\n"),
        SUITE.replace("  ", "\N{NO-BREAK SPACE} "),
        f"---\n\n{SUITE}\n\n",
    ],
    ids=["bom", "utf-16", "crlf", "no-break spaces", "padded"],
)
def test_files_as_people_save_them_read_the_same(load, saved):
    assert load(saved) == load()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TCN = "target: builtin:tcn\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TCN + "batchsize: 2", "Did you mean 'batch_size'"),
        ("modles: [builtin:tcn]", "Did you mean 'models'"),
        ("models: [{target: builtin:tcn, nmae: x}]", "models.0: Unknown key 'nmae'.*'name'"),
        (TCN + "engines: [opnvino]", "Did you mean 'openvino'"),
        ("target: builtin:tnc", "Did you mean 'tcn'"),
        ("target: tim:resnet18", "Did you mean 'timm'"),
        ("target: nett.py:build\ninput_shape: 1", "Did you mean 'net.py'"),
        ("target: net.py:build", "--input-shape"),
        ("target: net.py", "net.py:build"),
        (TCN + "threshold: 10", "write 10% or 0.1"),
        (TCN + "gate: 99.5", "write 99.5% or 0.995"),
        (TCN + "gate: 101%", "between 0% and 100%"),
        (TCN + "accuracy_threshold: 1", "under 100%.*write 1% or 0.01"),
        (TCN + "threads: 0", "greater than or equal to 1"),
        (TCN + "threads: yes", "expected a number"),
        (TCN + "batch_size: []", "at least 1 item"),
        (TCN + "runs: 3", "greater than or equal to 4"),
        (TCN + "budget: .nan", "budget"),
        (TCN + "input_shape: [1, -1]", "input_shape"),
        (TCN + "threads: 1\nthreads: 2", "line 3: 'threads' is given twice"),
        (TCN + "models: [builtin:tcn]", "not both"),
        ("models: [builtin:tcn, timm:resnet18]\nname: x", "labels one model"),
        ("models: [{target: builtin:tcn, name: x}, {target: 'timm:a', name: x}]", "Two different"),
        (TCN + f"batch_size: {[*range(1, 99)]}\nthreads: {[*range(1, 99)]}", "9,604 races"),
        (TCN + "allow_pickle: true", "can't set allow_pickle.*--allow-pickle"),
        (TCN + "trust_remote_code: true", "--trust-remote-code"),
        (TCN + "train: {epoch: 3}", "Did you mean 'epochs'"),
        (TCN + "train: {optimizer: adma}", "Did you mean 'adam'"),
        (TCN + "train: {}", "needs data"),
        (TCN + "preprocess: {std: 0}", "greater than 0"),
        (TCN + "metric: maee", "Did you mean 'mae'"),
        (TCN + "metric: mae", "Give --data"),
        (TCN + "weights: best.ckpt", "no file or folder .*best.ckpt"),
        (TCN + "data: s3://bucket/set.parquet", "local file"),
        (TCN + "artifact: suite.yaml", r"--artifact takes .*\.xml"),
        (TCN + "requirements: ['--index-url=x']", "not a requirement"),
        (TCN + "pools: cpu\ndevice: mps", "None of the pools cpu races on mps"),
        (TCN + "input_shape: 1,4:int65", "Did you mean 'int64'"),
        (TCN + "input_shape: ['a=1', 'a=2']", "two inputs are called a"),
        (TCN + f"batch_size: {[*range(1, 99)]}\nsequence_length: {[*range(1, 99)]}", "9,604"),
        ("threads: 1", "models is missing"),
        ("", "must hold keys and values"),
        ("models:\n\t- builtin:tcn", "line 2: not valid YAML"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: &a [*a]", "aliases"),
        pytest.param(BOMB, "aliases", id="alias bomb"),
        pytest.param("[" * 5000, "not valid YAML", id="deep"),
        pytest.param("#" * (2**20 + 1), "1 MiB", id="huge"),
        pytest.param(SUITE.encode("cp1252"), "line 1: this is not UTF-8", id="cp1252"),
    ],
)
def test_a_bad_suite_is_refused_in_one_line_that_names_the_cause(load, text, words):
    with pytest.raises(BadInput, match=words) as refusal:
        load(text)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("override", "words"),
    [("threads", "KEY=VALUE"), ("thread=1", "'threads'"), ("models.5.name=x", "below 2")],
)
def test_a_bad_override_is_refused(load, override, words):
    with pytest.raises(BadInput, match=words):
        load(overrides=[override])


shapes = st.lists(st.lists(st.integers(1, 999), min_size=1, max_size=5), min_size=1, max_size=3)


@given(shapes, st.sampled_from([",", "x", ", "]))
def test_shapes_read_the_same_as_text_and_as_lists(shapes, separator):
    spelt = [separator.join(map(str, shape)) for shape in shapes]
    assert load_suite("builtin:tcn", {"input_shape": spelt}).input_shape == shapes
    assert load_suite("builtin:tcn", {"input_shape": shapes}).input_shape == shapes
    assert load_suite("builtin:tcn", {"input_shape": shapes[0]}).input_shape == shapes[:1]


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=6), inner),
    max_leaves=5,
)


@given(st.sampled_from([*Suite.model_fields, "target"]), values)
def test_any_option_value_is_taken_or_refused_as_bad_input(key, value):
    with contextlib.suppress(BadInput):
        assert load_suite("builtin:tcn", {key: value}).cases()


@given(st.text("ab.py:/ -[]{}&*!,\n0~", max_size=20))
def test_any_text_is_parsed_or_refused_as_bad_input(text):
    with contextlib.suppress(BadInput):
        parse_yaml(text, "text")
    with contextlib.suppress(BadInput):
        target = Target.parse(text)
        assert Target.parse(str(target)) == target


def test_names_stay_as_typed_and_arguments_stay_numbers(tmp_path):
    text = "target: builtin:tcn\nname: 1.10\nargs: {classes: 3}\nclasses: [01, 010, 1.10, no]\n"
    (file := tmp_path / "suite.yaml").write_text(text + "data: .")
    (case,) = load_suite(file, {}).cases()
    assert (case.name, case.classes) == ("1.10", ("01", "010", "1.10", "no"))
    assert case.args == {"classes": 3}
    (case,) = load_suite(file, {}, ["classes=[07, 08]", "args.classes=2"]).cases()
    assert (case.classes, case.args) == (("07", "08"), {"classes": 2})


def test_too_many_values_are_refused_before_the_rest_is_read(tmp_path):
    (file := tmp_path / "suite.yaml").write_text(f"threads: [{'1,' * 500_000} ]] not YAML")
    with pytest.raises(BadInput, match="over 20,000 values"):
        load_suite(file, {})


def test_a_revision_stays_as_typed():
    assert load_suite("hf:a/b", {}, ["revision=1.10"]).cases()[0].revision == "1.10"
