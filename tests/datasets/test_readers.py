import functools
import hashlib
import http.server
import io
import json
import os
import pickle
import shutil
import threading
import tracemalloc

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from modelrace import BadInput
from modelrace.datasets.readers import open_dataset
from modelrace.datasets.survey import take_survey
from modelrace.spec.cases import CIFAR10, Data
from support import RGB, write_images

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), np.uint8)
LABELS = [3, 1, 4, 1, 5]


def opened(path, **settings):
    return open_dataset(Data(str(path), **settings), None)


def contents(path, **settings):
    samples = list(opened(path, **settings).samples())
    return np.stack([s.value.open("") for s in samples]), [int(s.label) for s in samples]


def png(pixels):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def write_parquet(path, rows=slice(None), metadata=None):
    path.parent.mkdir(exist_ok=True, parents=True)
    images = [{"bytes": png(pixels), "path": None} for pixels in PIXELS[rows]]
    pq.write_table(pa.table({"img": images, "label": LABELS[rows]}, metadata=metadata), path)


def write_cifar(root):
    folder = root / "cifar-10-batches-py"
    folder.mkdir(parents=True)
    batch = {b"data": PIXELS.transpose(0, 3, 1, 2).reshape(5, -1), b"labels": LABELS}
    for name in ["test_batch", *(f"data_batch_{n}" for n in range(1, 6))]:
        (folder / name).write_bytes(pickle.dumps(batch, protocol=2))
    return folder


def test_every_format_gives_the_same_samples(tmp_path):
    write_parquet(tmp_path / "one.parquet")
    write_parquet(tmp_path / "hub/data/train-00000-of-00001.parquet", slice(1))
    write_parquet(tmp_path / "hub/data/test-00000-of-00002-ab.parquet", slice(2))
    write_parquet(tmp_path / "hub/data/test-00001-of-00002-cd.parquet", slice(2, None))
    np.savez(tmp_path / "unnamed.npz", PIXELS, LABELS)
    np.savez(tmp_path / "columns.npz", X=np.asfortranarray(PIXELS), Y=np.array(LABELS, ">i4"))
    np.savez_compressed(tmp_path / "planes.npz", images=PIXELS.transpose(0, 3, 1, 2), labels=LABELS)
    np.savez(tmp_path / "keras.npz", x_train=PIXELS[:1], y_train=[0], x_test=PIXELS, y_test=LABELS)
    write_cifar(tmp_path / "cifar")
    for path in tmp_path.iterdir():
        pixels, labels = contents(path)
        assert (np.array_equal(pixels, PIXELS), labels) == (True, LABELS), path
    counts = [len(contents(tmp_path / n, training=True)[1]) for n in ("hub", "keras.npz", "cifar")]
    assert counts == [1, 1, 25]


def test_parquet_brings_its_class_names(tmp_path):
    features = {"info": {"features": {"label": {"names": list("abcdef")}}}}
    write_parquet(tmp_path / "set.parquet", metadata={"huggingface": json.dumps(features)})
    assert opened(tmp_path / "set.parquet").class_names == list("abcdef")


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_cifar_is_downloaded_through_torchvision(tmp_path, monkeypatch, served):
    from torchvision.datasets import CIFAR10 as Torchvision

    folder = write_cifar(tmp_path / "source")
    (folder / "batches.meta").write_bytes(pickle.dumps({"label_names": list("0123456789")}))
    batch = pickle.dumps({"data": PIXELS.transpose(0, 3, 1, 2).reshape(5, -1), "labels": LABELS})
    (folder / "test_batch").write_bytes(batch)
    shutil.make_archive(tmp_path / "cifar", "gztar", folder.parent)
    sums = {path.name: hashlib.md5(path.read_bytes()).hexdigest() for path in folder.iterdir()}
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setattr(Torchvision, "url", f"{served}/absent.tar.gz")
    with pytest.raises(BadInput, match="Can't download CIFAR-10"):
        opened(CIFAR10)
    for name, value in {
        "url": f"{served}/cifar.tar.gz",
        "tgz_md5": None,
        "train_list": [],
        "test_list": [["test_batch", sums["test_batch"]]],
        "meta": Torchvision.meta | {"md5": sums["batches.meta"]},
    }.items():
        monkeypatch.setattr(Torchvision, name, value)
    assert contents(CIFAR10)[1] == LABELS


