"""Which hooks download a missing model: only those that the assistant does not wait for."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from assistants import Transcript

HOOK = """
from agidb.cli import main
from agidb.cli.commands import hook
hook._TIME_LIMITS_S.update(start=600, prompt=600, failure=600)
main()
"""


@pytest.fixture
def empty_hub(tmp_path):
    """Yield an environment with no models and a local hub that has none, and the hub's requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_error(404)

    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("HF_", "AGIDB_M"))
    }
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        yield environment | hub | {"XDG_CACHE_HOME": str(tmp_path / "cache")}, requests
        server.shutdown()


@pytest.mark.model
@pytest.mark.parametrize("hook", ["start", "prompt", "failure", "capture"])
def test_only_a_background_hook_asks_for_a_missing_model(open_db, tmp_path, empty_hub, hook):
    db = open_db(encoder="minilm")
    db.observe("We decided to use Postgres for billing")
    environment, requests = empty_hub
    (transcript := Transcript(tmp_path, tmp_path)).user("Move billing to Postgres")
    event = {
        "session_id": transcript.session_id,
        "transcript_path": str(transcript.path),
        "cwd": str(tmp_path),
        "prompt": "What did we decide to use for billing?",
        "tool_name": "Bash",
        "tool_input": {"command": "pytest"},
        "error": "ModuleNotFoundError: No module named 'psycopg'",
    }
    options = ["--wait", "--db", db.path, "--namespace", "default"]
    done = subprocess.run(
        [sys.executable, "-c", HOOK, "hook", hook, *options],
        input=json.dumps(event),
        env=environment,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert bool(requests) == (hook == "capture")
    assert "agidb models pull minilm" in done.stderr
