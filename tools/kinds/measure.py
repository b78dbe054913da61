"""Scores profiles against chats whose lasting facts are labelled, each as stale or not."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click

import agidb

Turn = dict[str, Any]
Outcome = tuple[str, str]
"""What became of a fact or an entry, and its words."""


def people(chats: Path) -> dict[str, list[Turn]]:
    turns = defaultdict(list)
    for turn in map(json.loads, chats.read_text("utf-8").splitlines()):
        turns[turn["person"]].append(turn)
    return turns


def told(db: agidb.Engine, turns: list[Turn]) -> list[str]:
    ids = db.observe_many(
        {"session_id": str(turn["session"]), **{k: turn[k] for k in ("text", "at", "speaker")}}
        for turn in turns
    )
    db.consolidate()
    return ids


def outcomes(chats: Path, encoder: str) -> Iterator[Outcome]:
    for turns in people(chats).values():
        with tempfile.TemporaryDirectory() as folder, agidb.open(folder, encoder=encoder) as db:
            by_id = dict(zip(told(db, turns), turns, strict=True))
            yield from scored(db.profile(as_of=turns[-1]["at"]), by_id)


def scored(profile: agidb.Profile, turns: Mapping[str, Turn]) -> Iterator[Outcome]:
    """An entry that holds no labelled fact counts as false, even if it is only trivial."""
    present = set()
    for entry in profile.entries:
        turn = turns[entry.episode_id]
        start = turn["text"].index(entry.text)
        facts = [
            fact
            for fact in turn.get("facts", ())
            if -len(fact["words"]) < turn["text"].index(fact["words"]) - start < len(entry.text)
        ]
        present |= {(entry.episode_id, fact["words"]) for fact in facts}
        fault = "stale" if any(fact["stale"] for fact in facts) else "true" if facts else "false"
        yield f"{fault} entries, {'marked' if entry.doubt else 'unmarked'}", entry.text
    for id, turn in turns.items():
        for fact in turn.get("facts", ()):
            is_over = fact.get("date", "9") < max(one["at"] for one in turns.values())[:10]
            if not (fact["stale"] or is_over):
                yield (
                    f"facts {'present' if (id, fact['words']) in present else 'missed'}",
                    turn["text"],
                )


def report(found: Iterable[Outcome], verbose: bool) -> None:
    found = sorted(found)
    counts = Counter(name for name, _ in found)
    for name, text in found if verbose else ():
        if name not in ("facts present", "true entries, unmarked"):
            click.echo(f"{name}: {text}")
    for name, count in counts.items():
        click.echo(f"{count:5} {name}")
    facts = counts["facts present"] + counts["facts missed"]
    wrong = counts["false entries, unmarked"] + counts["stale entries, unmarked"]
    click.echo(f"lasting facts present: {counts['facts present'] / facts:.1%}")
    click.echo(f"entries false or stale, and unmarked: {wrong / (len(found) - facts):.1%}")
