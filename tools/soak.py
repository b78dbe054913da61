"""Works a store for a long time, and fails if memory, open handles or the folder keep growing.

    python tools/soak.py --seconds 600

The live data stays the same size, so all growth after the warm-up is a leak, apart from the ids
that erasures leave for ever. Linux only, since it reads /proc.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, deque
from pathlib import Path
from typing import NamedTuple

import agidb

PEOPLE = ("Ana", "Bo", "Chidi", "Dara", "Emre", "Fen", "Gita", "Hugo")
PLACES = ("Lisbon", "Berlin", "Accra", "Osaka", "Quito", "Perth")
THINGS = ("kayak", "boiler", "invoice", "ferry", "piano", "garden", "laptop", "passport")
LIVE_BATCHES, BATCH_NOTES = 40, 25
SAMPLES = 30


class Sample(NamedTuple):
    memory_mb: float
    """Anonymous memory: the pages of mapped files are the system's to take back."""
    handles: float
    mapped_files: float
    threads: float
    signatures_mb: float


# By how much the last third's median may pass the middle third's. The first is the warm-up.
LEEWAY = Sample(memory_mb=8, handles=2, mapped_files=2, threads=1, signatures_mb=2.5)


class Workload:
    def __init__(self, db: agidb.Engine, seed: int) -> None:
        self.db, self.random = db, random.Random(seed)
        self.done = Counter[str]()
        self.sources = deque[str]()

    def step(self) -> None:
        chances = {
            self.write: 20,
            self.recall: 60,
            self.unlearn_and_restore: 5,
            self.consolidate: 2,
            self.compact: 1,
        }
        (action,) = self.random.choices(list(chances), list(chances.values()))
        action()
        self.done[action.__name__] += 1

    def write(self) -> None:
        source = f"batch {self.done['notes']}"
        labels = {"source": source, "session_id": source}
        self.db.observe(self.note(), **labels)
        self.db.observe_many({"text": self.note(), **labels} for _ in range(BATCH_NOTES - 1))
        self.done["notes"] += BATCH_NOTES
        self.sources.append(source)
        if len(self.sources) > LIVE_BATCHES:
            erased = self.db.unlearn(source=self.sources.popleft(), reason="soak", erase=True)
            require(len(erased.episodes) == BATCH_NOTES, "an erasure missed some notes")
            self.done["erase"] += 1

    def recall(self) -> None:
        found = self.db.recall(self.note(), trace=self.random.random() < 0.1).matches
        require(bool(found), "a recall found nothing")
        require({m.provenance.source for m in found} <= set(self.sources), "an erased note is back")

    def unlearn_and_restore(self) -> None:
        source = self.random.choice(self.sources)
        report = self.db.unlearn(source=source, reason="soak")
        require(not self.db.recall("note", source=source).matches, "an unlearned note was found")
        self.db.restore(report.audit_id)

    def consolidate(self) -> None:
        self.db.consolidate()

    def compact(self) -> None:
        self.db.compact()

    def note(self) -> str:
        person, place, thing = (self.random.choice(words) for words in (PEOPLE, PLACES, THINGS))
        day, code = self.random.randint(1, 28), self.random.randrange(5000)
        return self.random.choice(
            [
                f"{person} moved to {place}",
                f"{person} likes the {thing}",
                f"{person} left the {thing} in {place} on {day} May 2024, ticket T{code}",
            ]
        )


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {otherwise}")


def sample(store: Path) -> Sample:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return Sample(
        memory_mb=int(status["RssAnon"].split()[0]) / 1000,
        handles=len(os.listdir("/proc/self/fd")),
        mapped_files=Path("/proc/self/maps").read_text().count(str(store)),
        threads=int(status["Threads"]),
        signatures_mb=sum(file.stat().st_size for file in (store / "signatures").iterdir()) / 1e6,
    )


def growth(samples: list[Sample]) -> dict[str, float]:
    third = len(samples) // 3
    columns = zip(Sample._fields, zip(*samples, strict=True), strict=True)
    return {
        name: statistics.median(values[-third:]) - statistics.median(values[third:-third])
        for name, values in columns
    }


def soak(db: agidb.Engine, seconds: float, seed: int) -> None:
    work, samples = Workload(db, seed), list[Sample]()
    for _ in range(LIVE_BATCHES):
        work.write()
    print("seconds", *Sample._fields, "store_mb", sep="  ")
    started = time.monotonic()
    for number in range(1, SAMPLES + 1):
        work.step()
        while time.monotonic() - started < seconds * number / SAMPLES:
            work.step()
        samples.append(sample(db.path))
        row = (time.monotonic() - started, *samples[-1], db.stats().bytes / 1e6)
        widths = map(len, ("seconds", *Sample._fields, "store_mb"))
        print(*(f"{v:{w}.1f}" for v, w in zip(row, widths, strict=True)), sep="  ", flush=True)
    print(", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in work.done.items()))
    grown = growth(samples)
    print("growth:", ", ".join(f"{name} {amount:+.1f}" for name, amount in grown.items()))
    leaks = [name for name, amount in grown.items() if amount > getattr(LEEWAY, name)]
    require(not leaks, f"{', '.join(leaks)} kept growing")
    faults = [problem for finding in db.doctor().findings for problem in finding.problems]
    require(not faults, " | ".join(faults))
    print("ok")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--encoder", default="lexical", help="lexical (the default) or minilm")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    require(sys.platform == "linux", "the soak reads /proc, so it needs Linux")
    with (
        tempfile.TemporaryDirectory(prefix="agidb-soak-") as folder,
        agidb.open(folder, encoder=options.encoder) as db,
    ):
        soak(db, options.seconds, options.seed)


if __name__ == "__main__":
    main()
