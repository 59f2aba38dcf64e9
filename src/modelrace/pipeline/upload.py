"""Copying a suite's own files into the store, which is all that other hosts can see."""

import contextlib
import dataclasses
import os
from pathlib import Path

from modelrace.engines import registry
from modelrace.environments.installed import git_commit
from modelrace.errors import ChildFailed
from modelrace.jobs import models as jobs
from modelrace.kinds import registry as kinds
from modelrace.pipeline.install import packages_for
from modelrace.pipeline.records import Run, runtime_for_building
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.spec import trust
from modelrace.spec.cases import Case
from modelrace.store import copies
from modelrace.suite import paths
from modelrace.suite.model import Model
from modelrace.suite.spec import Suite
from modelrace.usercode.importing import UserCode

# As the working folder, these would make the system's files count as the user's.
_SYSTEM_FOLDERS = ("/", "/home", "/Users", "/usr", "/var", "/etc")


def upload_files(run: Run, suite: Suite) -> Suite:
    """The suite, with the store's copies in place of files on this host."""
    models = suite.settled_models()
    return suite.with_models([with_moved_paths(model, copy_files(run, model)) for model in models])


def with_moved_paths(model: Model, moves: dict[str, str]) -> dict[str, object]:
    return paths.with_paths(model, lambda _, path: moves.get(path, path))


def copy_files(run: Run, model: Model) -> dict[str, str]:
    """Where each path that the model names now has its copy."""
    named = {
        Path(text): key
        for text, key in paths.named_paths(model).items()
        if text.startswith("/") and not copies.holding(run.store, Path(text))
    }
    code = [path for path, key in named.items() if key in (paths.CALLABLE, "code")]
    moves = {}
    with lock.working():
        for path in named.keys() - code:
            progress.info("upload-files: %s", path.name)
            if named[path] == "artifact":
                files = registry.get(registry.engine_for_file(path)).check_supplied(path)
            else:
                files = copies.files_in(path, run.store)
                files += _files_beside(run, model.cases()[0], path, {*files})
            top = Path(os.path.commonpath([path.parent, *(file.parent for file in files)]))
            moves[path] = copies.keep(run.store, files, top, "files") / path.relative_to(top)
        if code:
            moves |= _copy_code(run, model, code, [*moves])
    return {str(path): str(copy) for path, copy in moves.items()}


def _files_beside(run: Run, case: Case, path: Path, known: set[Path]) -> list[Path]:
    """The images of a COCO file, say, or the recordings that a table names."""
    beside = [
        Path(os.path.normpath(each))
        for data in (case.data, case.calibration)
        if data and data.source == str(path)
        for kind in kinds.all_kinds()
        for each in kind.paths_beside(data, UserCode(case))
    ]
    return sorted({file for each in beside for file in copies.files_in(each, run.store)} - known)


def _copy_code(run: Run, model: Model, code: list[Path], rest: list[Path]) -> dict[Path, Path]:
    """In one tree, so that its parts still find one another."""
    progress.info(
        "upload-files: %s, and the files that it opens", ", ".join(path.name for path in code)
    )
    case = dataclasses.replace(model.cases()[0], trust=trust.current())
    case = dataclasses.replace(case, packages=packages_for(run.store, case))
    opened, own, by_relative_name = set[Path](), set[Path](), False
    # A crash here happens again in prepare, which turns it into rows.
    with (
        contextlib.suppress(ChildFailed),
        run.child(runtime_for_building(case), run.log_file("upload-files")) as child,
    ):
        opened, own, by_relative_name = child.call(jobs.files_opened, case)
    folders = [path if path.is_dir() else _import_root(path) for path in code]
    working = [] if str(Path.cwd()) in _SYSTEM_FOLDERS else [Path.cwd()]
    files = {file for path in code for file in copies.files_in(path, run.store)} | {
        file
        for file in opened
        if any(_visible_in(folder, file) for folder in (*folders, *working))
        and not file.is_relative_to(run.store.root)
        and (file in own or not any(map(file.is_relative_to, rest)))
    }
    workdir = working[0] if working and by_relative_name else folders[0]
    top = Path(os.path.commonpath([*folders, *(file.parent for file in files), workdir]))
    origin = copies.Origin(git_commit(folders[0]), str(workdir.relative_to(top)))
    copy = copies.keep(run.store, files, top, top.name or "files", origin)
    return {path: copy / path.relative_to(top) for path in code}


def _import_root(file: Path) -> Path:
    return next((f for f in file.parents if not (f / "__init__.py").exists()), file.parent)


def _visible_in(folder: Path, file: Path) -> bool:
    """Hidden files stay here: they are caches, or hold secrets as .env does."""
    return file.is_relative_to(folder) and not any(
        part.startswith(".") or part == "__pycache__" for part in file.relative_to(folder).parts
    )
