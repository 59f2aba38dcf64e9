"""Every use of Prefect beyond its public API. A test fails when one of these changes.

Imports are inside the functions, since Prefect's server is slow to import and only one process
needs it.
"""

from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any


def create_server_app(embedded: bool) -> Any:
    from prefect.server.api.server import create_app

    return create_app(ephemeral=embedded, final=True)


async def migrate_sqlite(url: str) -> None:
    """Create Prefect's tables in another database than the configured one."""
    from prefect.server.database.configurations import AioSqliteConfiguration
    from prefect.server.database.dependencies import (
        provide_database_interface,
        temporary_database_config,
    )

    with temporary_database_config(AioSqliteConfiguration(connection_url=url)):
        database = provide_database_interface()
        await database.create_db()
        await (await database.engine()).dispose()


def lock_sqlite_early(url: str, when: ContextVar[bool]) -> None:
    """While `when` is set, each transaction takes the write lock as it begins."""
    from prefect.server.database.configurations import AioSqliteConfiguration
    from prefect.server.database.dependencies import set_database_config

    class Configuration(AioSqliteConfiguration):
        def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
            return super().begin_transaction(session, with_for_update or when.get())

    set_database_config(Configuration(connection_url=url))


def flush_logs_and_events(timeout_s: float) -> None:
    """Send what Prefect's background threads still hold, before their server ends."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # Under a running event loop, such as a notebook's, these would only return coroutines.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(APILogWorker.drain_all, timeout=timeout_s).result()
        thread.submit(EventsWorker.drain_all, timeout=timeout_s).result()


def is_made_up(name: str) -> bool:
    """Whether it is a name such as brave-otter, which Prefect gives a run that nobody named."""
    from coolname.data import config

    lists: list[Any] = [*config.values()]
    words = {word for each in lists for word in each.get("words", ())}
    return name.count("-") == 1 and words.issuperset(name.split("-"))
