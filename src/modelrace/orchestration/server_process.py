"""Prefect's server, in a process that ends when its standard input closes."""

import asyncio
import contextlib
import gc
import os
import signal
import socket
import sqlite3
import sys
import threading
import time
from contextvars import ContextVar
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from modelrace.orchestration.prefect_internals import (
    create_server_app,
    lock_sqlite_early,
    migrate_sqlite,
)
from modelrace.runner.importing import without_full_collections

_GRACE_S = 3.0
_SQLITE = "sqlite+aiosqlite:///"
_READ_THEN_WRITE = ("/create_flow_run", "/schedules", "/increment-with-lease")


def main(listener: socket.socket, embedded: bool) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    starting = contextlib.ExitStack()
    starting.enter_context(without_full_collections())

    import uvicorn
    from filelock import FileLock
    from prefect.settings import get_current_settings

    home = get_current_settings().home
    home.mkdir(parents=True, exist_ok=True)
    secret = get_current_settings().server.database.connection_url
    url = secret.get_secret_value() if secret else ""
    app = create_server_app(embedded)
    if url.startswith(_SQLITE):
        app = _locking_early(app, url)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on"))

    async def serve() -> None:
        # Two servers that start together would both migrate the database.
        with FileLock(home / "modelrace-start.lock"):
            await _create_database(url)
            serving = asyncio.create_task(server.serve([listener]))
            while not (server.started or serving.done()):
                await asyncio.sleep(0.05)
        gc.freeze()
        starting.close()
        await serving

    asyncio.run(serve())


def _locking_early(app: ASGIApp, url: str) -> ASGIApp:
    """Some requests read and then write in one transaction, and SQLite refuses the write if anyone
    else wrote meanwhile. These take the write lock first:

    - The UI's forms, which don't try again. Checking our parameters takes most of a second.
    - A task's request for its tags' concurrency slots, which would try again only after 2 s.
    """
    is_early = ContextVar("is_early", default=False)
    lock_sqlite_early(url, is_early)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        edits = scope.get("method") in ("PATCH", "DELETE") and "/deployments/" in path
        token = is_early.set(edits or path.endswith(_READ_THEN_WRITE))
        try:
            await app(scope, receive, send)
        finally:
            is_early.reset(token)

    return serve


async def _create_database(url: str) -> None:
    """Make a missing database in one step. One killed halfway through migrating never opens."""

    path = Path(url.removeprefix(_SQLITE))
    if not url.startswith(_SQLITE) or path.suffix != ".db" or path.exists():
        return
    draft, whole = (path.with_name(f"modelrace-{name}.db") for name in ("draft", "draft-whole"))
    for leftover in path.parent.glob("modelrace-draft*"):
        leftover.unlink()
    await migrate_sqlite(f"{_SQLITE}{draft}")
    with contextlib.closing(sqlite3.connect(draft)) as connection:
        connection.execute("VACUUM INTO ?", [str(whole)])  # one file, with no journal beside it
    whole.rename(path)
    for leftover in path.parent.glob("modelrace-draft*"):
        leftover.unlink()


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_S)
    os._exit(0)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2] == "embedded")
