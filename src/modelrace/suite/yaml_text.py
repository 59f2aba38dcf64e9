"""YAML as people save it, with clear errors and bounded work."""

import re
from pathlib import Path
from typing import Any

import yaml

from modelrace.datasets.text_files import read_text
from modelrace.errors import BadInput

MAX_MIB = 1
MAX_VALUES = 20_000


# Under these keys, 01 and 1.10 are names and not numbers.
_TEXT_KEYS = ("classes", "name", "revision", "weights_key", "input_column", "label_column")


class _TooManyValues(Exception):
    pass


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as YAML 1.2 does. PyYAML alone would make it text."""

    values = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise _TooManyValues
        return super().compose_node(parent, index)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[0-9]+\.?[0-9]*[eE][-+]?[0-9]+$"), "-+0123456789"
)
# No key takes a date, but a folder may be named after one.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def read_yaml(path: Path) -> Any:
    text = read_text(path, MAX_MIB)
    # Text pasted from a web page has these for spaces, and YAML would take them for letters.
    return parse_yaml(text.replace("\N{NO-BREAK SPACE}", " "), str(path))


def parse_yaml(text: str, origin: str, key: str = "") -> Any:
    """`key` is the suite's key whose value this is."""
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check(root, origin)
        _keep_as_typed(root, key)
        return loader.construct_document(root)
    except _TooManyValues:
        raise BadInput(f"{origin} holds over {MAX_VALUES:,} values, the limit.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(part for part in (error.context, error.problem) if part)
        raise BadInput(f"{origin}{line}: not valid YAML ({problem}).") from error
    except BadInput:
        raise
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{origin}: not valid YAML ({str(error).splitlines()[0]}).") from error


def _keep_as_typed(node: yaml.Node, key: str, listed: bool = False) -> None:
    if isinstance(node, yaml.MappingNode) and key in ("", "models", "train"):
        for name, value in node.value:
            _keep_as_typed(value, str(name.value))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _keep_as_typed(item, key, listed=True)
    elif isinstance(node, yaml.ScalarNode) and key in _TEXT_KEYS:
        is_absent = node.tag.endswith(":null") and not listed
        node.tag = node.tag if is_absent else "tag:yaml.org,2002:str"


def _check(root: yaml.Node, origin: str) -> None:
    """Refuse a repeated key, which YAML would let win silently, and runaway aliases."""
    pending, seen = [root], 1
    while pending:
        node = pending.pop()
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            children = [part for pair in node.value for part in pair]
            keys = set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in keys:
                    line = key.start_mark.line + 1
                    raise BadInput(f"{origin}, line {line}: '{key.value}' is given twice.")
                keys.add(key.value)
        seen += len(children)
        if seen > MAX_VALUES:
            raise BadInput(f"{origin} holds over {MAX_VALUES:,} values once aliases are expanded.")
        pending += children
