"""agi-memory's session layer, which is SQLite FTS5 with a fallback for typos."""

import json
import os
from importlib import import_module, metadata
from pathlib import Path

from serving import serve


class AgiMemory:
    def __init__(self, folder: Path) -> None:
        # Both are read on import, so it comes after them.
        os.environ["AGI_MEMORY_DIR"] = str(folder)
        (folder / "sync.json").write_text(json.dumps({"auto_sync": False}))
        layers = import_module("agi_memory.layers.session_layer")
        self._layer = layers.SessionLayer(project="evaluation", db_path=folder / "memory.db")
        self._ids: dict[str, str] = {}

    def describe(self) -> dict[str, str]:
        return {"name": "agi-memory", "notes": f"{metadata.version('agi-memory')}, session layer"}

    def add(self, id: str, text: str) -> None:
        self._ids[str(self._layer.record(text)["id"])] = id

    def search(self, cue: str, k: int) -> list[str]:
        return [self._ids[hit.ref] for hit in self._layer.search(cue, k)]


if __name__ == "__main__":
    serve(AgiMemory)
