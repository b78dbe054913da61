"""Running a third party's program with no network but loopback, and none of the user's settings.

`run` starts this file in new namespaces. There it is process 1: it checks that it is cut off,
serves the scripted model, runs the program, and waits for whatever that left running.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

from scripted_model import ScriptedModel

_UNSHARE = ("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child")
_PATIENCE_S = 240


def run(command, folder, variables, port, steps=()):
    """Return the program's status and output, and the requests that the model got."""
    job = {"command": [*map(str, command)], "port": port, "steps": steps, "ip": shutil.which("ip")}
    settings = [f"{name}={value}" for name, value in variables.items()]
    done = subprocess.run(
        [*_UNSHARE, "env", "-i", *settings, sys.executable, __file__],
        input=json.dumps(job),
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=_PATIENCE_S,
    )
    assert done.returncode == 0, f"the sandbox failed: {done.stderr}"
    return json.loads(done.stdout)


def _inside():
    if os.getpid() != 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this is not a namespace with loopback alone, so nothing was run")
    job = json.load(sys.stdin)
    subprocess.run([job["ip"] or "ip", "link", "set", "lo", "up"], check=True)
    model = ScriptedModel(job["port"], job["steps"])
    done = subprocess.run(
        job["command"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    with suppress(ChildProcessError):  # the hooks store in the background
        while True:
            os.wait()
    output = done.stdout.decode(errors="replace")
    json.dump({"status": done.returncode, "output": output, "requests": model.requests}, sys.stdout)


if __name__ == "__main__":
    _inside()
