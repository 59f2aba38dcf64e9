"""What several test files need."""

import contextlib
import dataclasses
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import modelrace
from modelrace.jobs.models import write_snapshot
from modelrace.runner.children import Child
from modelrace.runner.launchers import Runtime
from modelrace.spec.trust import Trust
from modelrace.store.schema import RESULTS
from modelrace.suite.load import load_suite

ROOT = Path(__file__).parents[1]
ZOO = Path(__file__).with_name("zoo.py")
OWN = Path(__file__).with_name("own_models.py")
EDGES = Path(__file__).with_name("edge_models.py")
SHARED = ROOT.parent / "shared/data"
RGB = {"blue": (0, 0, 255), "green": (0, 255, 0), "red": (255, 0, 0)}
PROMPT = " the ferry came in "
QUICK = ["--runs", "4", "--warmup", "1"]


def records(frame):
    """A results frame as dicts, with None for null."""
    import pyarrow as pa

    return pa.Table.from_pandas(frame, RESULTS).to_pylist()


def quick_race(target, store, **options):
    return by_contestant(modelrace.run(target, store=store, **{"runs": 4, "warmup": 1, **options}))


@contextlib.contextmanager
def without_prefect():
    """Flows and tasks run as the plain functions that they are, which takes seconds less."""
    from prefect import Flow, Task

    from modelrace.orchestration import ui_artifacts
    from modelrace.orchestration.steps import Step
    from modelrace.orchestration.supervision import without_ui

    with pytest.MonkeyPatch.context() as patch, without_ui():
        for step in (Flow, Task, Step):
            patch.setattr(step, "__call__", lambda self, *arguments: self.fn(*arguments))
        for name in ("create_markdown_artifact", "create_progress_artifact"):
            patch.setattr(ui_artifacts, name, lambda *_, **__: None)
        patch.setattr(
            "modelrace.orchestration.server.prefect_api", lambda *_: contextlib.nullcontext()
        )
        yield


def by_contestant(frame):
    return {row["contestant"]: row for row in records(frame)}


def snapshot_of(target, folder, trust=None, **options):
    """Only the prepare step, which is much quicker than a race."""
    (case,) = load_suite(target, options).cases()
    case = dataclasses.replace(case, trust=trust or Trust())
    with Child(Runtime(case.target.imports), Path(os.devnull), 300) as child:
        own = Path(tempfile.mkdtemp(dir=folder, prefix=".snapshot"))
        return child.call(write_snapshot, case, own, 1)


def write_images(root, colours, count=3, size=(8, 8), seed=0):
    """A folder for each class, of images that are its colour with a little noise."""
    generator = np.random.default_rng(seed)
    for name, colour in colours.items():
        (root / name).mkdir(parents=True)
        for number in range(count):
            pixels = np.clip(colour + generator.integers(-30, 30, (*size, 3)), 0, 255)
            Image.fromarray(pixels.astype(np.uint8)).save(root / name / f"{number}.png")
    return root


def write_points(folder, counts=(("train", 60), ("val", 80)), scale=1.0, nuisance=0.0):
    """Splits for own_models.Corners: a sample is near the corner of its class."""
    folder.mkdir(exist_ok=True)
    for seed, (split, count) in enumerate(counts):
        generator = np.random.default_rng(seed)
        labels = generator.integers(0, 3, count)
        points = np.eye(8)[labels] + generator.normal(0, 0.1, (count, 8))
        points[:, -1] *= 1 + nuisance
        np.savez(folder / f"{split}.npz", x=(points * scale).astype("f4"), y=labels)
    return folder


def write_decoder(folder, kind):
    """A tiny GPT2 or Llama with a tokenizer that has no padding token, as theirs have none."""
    import torch
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(["the ferry came in"], special_tokens=["<end>"], vocab_size=257)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=trained, eos_token="<end>")
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"vocab_size": 257, "max_position_embeddings": 64, "initializer_range": 0.1}
    if kind == "Llama":
        sizes |= {"num_key_value_heads": 1, "intermediate_size": 64, "rope_theta": 50.0}
    config = getattr(transformers, f"{kind}Config")(**sizes, bos_token_id=0, eos_token_id=0)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def statuses(rows):
    return {engine: row["status"] for engine, row in rows.items()}


def start_cli(*arguments, cwd=None, **variables):
    return subprocess.Popen(
        [sys.executable, "-m", "modelrace", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env={**os.environ, **variables},
        start_new_session=True,
        # A shell ignores Ctrl-C for its background jobs, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        started = time.thread_time()
        if result := condition():
            return result
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02 + 10 * (time.thread_time() - started))  # or looking would take a core


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


def build_wheel(folder):
    """From the sdist, which is where links get lost."""
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "build", "modelrace-store")
    source = shutil.copytree(ROOT, folder / "source", symlinks=True, ignore=ignored)
    command = [sys.executable, "-m", "uv", "build", "--quiet", "--out-dir", folder, source]
    subprocess.run(command, check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def row(engine, status="ok", **columns):
    """A result row of one race, with null wherever nothing is given."""
    return {
        **dict.fromkeys(RESULTS.names),
        "race_id": "race",
        "model": "model",
        "engine": engine,
        "contestant": engine,
        "status": status,
        "contestant_id": engine,
        "control_id": "eager",
        **columns,
    }


def copy_package(folder):
    """A modelrace of its own, for a process that has this folder on PYTHONPATH."""
    return shutil.copytree(ROOT / "src/modelrace", folder / "modelrace")


def declare_engines(folder, classes):
    """As installing a plug-in into this folder would."""
    (metadata := folder / "plug_ins-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: plug-ins\nVersion: 1\n")
    lines = (f"{name} = {place}" for name, place in classes.items())
    (metadata / "entry_points.txt").write_text("\n".join(["[modelrace.engines]", *lines]))


def finish_cli(*arguments, **variables):
    """The rows of a command that must succeed, from a process of its own."""
    process = start_cli(*arguments, "--json", **variables)
    out, err = process.communicate()
    assert process.returncode == 0, out + err
    return json.loads(out)


def ship(cli, store, engine):
    folder = Path(store).with_name(engine)
    code, _, err = cli("ship", "--store", store, "--engine", engine, "--to", folder)
    assert code == 0, err
    return folder


def predict(folder, *arguments, python=sys.executable):
    command = [python, "-I", folder / "predict.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def predictions(folder, *arguments, **options):
    done = predict(folder, *arguments, **options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


_WATCH_SOCKETS = """
import os, runpy, sys
def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        print(event, arguments, flush=True)
        os._exit(0)
sys.addaudithook(refuse)
runpy.run_path("predict.py")["load"]()
"""


def hosts_looked_up(folder, home):
    """What a shipped predict.py tries to reach, with none of our variables. It is stopped first."""
    command, variables = [sys.executable, "-B", "-c", _WATCH_SOCKETS], {"HOME": str(home)}
    return subprocess.check_output(command, cwd=folder, env=variables, text=True)
