"""The HTML report in a headless browser, and users' text in every format."""

import csv
import shutil

import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

import modelrace
from modelrace.store.layout import Store
from modelrace.store.tables import to_table, write_table
from support import OWN, chromium, write_points

HOSTILE = "=1+1 <img src=x onerror=alert(1)></svg><script>alert(2)</script> [a](b) {{7*7}}"


@pytest.fixture(scope="module")
def rich(server, tmp_path_factory):
    """Two runs with training, data and a profile, and the second as if on another host too."""
    folder = tmp_path_factory.mktemp("rich")
    options = {"data": write_points(folder / "points"), "train": {"epochs": 3}, "profile": True}
    options |= {
        "engines": "torchscript",
        "device": "cpu,npu",
        "runs": 40,
        "store": folder / "store",
    }
    for _ in range(2):
        modelrace.run(f"{OWN}:Corners", input_shape="1,8", **options)
    for file in sorted(folder.glob("store/results/2*")):
        rows = pq.read_table(file).to_pylist()
        for row in rows:
            row |= dict.fromkeys(["model", "data", "host"], HOSTILE)
            row["contestant"] += HOSTILE if row["engine"] != "eager" else ""
            row |= (
                {"reason": HOSTILE, "command": f"{row['command']}\n{HOSTILE}"}
                if row["reason"]
                else {}
            )
        write_table(Store.at(folder / "store"), "results", file.stem, to_table("results", rows))
    ids = {"run_id": "2000", "race_id": "2000-0001", "pool": "pi5", "cpu_model": HOSTILE}
    elsewhere = to_table("results", [row | ids for row in rows])
    write_table(Store.at(folder / "store"), "results", "2000-0001", elsewhere)
    return folder / "store"


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_is_whole_offline_and_fits_the_screen(cli, rich, tmp_path, width):
    assert cli("report", "--store", rich, "--to", tmp_path / "report.html")[0] == 0
    asked, problems = [], []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        page.on("request", lambda request: asked.append(request.url))
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda problem: problems.append(problem))
        page.goto((tmp_path / "report.html").as_uri())
        page.screenshot(path=tmp_path / "report.png", full_page=True)
        assert (len(asked), problems) == (1, [])
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("section").first.get_attribute("id") == "verdict"
        assert "erdict" in page.locator("#verdict").inner_text()
        box = page.locator(".verdict").inner_text()
        assert "Right answers" in box and "compared with eager on" in box
        for heading in ("speed-up (95%)", "max diff"):
            cell = page.locator(f".ranking td[data-heading='{heading}']").first.bounding_box()
            assert cell["height"] < 40 and (width > 600 or cell["x"] + cell["width"] <= width)
        assert "1 threads" not in page.content() and ">MB<" in page.content()
        assert "kB" in page.locator("figure:has(h3:text-is('Size')) text").all_text_contents()
        assert page.get_by_text("Projected latency").first.is_hidden()
        assert page.locator("figure:has(svg) h3").all_text_contents() == [
            *("Speed-up", "Latency", "Accuracy against latency", "Size", "Memory", "History"),
            *("Hosts side by side", "Training loss", "Training accuracy"),
            *("Projected latency", "Projected energy"),
            *("Dense peaks", "Memory of the devices", "Power"),
        ]
        assert "aten::" in page.locator("details[open]").inner_text()
        failures = page.locator("#failures").inner_text()
        assert HOSTILE in failures and "modelrace run" in failures and "--device npu" in failures
        assert page.locator("script, img").count() == 0


def test_a_mismatch_does_not_look_like_a_win(cli, rich, store):
    last = max(shutil.copytree(rich, store).glob("results/2*"))
    page = store / "report.html"
    assert cli("report", "--store", store, "--to", page)[0] == 0
    assert "verdict bad" not in page.read_text()
    wrong = {"status": "mismatch", "reason": "it differs", "rank": None, "tied_with_best": None}
    rows = [
        row | wrong if (row["engine"], row["status"]) == ("torchscript", "ok") else row
        for row in pq.read_table(last).to_pylist()
    ]
    write_table(Store.at(store), "results", last.stem, to_table("results", rows))
    assert cli("report", "--store", store, "--to", page)[0] == 0
    assert "verdict bad" in page.read_text() and "Wrong answers: torchscript" in page.read_text()


def test_users_text_stays_text_in_markdown_and_csv(cli, rich):
    html = MarkdownIt().enable("table").render(cli("report", "--store", rich, "--format", "md")[1])
    assert "onerror" in html and not any(tag in html for tag in ("<script", "<img", "<a "))
    text = cli("report", "--store", rich, "--format", "csv")[1]
    assert {row["model"] for row in csv.DictReader(text.splitlines(keepends=True))} == {
        f"'{HOSTILE}"
    }


def test_without_a_file_the_page_goes_to_the_working_folder(cli, rich, store, monkeypatch):
    monkeypatch.chdir(shutil.copytree(rich, store))
    _, _, err = cli("report", "--store", store)
    (file,) = store.glob("modelrace-report-*.html")
    assert file.name in err
