"""How long an assistant waits for a hook, from the process's start to its exit."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import agidb

from . import stores, text
from .timing import Figures, Suite, in_turn

_SESSION_TURNS = 50
_RUNS = 15


def _fill(path: Path, size: int) -> None:
    with agidb.open(path, timezone="UTC") as db:
        db.observe_many(
            {**episode, "session_id": f"session {at // _SESSION_TURNS}"}
            for at, episode in enumerate(text.episodes(size))
        )
        for number, cue in enumerate(text.cues(size, 5)):
            db.pins.set(f"pin {number}", cue)
            db.set_goal(cue)


class Hooks(Suite):
    """With the default encoder. The targets are 0.15 s for start and 0.3 s for a prompt."""

    params = ((100, 5000), ("start s", "prompt s", "importing NumPy and click s"))

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: int) -> Figures:
        store = stores.built(f"sessions-{case}", lambda path: _fill(path, case))
        event = json.dumps({"session_id": "new", "prompt": text.cues(case, 1)[0]}).encode()
        options = ("--db", str(store), "--namespace", "default")
        commands = (
            ("-m", "agidb", "hook", "start", *options),
            ("-m", "agidb", "hook", "prompt", *options),
            ("-c", "import numpy, click"),
        )
        with tempfile.TemporaryDirectory() as home:
            settings = {
                **dict.fromkeys(("HOME", "USERPROFILE"), home),
                "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
                # An installed package comes with its bytecode.
                "PYTHONDONTWRITEBYTECODE": "",
                "PYTHONPYCACHEPREFIX": str(stores.CACHE / "bytecode"),
            }

            def run(command: tuple[str, ...]) -> None:
                done = subprocess.run(
                    [sys.executable, *command],
                    input=event,
                    capture_output=True,
                    env=os.environ | settings,
                )
                if done.returncode or done.stderr:  # a hook that fails is quick, and exits with 0
                    raise RuntimeError(done.stderr.decode())

            rivals = {
                name: lambda _, command=command: run(command)
                for name, command in zip(self.params[1], commands, strict=True)
            }
            taken = in_turn(rivals, range(_RUNS))
        return {name: float(np.median(times)) / 1000 for name, times in taken.items()}
