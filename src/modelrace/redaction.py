"""Keeping passwords and keys out of parameters, logs and results."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any

_HIDDEN = "[hidden]"
_MARK = re.compile(r"\[hidden: (\w+)\]")
_SECRET_NAME = re.compile("TOKEN$|SECRET|PASSWORD|AUTH_STRING|API_KEY|ACCESS_KEY")
# Shorter values, such as "true" or "testing", would also match ordinary words.
_SHORTEST_SECRET = 8
_IN_ADDRESSES = re.compile(
    # A bare user name is a secret only over HTTP, where tokens are given that way.
    r"(?<=://)[^/\s:@]*:[^/\s@]*(?=@)|(?:(?<=http://)|(?<=https://))[^/\s@]+(?=@)"
    r"|(?<=[?&])[\w-]*(?:sig|signature|token|key|credential|secret|password)=[^&\s'\"]+",
    re.IGNORECASE,
)


def holds_credentials(address: str) -> bool:
    return "://" in address and bool(_IN_ADDRESSES.search(address))


def redacted(text: str) -> str:
    """Without the credentials in any address, or the value of a variable named like a secret."""
    for value in _secrets():
        text = text.replace(value, _HIDDEN)
    return _without_credentials(text)


def hidden_arguments(value: Any) -> Any:
    """A model's arguments, where a secret has given way to the name of its variable.

    A record is never redacted as a whole: a secret may be a word that is in it by chance.
    """
    return with_variables_named(map_strings(value, _without_credentials))


def with_variables_named(value: Any) -> Any:
    """The part of `hidden_arguments` that `restored_arguments` undoes."""
    names = _secrets()
    pattern = re.compile("|".join(map(re.escape, names)) or "(?!)")
    return map_strings(value, lambda text: pattern.sub(lambda m: f"[hidden: {names[m[0]]}]", text))


def restored_arguments(value: Any) -> Any:
    """With the secrets of this process. The mark of one that it lacks stays."""
    values = {name: os.environ[name] for name in os.environ if _SECRET_NAME.search(name.upper())}
    return map_strings(value, lambda text: _MARK.sub(lambda m: values.get(m[1], m[0]), text))


def map_strings(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, Mapping):
        return {key: map_strings(item, change) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [map_strings(item, change) for item in data]
    return change(data) if isinstance(data, str) else data


def _secrets() -> dict[str, str]:
    """Each one's variable, longest first."""
    named = {value: name for name, value in os.environ.items() if _SECRET_NAME.search(name.upper())}
    long_enough = (value for value in named if len(value) >= _SHORTEST_SECRET)
    return {value: named[value] for value in sorted(long_enough, key=len, reverse=True)}


def _without_credentials(text: str) -> str:
    return _IN_ADDRESSES.sub(_HIDDEN, text) if "://" in text else text
