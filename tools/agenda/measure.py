"""Scores `agenda` on the labelled plans of model-written chats.

python tools/agenda/measure.py tools/kinds/data/chats/held_out.jsonl --encoder minilm

Each chat is told in order. After every session the agenda is read, and a plan that is not stale
must be on it, with its date, until that has passed. A stale one must be on it when it has just been
told, and gone once the whole chat is.
"""

import argparse
import json
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

import agidb


def measure(turns: list[dict[str, Any]], db: agidb.Engine, counts: Counter[str]) -> None:
    plans: list[tuple[str, dict[str, Any]]] = []
    extra: set[str] = set()
    for session, group in groupby(turns, lambda turn: turn["session"]):
        told = len(plans)
        for turn in group:
            id = db.observe(
                turn["text"], at=turn["at"], speaker=turn["speaker"], session_id=str(session)
            )
            plans += [(id, fact) for fact in turn.get("facts", ()) if fact.get("date")]
        listed = db.agenda(turn["at"])
        for id, fact in plans[told:]:
            is_there = any(e.id == id and str(e.start.date()) == fact["date"] for e in listed)
            count(counts, "listed with its date when told", is_there, fact["words"])
        ahead = (e for e in listed if str(e.start.date()) > turn["at"][:10])
        extra |= {e.snippet for e in ahead if e.id not in dict(plans)}
    final = {entry.id: entry for entry in db.agenda(turns[0]["at"])}
    for id, fact in plans:
        if fact["stale"]:
            count(counts, "moved or cancelled, and gone", id not in final, fact["words"])
            is_marked = id not in final or bool(final[id].updated_by)
            count(counts, "moved or cancelled, and gone or doubted", is_marked, fact["words"])
        else:
            count(counts, "still holds, and listed", id in final, fact["words"])
    for snippet in sorted(extra):
        print(f"not labelled as a plan: {snippet}")


def count(counts: Counter[str], name: str, is_right: bool, words: str) -> None:
    counts.update({name: is_right, f"{name} of": 1})
    if not is_right:
        print(f"not {name}: {words}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chats", type=Path)
    parser.add_argument("--encoder", default="lexical")
    options = parser.parse_args()
    turns = map(json.loads, options.chats.read_text(encoding="utf-8").splitlines())
    counts: Counter[str] = Counter()
    for _, own in groupby(turns, lambda turn: turn["person"]):
        with (
            tempfile.TemporaryDirectory() as folder,
            agidb.open(Path(folder, "chat"), encoder=options.encoder, timezone="UTC") as db,
        ):
            measure(list(own), db, counts)
    for name in counts:
        if not name.endswith(" of"):
            print(f"{name}: {counts[name]} of {counts[f'{name} of']}")


if __name__ == "__main__":
    main()
