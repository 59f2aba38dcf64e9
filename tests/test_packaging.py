import shutil
import subprocess
import sys
import zipfile

from support import ROOT


def test_a_wheel_built_from_the_sdist_holds_the_linked_folders(tmp_path):
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "build", "modelrace-store")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=ignored)
    command = [sys.executable, "-m", "uv", "build", "--quiet", "--out-dir", tmp_path, source]
    subprocess.run(command, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    names = set(zipfile.ZipFile(wheel).namelist())
    linked = ["flows/race.py", "tasks/verify.py", "prefect.yaml", "deployments/process-pool.json"]
    assert {f"modelrace/{name}" for name in linked} <= names
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"modelrace"}


def test_pins_are_names_and_versions_only():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert "torch==2.15.0" in lines
    assert all("==" in line and "/" not in line for line in lines)
