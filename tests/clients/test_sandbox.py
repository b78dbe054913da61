"""The sandbox in which the real assistants run."""

import json
import subprocess
import sys

import sandbox


def test_nothing_runs_outside_a_namespace(tmp_path):
    command = [sys.executable, "-c", "open('ran', 'w')"]
    job = json.dumps({"command": command, "port": 0, "steps": [], "ip": "true"})
    done = subprocess.run(
        [sys.executable, sandbox.__file__], input=job, cwd=tmp_path, capture_output=True, text=True
    )
    assert "nothing was run" in done.stderr
    assert not (tmp_path / "ran").exists()
