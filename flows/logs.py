"""The run's log: progress, Prefect's messages and the libraries' warnings."""

import contextlib
import logging
import warnings
from collections.abc import Iterator

from modelrace.tasks.records import Run


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Stay quiet on a full disk. The store reports that, once and in plain words."""


@contextlib.contextmanager
def run_log(run: Run) -> Iterator[None]:
    handler = _LogFile(run.store.log_file(run.id, "run"), encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    root = logging.getLogger()
    root.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _log_warning
            yield
    finally:
        root.removeHandler(handler)
        with contextlib.suppress(OSError):
            handler.close()


def _log_warning(
    message: object, category: type, filename: str, lineno: int, *_: object, **__: object
) -> None:
    logging.getLogger("py.warnings").warning(
        "%s:%d: %s: %s", filename, lineno, category.__name__, message
    )
