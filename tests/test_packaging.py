import zipfile

from support import ROOT, build_wheel


def test_a_wheel_built_from_the_sdist_holds_the_linked_folders(tmp_path):
    names = set(zipfile.ZipFile(build_wheel(tmp_path)).namelist())
    linked = ["flows/race.py", "tasks/host.py", "prefect.yaml", "deployments/pools.yaml"]
    linked += ["engines/ipex/ipex.txt", "report/page.html", "kinds/text_generation/varied.txt"]
    linked += ["engines/llama_cpp/library-only.cmake"]
    assert {f"modelrace/{name}" for name in linked} <= names
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"modelrace"}


def test_pins_are_names_and_versions_only():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert "torch==2.15.0" in lines
    assert all("==" in line and "/" not in line for line in lines)
