"""Importing a user's files so that every process runs exactly the same text.

While a model is prepared, each module from outside the installed libraries is recorded as it
is imported. Later children import the recorded text, whatever has happened to the files since.
Modules keep their real `__file__`, so code that opens a file beside itself still finds it.
Python's bytecode cache is bypassed: it misses an edit that keeps a file's size and second.
"""

import importlib
import importlib.util
import json
import linecache
import os
import site
import sys
import sysconfig
import traceback
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from modelrace.digests import key_of
from modelrace.errors import BadInput, one_line, unknown_name
from modelrace.spec.cases import Case

_INSTALLED = (
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
    *map(Path, (*site.getsitepackages(), site.getusersitepackages())),
    Path(__file__).parents[1],
)
_COPIES = "/artifacts/files/"


def is_installed(path: Path, case: Case | None = None) -> bool:
    """Also in another environment's packages, which a .pth file may have added."""
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    folders = filter(None, (*_INSTALLED, case.packages if case else None))
    return in_packages or any(map(path.is_relative_to, folders))


class _TextLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, text: str) -> None:
        super().__init__(name, path)
        self._text = text

    def get_source(self, fullname: str | None) -> str:
        return self._text

    def get_code(self, fullname: str | None) -> CodeType:
        # TorchScript compiles from source, which it reads through linecache.
        lines = [line + "\n" for line in self._text.split("\n")]
        linecache.cache[self.path] = (len(self._text), None, lines, self.path)
        return compile(self._text, self.path, "exec", dont_inherit=True)


class UserCode(MetaPathFinder):
    def __init__(self, case: Case, recorded: Path | None = None) -> None:
        self._modules: dict[str, dict[str, str]] = (
            json.loads(recorded.read_text()) if recorded else {}
        )
        self._case = case
        self._folders = [str(folder) for folder in case.code]
        self._workdir = case.workdir
        for module in self._modules.values():
            module["path"] = str(self._here(Path(module["path"])))

    def watch(self) -> None:
        """Record, or replay, what is imported from now on."""
        if self not in sys.meta_path:
            if self._workdir:
                self._workdir.mkdir(parents=True, exist_ok=True)
                os.chdir(self._workdir)
            sys.path[:0] = self._folders
            sys.meta_path.insert(0, self)

    def load(self, file: Path, name: str) -> Any:
        """What file.py:NAME stands for."""
        try:
            found: Any = self._import_file(self._here(file))
        except Exception as error:
            raise BadInput(f"Can't import {file.name}: {blame(error, file)}") from error
        for part in name.split("."):
            if not hasattr(found, part):
                names = [name for name, value in vars(found).items() if callable(value)]
                raise unknown_name(f"name in {file.name}:", part, names)
            found = getattr(found, part)
        return found

    def _import_file(self, file: Path) -> ModuleType:
        """Import a file as Python would from its folder, or as part of its package."""
        self.watch()
        root, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
        while (root / "__init__.py").exists() and root.name.isidentifier():
            root, parts = root.parent, [root.name, *parts]
        name = ".".join(parts)
        if known := [n for n, module in self._modules.items() if module["path"] == str(file)]:
            name = known[0]
        elif not parts or not all(map(str.isidentifier, parts)) or self._is_taken(parts[0], root):
            name = f"modelrace_user_file_{len(self._modules)}"
        sys.path[:0] = dict.fromkeys([str(root), str(file.parent)])
        sys.argv = [str(file)]  # for files that parse their arguments as they are imported
        self._record(name, str(file))
        return importlib.import_module(name)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname not in self._modules:
            others = (finder for finder in sys.meta_path if not isinstance(finder, UserCode))
            specs = (finder.find_spec(fullname, path, target) for finder in others)
            spec = next(filter(None, specs), None)
            if not (spec and spec.origin and self._is_users(Path(spec.origin))):
                return spec
            self._record(fullname, spec.origin)
        module = self._modules[fullname]
        loader = _TextLoader(fullname, module["path"], module["text"])
        return importlib.util.spec_from_file_location(fullname, module["path"], loader=loader)

    def module_names(self) -> list[str]:
        return sorted(self._modules)

    def digest(self) -> str:
        return key_of({name: module["text"] for name, module in self._modules.items()})

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self._modules, indent=1, sort_keys=True))

    def _here(self, path: Path) -> Path:
        """A path into the store's copy of the user's files, as recorded on any host."""
        _, mark, inside = str(path).rpartition(_COPIES)
        root = str(self._workdir).rpartition(_COPIES)[0]
        return Path(root + mark + inside) if self._workdir and mark else path

    def _record(self, name: str, path: str) -> None:
        if name not in self._modules:
            text = importlib.util.decode_source(Path(path).read_bytes())
            self._modules[name] = {"path": path, "text": text}

    def _is_users(self, path: Path) -> bool:
        # torch writes modules of its own into a new temporary folder in each process.
        generated = path.name.startswith("_remote_module_")
        return path.suffix == ".py" and not generated and not is_installed(path, self._case)

    def _is_taken(self, name: str, root: Path) -> bool:
        """Whether importing a user's file under its own name would hide another module."""
        if name in self._modules:
            return not Path(self._modules[name]["path"]).is_relative_to(root / name)
        if name in sys.modules or name in sys.stdlib_module_names:
            return True
        spec = PathFinder.find_spec(name)
        origin = Path(spec.origin) if spec and spec.origin else None
        return origin is not None and not (self._is_users(origin) and origin.is_relative_to(root))


def blame(error: BaseException, file: Path | None) -> str:
    """An exception in one line, with the place in the user's folder that raised it."""
    places = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if file and Path(frame.filename).parent == file.parent
    ]
    missing = isinstance(error, ModuleNotFoundError)
    advice = ". List its package under requirements, or its folder under code" if missing else ""
    if isinstance(error, FileNotFoundError) and _COPIES in str(Path.cwd()):
        advice = ". To send a file to other hosts, list its folder under code"
    return one_line(error) + "".join(places[-1:]) + advice
