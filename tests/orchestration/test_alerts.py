"""Events and notifications, from a real server to a hook on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.client.orchestration import get_client

import modelrace
from support import wait_for

NET = "from torch import nn\nbuild = lambda: nn.Linear(4, {})"


@pytest.fixture
def told(server):
    messages = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        CustomWebhookNotificationBlock(
            name="team",
            url=f"http://127.0.0.1:{hook.server_port}/",
            json_data={"subject": "{{subject}}", "body": "{{body}}"},
        ).save("team", overwrite=True)
        yield messages
        hook.shutdown()


def events():
    wanted = {"filter": {"resource": {"labels": {"prefect.resource.name": "watched"}}}}
    with get_client(sync_client=True) as client:
        found = client.request("POST", "/events/filter", json=wanted).json()["events"]
    return [each["event"] for each in sorted(found, key=lambda each: each["occurred"])]


def test_people_are_told_of_bad_nights_only(race_on_server, told, tmp_path):
    file, options = tmp_path / "net.py", {"engines": "eager", "name": "watched", "compare": True}
    options |= {"notify": "custom-webhook/team", "threads": 1}
    for code, shape in (
        (NET.format(4), "1,4"),
        (NET.format(400), "1,4"),
        (NET.format(4), "2,4"),
        ("import os\ndef build(): os._exit(3)", "1,4"),
    ):
        file.write_text(code)
        race_on_server(f"{file}:build", input_shape=shape, **options)
    wait_for(lambda: len(events()) == 4)
    kinds = ["passed", "regression", "nothing-comparable", "nothing-measured"]
    assert events() == [f"modelrace.{kind}" for kind in kinds]
    assert len(told) == 3 and told[0]["subject"].startswith("modelrace: watched: found")
    assert "size" in told[0]["body"] and "code, weights" in told[0]["body"]


def test_a_block_that_isnt_there_is_refused_before_the_race(race_on_server, store):
    with pytest.raises(modelrace.BadInput, match="slack-webhook/nobody"):
        race_on_server("builtin:tcn", compare=True, notify="slack-webhook/nobody")
    assert not store.exists()
