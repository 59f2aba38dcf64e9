"""Telling a runtime's refusal of a model from a fault of the host."""

import contextlib
import re
from collections.abc import Iterator

from modelrace.errors import BadInput, ModelraceError, Unsupported, one_line

_OUT_OF_MEMORY = re.compile("(can.?t|cannot|failed to) allocate|bad_alloc|out of memory", re.I)


@contextlib.contextmanager
def refusal_is_unsupported(step: str) -> Iterator[None]:
    """A runtime that raises can't take the model, unless it is the host that is at fault."""
    try:
        yield
    except BadInput as error:  # eager took this model, so the fault is not in the input
        raise Unsupported(f"can't {step}: {error}") from error
    except (ModelraceError, MemoryError, ImportError):
        raise
    except Exception as error:
        if (isinstance(error, OSError) and error.errno) or _OUT_OF_MEMORY.search(str(error)):
            raise
        raise Unsupported(f"can't {step}: {one_line(error)}") from error
