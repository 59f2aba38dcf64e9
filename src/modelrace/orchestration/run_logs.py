"""The run's log: progress, Prefect's messages and the libraries' warnings."""

import contextlib
import logging
import warnings
from collections.abc import Iterator

from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler

from modelrace.errors import StoreError
from modelrace.pipeline.records import Run
from modelrace.progress import progress
from modelrace.redaction import redacted
from modelrace.store.files import write_atomically


class _LogFile(logging.FileHandler):
    def format(self, record: logging.LogRecord) -> str:
        return redacted(super().format(record))

    def handleError(self, record: logging.LogRecord) -> None:
        """Stay quiet on a full disk. The store reports that, once and in plain words."""


class _PrefectLog(APILogHandler):
    def emit(self, record: logging.LogRecord) -> None:
        if FlowRunContext.get():
            super().emit(record)

    def format(self, record: logging.LogRecord) -> str:
        return redacted(record.getMessage())


@contextlib.contextmanager
def run_log(run: Run) -> Iterator[None]:
    handler = _LogFile(run.log_file("run"), encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    root = logging.getLogger()
    root.addHandler(handler)
    progress.addHandler(to_prefect := _PrefectLog())
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _log_warning
            yield
    finally:
        root.removeHandler(handler)
        progress.removeHandler(to_prefect)
        with contextlib.suppress(OSError):
            handler.close()
        keep_logs(run)


def keep_logs(run: Run) -> None:
    """A model may print anything, so its log is gone over for secrets. Results matter more."""
    with contextlib.suppress(OSError, StoreError):
        logs = list(run.logs.glob("*.log"))
        for log in (log for log in logs if log.stem != "run"):
            text = log.read_text("utf-8", "surrogateescape")
            if (safe := redacted(text)) != text:
                write_atomically(log, safe.encode("utf-8", "surrogateescape"))
        if bucket := run.store.bucket:
            bucket.upload(logs)


def _log_warning(
    message: object, category: type, filename: str, lineno: int, *_: object, **__: object
) -> None:
    logging.getLogger("py.warnings").warning(
        "%s:%d: %s: %s", filename, lineno, category.__name__, message
    )
