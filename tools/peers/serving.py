"""The peer's side of the protocol in docs/evaluation.md, on the standard library alone."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol


class Adapter(Protocol):
    def describe(self) -> dict[str, str]:
        """The `name` and `notes` for the report."""

    def add(self, id: str, text: str) -> None: ...

    def search(self, cue: str, k: int) -> list[str]:
        """Ids, best first."""


def serve(open_adapter: Callable[[Path], Adapter]) -> None:
    """Answer requests until standard input ends, with a store in a scratch folder."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is no reply
    with tempfile.TemporaryDirectory() as folder:
        adapter = open_adapter(Path(folder))
        for line in sys.stdin:
            print(json.dumps(_reply(adapter, json.loads(line))), file=replies, flush=True)


def _reply(adapter: Adapter, request: dict[str, Any]) -> dict[str, Any]:
    match request:
        case {"op": "describe"}:
            return adapter.describe()
        case {"op": "add", "messages": messages}:
            for message in messages:
                speaker = f"{message['speaker']}: " if message.get("speaker") else ""
                adapter.add(message["id"], speaker + message["text"])
            return {"added": len(messages)}
        case {"op": "search", "cue": cue, "k": k}:
            started = time.perf_counter()
            ids = adapter.search(cue, k)
            return {"ids": ids, "elapsed_ms": (time.perf_counter() - started) * 1000}
    raise ValueError(f"unknown request: {request!r:.100}")
