"""Prefect's server, in a process that ends when its standard input closes."""

import asyncio
import os
import signal
import socket
import sqlite3
import sys
import threading
import time
from contextlib import closing
from contextvars import ContextVar
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from modelrace.orchestration.prefect_internals import (
    create_server_app,
    lock_sqlite_early,
    migrate_sqlite,
)

_GRACE_S = 3.0
_SQLITE = "sqlite+aiosqlite:///"


def main(listener: socket.socket, embedded: bool) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()

    import uvicorn
    from filelock import FileLock
    from prefect.settings import get_current_settings

    home = get_current_settings().home
    home.mkdir(parents=True, exist_ok=True)
    secret = get_current_settings().server.database.connection_url
    url = secret.get_secret_value() if secret else ""
    app = create_server_app(embedded)
    if url.startswith(_SQLITE) and not embedded:
        app = _locking_early(app, url)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on"))

    async def serve() -> None:
        # Two servers that start together would both migrate the database.
        with FileLock(home / "modelrace-start.lock"):
            await _create_database(url)
            serving = asyncio.create_task(server.serve([listener]))
            while not (server.started or serving.done()):
                await asyncio.sleep(0.05)
        await serving

    asyncio.run(serve())


def _locking_early(app: ASGIApp, url: str) -> ASGIApp:
    """Keeps the UI's forms working on SQLite.

    Prefect reads a deployment, checks the parameters against its schema and writes, all in one
    transaction. Our schema takes it most of a second, SQLite refuses the write if anyone else wrote
    meanwhile, and the UI doesn't try again. So these requests take the write lock first.
    """
    checks_parameters = ContextVar("checks_parameters", default=False)
    lock_sqlite_early(url, checks_parameters)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        edits = scope.get("method") in ("PATCH", "DELETE") and "/deployments/" in path
        token = checks_parameters.set(edits or path.endswith(("/create_flow_run", "/schedules")))
        try:
            await app(scope, receive, send)
        finally:
            checks_parameters.reset(token)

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
    with closing(sqlite3.connect(draft)) as connection:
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
