"""agi-memory's direct callers of each name on stdin, in the folder that is given."""

import json
import os
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path


def main() -> None:
    folder = Path(os.environ["AGI_MEMORY_DIR"])
    (folder / "sync.json").write_text(json.dumps({"auto_sync": False}))
    with redirect_stdout(sys.stderr):
        layers = import_module("agi_memory.layers.code_layer")
        layer = layers.CodeLayer(db_path=folder / "memory.db", project="evaluation")
        layer.index_directory(sys.argv[1], max_files=1_000_000)

    def callers(name: str) -> list[tuple[str, int]]:
        rows = layer.get_callers(name, max_depth=1)
        places = ((row["file_path"], row["line_number"]) for row in rows)
        return [place for place in places if place[0].endswith(".py")]

    asked = json.load(sys.stdin)
    json.dump({label: list(map(callers, names)) for label, names in asked.items()}, sys.stdout)


if __name__ == "__main__":
    main()
