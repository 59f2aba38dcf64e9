"""Copying definitions out of a package's source, after the definitions that they use.

Names that a module imports from modelrace, or from its own package, are followed and copied too.
Any other import stays an import. The modules are parsed and not run, so the coordinator can do it.
"""

import ast
import functools
import importlib.util
from collections.abc import Iterable
from pathlib import Path

from modelrace.errors import ModelraceError
from modelrace.spec.shipping import Definition


class SourceCopier:
    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._meanings = dict.fromkeys(reserved, "")
        self._imports: dict[str, set[str]] = {}
        self._texts: dict[str, None] = {}
        self._seen: set[Definition] = set()

    def add(self, definition: Definition) -> None:
        if not self._copy(definition):
            raise ModelraceError(
                f"{definition.name} is not defined at the top of {definition.module}, so it can't "
                "be copied into predict.py"
            )

    def imports(self) -> str:
        lines = (
            f"{start} {', '.join(sorted(names))}".strip() for start, names in self._imports.items()
        )
        return "\n".join(sorted(lines, key=lambda line: (line.startswith("from"), line)))

    def definitions(self) -> list[str]:
        return list(self._texts)

    def _copy(self, wanted: Definition) -> bool:
        """Whether the module has that name. A local variable or a builtin isn't there."""
        source, package, statements = _parsed(wanted.module)
        found = [node for node in statements if wanted.name in _names_bound_by(node)]
        if wanted not in self._seen:
            self._seen.add(wanted)
            for node in found:
                if isinstance(node, ast.Import | ast.ImportFrom):
                    self._follow(node, wanted, package)
                else:
                    self._copy_statement(node, wanted, source)
        return bool(found)

    def _copy_statement(self, node: ast.stmt, wanted: Definition, source: str) -> None:
        for used in ast.walk(node):
            if isinstance(used, ast.Name):
                self._copy(Definition(wanted.module, used.id))
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        text = "\n".join(source.split("\n")[first - 1 : node.end_lineno])
        self._bind(wanted, text)
        self._texts[text] = None

    def _bind(self, wanted: Definition, meaning: str) -> None:
        if self._meanings.setdefault(wanted.name, meaning) != meaning:
            raise ModelraceError(
                f"predict.py would define {wanted.name} twice. Rename the one in {wanted.module}"
            )

    def _follow(self, node: ast.Import | ast.ImportFrom, wanted: Definition, package: str) -> None:
        copied = ("modelrace", wanted.module.partition(".")[0])
        for alias in (alias for alias in node.names if _bound_name(alias) == wanted.name):
            if isinstance(node, ast.Import):
                if (top := alias.name.partition(".")[0]) in copied:
                    raise ModelraceError(
                        f"predict.py can't import {alias.name}. In {wanted.module}, write "
                        f"from {alias.name} import NAME"
                    )
                self._bind(wanted, alias.name if alias.asname else top)
                self._imports.setdefault(f"import {ast.unparse(alias)}", set())
                continue
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            if origin.partition(".")[0] in copied:
                self.add(Definition(origin, alias.name))
                if alias.asname:
                    self._bind(wanted, text := f"{alias.asname} = {alias.name}")
                    self._texts[text] = None
            else:
                self._bind(wanted, f"{origin}.{alias.name}")
                self._imports.setdefault(f"from {origin} import", set()).add(ast.unparse(alias))


@functools.cache
def _parsed(module: str) -> tuple[str, str, list[ast.stmt]]:
    """Its source, its package and its top-level statements."""
    spec = importlib.util.find_spec(module)
    if not (spec and spec.origin):
        raise ModelraceError(f"the source of {module} isn't on this host")
    source = importlib.util.decode_source(Path(spec.origin).read_bytes())
    return source, spec.parent or "", ast.parse(source).body


def _names_bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [_bound_name(alias) for alias in node.names]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)]
    if isinstance(node, ast.Try | ast.If | ast.ExceptHandler) and not _is_for_type_checkers(node):
        inner = ast.iter_child_nodes(node)
        return [name for child in inner for name in _names_bound_by(child)]
    return []


def _is_for_type_checkers(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")


def _bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]
