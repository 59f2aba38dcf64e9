import sqlite3
import threading
from contextlib import closing

import httpx
from prefect.settings import get_current_settings


def test_a_task_that_starts_during_another_write_waits_for_it(server):
    """A refusal would cost the task 2 s, before Prefect's client asks again."""
    settings = get_current_settings()
    auth = tuple(settings.api.auth_string.get_secret_value().split(":"))
    request = {"names": ["tag:modelrace"], "slots": 1}
    with closing(sqlite3.connect(settings.home / "prefect.db", 60, check_same_thread=False)) as db:
        db.execute("BEGIN IMMEDIATE")
        (writing := threading.Timer(1, db.commit)).start()
        url = f"{server}/v2/concurrency_limits/increment-with-lease"
        reply = httpx.post(url, json=request, auth=auth, timeout=60, trust_env=False)
        writing.join()
    assert reply.status_code == 200
