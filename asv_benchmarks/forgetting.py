"""Unlearning, restoring and erasing a person whom one episode in a hundred names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import agidb

from . import stores, text
from .timing import Figures, Suite, milliseconds
from .writes import scratch_store

PERSON = "Zelda Quimby"
_ONE_IN = 100
_ROUNDS = 5


def episodes(count: int) -> Iterator[dict[str, Any]]:
    """Hers are spread evenly, so that no two share a page of the database."""
    for number, episode in enumerate(text.episodes(count)):
        if number % _ONE_IN == 7:
            lead = f"{PERSON} works at Norvik Bank." if number % 1000 == 7 else f"{PERSON} said:"
            episode["text"] = f"{lead} {episode['text']}"
        yield episode


def store(size: int) -> Path:
    def fill(path: Path) -> None:
        with agidb.open(path, encoder="lexical", timezone="UTC") as db:
            db.observe_many(episodes(size))

    return stores.built(f"forgetting-{size}", fill)


class Unlearn(Suite):
    params = (
        (100_000,),
        (
            "unlearn ms",
            "unlearn 50 sessions of one source ms",
            "dry run ms",
            "restore ms",
            "erase ms",
            "recall before p50 ms",
            "recall after p50 ms",
        ),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: int) -> Figures:
        cues, taken = text.cues(case, 200), dict[str, list[float]]()

        def timed(figure: str, call: Any, *arguments: object, **keywords: object) -> None:
            taken.setdefault(figure, []).append(milliseconds(call, *arguments, **keywords))

        with scratch_store(store(case)) as path, agidb.open(path) as db:
            request = {"concept": PERSON, "reason": "benchmark"}
            assert len(db.unlearn(**request, dry_run=True).episodes) >= case // _ONE_IN
            for _ in range(_ROUNDS):
                for cue in cues:
                    timed("recall before p50 ms", db.recall, cue)
                timed("dry run ms", db.unlearn, **request, dry_run=True)
                reports: list[agidb.UnlearnReport] = []
                timed("unlearn ms", lambda: reports.append(db.unlearn(**request)))  # noqa: B023
                for cue in cues:
                    timed("recall after p50 ms", db.recall, cue)
                timed("restore ms", db.restore, reports[0].audit_id)
            for number in range(_ROUNDS):
                timed(self.params[1][1], db.unlearn, source=f"source-{number}", reason="benchmark")
            timed("erase ms", db.unlearn, **request, erase=True)
        return {figure: float(np.median(times)) for figure, times in taken.items()}
