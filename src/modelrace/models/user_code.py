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
import site
import sys
import sysconfig
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from modelrace.digests import key_of

_INSTALLED = (
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
    *map(Path, (*site.getsitepackages(), site.getusersitepackages())),
    Path(__file__).parents[1],
)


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
    def __init__(self, recorded: Path | None = None) -> None:
        self._modules: dict[str, dict[str, str]] = (
            json.loads(recorded.read_text()) if recorded else {}
        )

    def import_file(self, file: Path) -> ModuleType:
        """Import a file as Python would from its folder, or as part of its package."""
        root, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
        while (root / "__init__.py").exists() and root.name.isidentifier():
            root, parts = root.parent, [root.name, *parts]
        name = ".".join(parts)
        if not parts or not all(map(str.isidentifier, parts)) or _is_taken(parts[0], root):
            name = "modelrace_user_model"
        sys.path[:0] = dict.fromkeys([str(root), str(file.parent)])
        sys.argv = [str(file)]  # for files that parse their arguments as they are imported
        sys.meta_path.insert(0, self)
        self._record(name, str(file))
        return importlib.import_module(name)

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname not in self._modules:
            others = (finder for finder in sys.meta_path if finder is not self)
            specs = (finder.find_spec(fullname, path, target) for finder in others)
            spec = next(filter(None, specs), None)
            if not (spec and spec.origin and _is_users(Path(spec.origin))):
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

    def _record(self, name: str, path: str) -> None:
        if name not in self._modules:
            text = importlib.util.decode_source(Path(path).read_bytes())
            self._modules[name] = {"path": path, "text": text}


def _is_users(path: Path) -> bool:
    # torch writes modules of its own into a new temporary folder in each process.
    generated = path.name.startswith("_remote_module_")
    return path.suffix == ".py" and not generated and not any(map(path.is_relative_to, _INSTALLED))


def _is_taken(name: str, root: Path) -> bool:
    """Whether importing a user's file under its own name would hide a library."""
    if name in sys.modules:
        return True
    spec = importlib.util.find_spec(name)
    origin = Path(spec.origin) if spec and spec.origin else None
    return origin is not None and not (_is_users(origin) and origin.is_relative_to(root))
