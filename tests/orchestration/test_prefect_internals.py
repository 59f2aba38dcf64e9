"""These fail when Prefect changes what orchestration/prefect_internals.py relies on."""

import asyncio
import inspect
import pkgutil
import re
import sqlite3
from contextlib import closing
from contextvars import ContextVar

import pytest

from modelrace.orchestration import prefect_internals
from support import ROOT

INTERNAL = re.compile(r"prefect\.(server|events\.worker|_)|APILogWorker")


def test_no_other_module_reaches_inside_prefect():
    sources = [file for top in ("src", "flows", "tasks") for file in (ROOT / top).rglob("*.py")]
    assert [f.name for f in sources if INTERNAL.search(f.read_text())] == ["prefect_internals.py"]


@pytest.mark.parametrize(
    ("place", "parameters"),
    [
        ("prefect.server.api.server:create_app", {"ephemeral", "final"}),
        ("prefect.events.worker:EventsWorker.drain_all", {"timeout"}),
        ("prefect.logging.handlers:APILogWorker.drain_all", {"timeout"}),
        (
            "prefect.server.database.configurations:AioSqliteConfiguration.begin_transaction",
            {"session", "with_for_update"},
        ),
    ],
)
def test_what_is_called_takes_the_same_arguments(place, parameters):
    assert parameters <= set(inspect.signature(pkgutil.resolve_name(place)).parameters)


def test_a_new_database_is_migrated_and_a_marked_transaction_locks_it_at_once(
    tmp_path, monkeypatch
):
    from prefect.server.database import dependencies, provide_database_interface

    url, marked = f"sqlite+aiosqlite:///{tmp_path}/own.db", ContextVar("marked", default=False)

    def is_locked():
        with closing(sqlite3.connect(tmp_path / "own.db", timeout=0)) as other:
            assert other.execute("SELECT count(*) FROM flow_run").fetchone() == (0,)
            try:
                other.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
        return False

    async def locks():
        await prefect_internals.migrate_sqlite(url)
        prefect_internals.lock_sqlite_early(url, marked)
        database, found = provide_database_interface(), []
        for early in (False, True):
            marked.set(early)
            async with database.session_context(begin_transaction=True) as session:
                await session.connection()
                found.append(is_locked())
        await (await database.engine()).dispose()
        return found

    monkeypatch.setattr(dependencies, "MODELS_DEPENDENCIES", dict(dependencies.MODELS_DEPENDENCIES))
    assert asyncio.run(locks()) == [False, True]


def test_a_name_that_prefect_made_up_is_told_from_one_that_was_typed():
    from prefect.utilities.names import generate_slug

    assert all(prefect_internals.is_made_up(generate_slug(2)) for _ in range(300))
    assert not any(map(prefect_internals.is_made_up, ["my-run", "otter", "resnet-retry"]))
