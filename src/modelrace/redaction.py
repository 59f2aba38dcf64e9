"""Keeping passwords and keys out of parameters, logs and results."""

import os
import re

_HIDDEN = "[hidden]"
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
    values = (value for name, value in os.environ.items() if _SECRET_NAME.search(name.upper()))
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, _HIDDEN)
    return _IN_ADDRESSES.sub(_HIDDEN, text) if "://" in text else text