def test_a_cifar_batch_cant_run_code(tmp_path):
    payload = type("Payload", (), {"__reduce__": lambda _: (os.mkdir, (tmp_path / "ran",))})()
    (write_cifar(tmp_path) / "test_batch").write_bytes(pickle.dumps(payload))
    with pytest.raises(BadInput, match="would run"):
        contents(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_stray_files_change_nothing_and_are_mentioned(tmp_path):
    root = write_images(tmp_path / "val", RGB)
    clean = take_survey(opened(root))
    for name in (".DS_Store", "red/._0.png", "red/Thumbs.db", "red/notes.txt", "labels.csv"):
        (root / name).write_text("stray")
    write_images(root, {".ipynb_checkpoints": (0, 0, 0), "__MACOSX": (0, 0, 0)})
    (root / "New folder").mkdir()
    (root / "red/0.png").rename(root / "red/0.PNG")
    (root / "red/1.png").rename(root / "red/1")
    messy = take_survey(opened(root))
    assert (messy.count, messy.digest) == (9, clean.digest)
    assert "val/labels.csv and 1 more" in messy.dataset.notes[0]


def test_a_folder_called_train_is_a_split_or_a_class_by_its_company(tmp_path):
    write_images(tmp_path / "set/train", RGB, count=2)
    write_images(tmp_path / "set/val", RGB, count=1)
    write_images(tmp_path / "vehicles", {"car": (0, 0, 0), "train": (9, 9, 9)})
    assert take_survey(opened(tmp_path / "set")).count == 3
    assert take_survey(opened(tmp_path / "set", training=True)).count == 6
    assert list(take_survey(opened(tmp_path / "vehicles")).labels) == ["car", "train"]
    assert not take_survey(opened(tmp_path / "vehicles/car")).labelled


def test_splits_are_never_classes_and_never_merged(tmp_path):
    write_images(tmp_path / "kaggle/training_set", RGB, count=2)
    write_images(tmp_path / "kaggle/test_set", RGB, count=1)
    assert list(take_survey(opened(tmp_path / "kaggle")).labels) == list(RGB)
    write_images(tmp_path / "things", {"bullet_train": 0, "test_tube": 0, "cup": 0})
    assert len(take_survey(opened(tmp_path / "things")).labels) == 3
    for side in ("images", "annotations"):
        for split, count in (("training", 2), ("validation", 1)):
            (tmp_path / "ade" / side / split).mkdir(parents=True)
            for number in range(count):
                Image.new("L", (2, 2)).save(tmp_path / "ade" / side / split / f"{number}.png")
    assert take_survey(opened(tmp_path / "ade")).count == 1
    for kind in ("matched", "mismatched"):
        write_parquet(tmp_path / f"mnli/validation_{kind}-00000-of-00001.parquet")
    with pytest.raises(BadInput, match="several datasets"):
        opened(tmp_path / "mnli")


def test_a_stray_image_doesnt_replace_the_data(tmp_path):
    write_parquet(tmp_path / "data/test-00000-of-00001.parquet")
    (tmp_path / "banner.png").write_bytes(png(PIXELS[0]))
    assert contents(tmp_path)[1] == LABELS
    (tmp_path / "labels.csv").write_text("file,label\nbanner.png,1")
    with pytest.raises(BadInput, match=r"both images and labels\.csv"):
        opened(tmp_path)


def test_every_broken_image_is_counted_and_the_first_are_named(tmp_path):
    root = write_images(tmp_path / "val", RGB, size=(64, 64))
    (root / "blue/1.png").write_bytes((root / "blue/1.png").read_bytes()[:500])
    (root / "green/photo.heic").write_text("unreadable here")
    (root / "red/0.png").write_bytes(b"")
    (root / "red/gone.jpg").symlink_to("nowhere")
    with pytest.raises(BadInput, match=r"val/blue/1.png is a broken.*photo.heic.*0.png.*1 more"):
        take_survey(opened(root))


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"x": np.ones((3, 2)), "y": np.ones(2)}, "x has 3, y has 2"),
        ({"x": np.array([{}, {}]), "y": np.ones(2)}, "Python objects"),
        ({"a": np.ones(2), "b": np.ones(2)}, "label_column"),
        ({"x_train": np.ones(2), "y_train": np.ones(2)}, "no validation or test split"),
        ({"x": np.ones((0, 2)), "y": np.ones(0)}, "no samples"),
    ],
)
def test_unclear_arrays_are_refused(tmp_path, arrays, words):
    np.savez(tmp_path / "set.npz", **arrays)
    with pytest.raises(BadInput, match=words):
        take_survey(opened(tmp_path / "set.npz"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("set.parquet", "PAR1", "damaged"),
        ("set.npz", "PK", "damaged"),
        ("set.pdf", "", "Give a folder of images"),
        ("set.csv", "text,label\na,1\nb,\n", "line 3 has no label"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    with pytest.raises(BadInput, match=f"{name}.*{words}"):
        take_survey(opened(tmp_path / name))


def test_arrays_are_read_a_row_at_a_time(tmp_path):
    np.savez_compressed(tmp_path / "set.npz", x=np.zeros((400, 25_000), "f"), y=np.zeros(400))
    tracemalloc.start()
    try:
        assert take_survey(opened(tmp_path / "set.npz")).count == 400
        assert tracemalloc.get_traced_memory()[1] < 4_000_000  # a tenth of the file
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("classes", "nested", "refused"),
    [
        ("car bus train", "car bus train", False),
        ("cup beaker test_tube", "test_tube", False),
        ("beaker test_tube", "test_tube", True),
        ("invalid valid", "invalid valid", True),
    ],
)
def test_a_class_named_like_a_split_is_scored_whole_or_refused(tmp_path, classes, nested, refused):
    for name in classes.split():
        inner = {f"{name}/day": 0, f"{name}/night": 0} if name in nested.split() else {name: 0}
        write_images(tmp_path, inner, count=2 // len(inner))
    if refused:
        with pytest.raises(BadInput, match="either a split, or a class"):
            opened(tmp_path)
    else:
        assert take_survey(opened(tmp_path)).count == 6


@pytest.mark.parametrize("names", ["train val extra", "seg_train seg_test seg_pred"])
def test_two_splits_stay_splits_beside_another_folder(tmp_path, names):
    for name in names.split():
        write_images(tmp_path / name, RGB, count=1)
    assert opened(tmp_path).name.endswith(names.split()[1])


def test_a_folder_one_level_too_high_is_refused(tmp_path):
    write_images(tmp_path / "flowers", RGB)
    with pytest.raises(BadInput, match=f"give --data {tmp_path}/flowers"):
        take_survey(opened(tmp_path))
