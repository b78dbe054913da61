"""Calls whose cost must not grow with the history behind them, at a size and at ten times that.

Figures are CPU milliseconds.
"""

import itertools
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import agidb

from . import statements, text
from .timing import Figures, Suite

Call = Callable[[], object]

_ROUNDS = 9
_START = 1_700_000_000


def _facts(db: agidb.Engine, subject: str, predicate: str, count: int) -> None:
    db.observe_many(
        {
            "text": f"{subject} {predicate} Place{number}",
            "facts": [(subject, predicate, f"Place{number}")],
            "at": time.strftime("%Y-%m-%dT%H:%M", time.gmtime(_START + 60 * number)),
        }
        for number in range(count)
    )


def revise_belief(db: agidb.Engine, size: int) -> Call:
    id, shares = db.assert_belief("The build is flaky"), itertools.cycle((0.4, 0.6))
    for _ in range(200 * size):
        db.revise_belief(id, confidence=next(shares))
    return lambda: db.revise_belief(id, confidence=next(shares))


def revise_goal(db: agidb.Engine, size: int) -> Call:
    id, states = db.set_goal("Ship it"), itertools.cycle(("paused", "active"))
    for _ in range(100 * size):
        db.revise_goal(id, state=next(states))
    return lambda: db.revise_goal(id, state=next(states))


def current_value(db: agidb.Engine, size: int) -> Call:
    _facts(db, "Bob", "lives_in", 500 * size)
    return lambda: db.facts.find("Bob", "lives_in")


def what_about(db: agidb.Engine, size: int) -> Call:
    """Its answer grows with the facts, so this one should take ten times as long, and no more."""
    _facts(db, "Bob", "visited", 2000 * size)
    return lambda: db.what_about("Bob")


def sync_one(db: agidb.Engine, size: int) -> Call:
    db.observe_many(text.episodes(2000 * size))
    db.sync(vault := db.path.with_name("vault"))
    return lambda: (db.observe("One more note"), db.sync(vault))


def recall_paraphrases(db: agidb.Engine, size: int) -> Call:
    openings = ("I really like", "I like", "I do like", "Honestly I like")
    db.observe_many(f"{openings[n % 4]} green tea in the morning" for n in range(1000 * size))
    db.consolidate()
    return lambda: db.recall("What tea do I like?")


def recall_aliases(db: agidb.Engine, size: int) -> Call:
    db.observe("Robert Smith lives in Oslo")
    for number in range(300 * size):
        db.concepts.add_alias("Robert Smith", f"Bob{number}")
    return lambda: db.recall("Where does Robert Smith live?")


def profile(db: agidb.Engine, _: int) -> Call:
    return db.profile


def recall_preferences(db: agidb.Engine, _: int) -> Call:
    """A statement is written before each recall, as an agent would write it."""
    texts = statements.texts(seed=1)
    cues = itertools.cycle(("Suggest some food for tonight", "Recommend a film", "Tidy my code"))
    return lambda: (db.observe(next(texts)), db.recall(next(cues)))


def observe_linking(db: agidb.Engine, _: int) -> Call:
    """The judge answers at once, so this is the cost of all but the judging."""
    texts = statements.texts(seed=1)
    return lambda: db.observe(next(texts))


def changes_of_one(db: agidb.Engine, _: int) -> Call:
    id = db.observe("I moved to Lima. I like figs.")
    return lambda: db.facts.changes(id)


_AFTER_STATEMENTS = (profile, recall_preferences, observe_linking, changes_of_one)
CASES = {
    case.__name__: case
    for case in (
        *(revise_belief, revise_goal, current_value, what_about),
        *(sync_one, recall_paraphrases, recall_aliases),
        *_AFTER_STATEMENTS,
    )
}


def cpu_milliseconds(case: str, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "store")
        if CASES[case] in _AFTER_STATEMENTS:
            shutil.copytree(statements.store(10_000 * size), path)
        judge = (lambda *_: None) if CASES[case] is observe_linking else None
        with agidb.open(path, encoder="lexical", timezone="UTC", judge=judge) as db:
            call, taken = CASES[case](db, size), []
            for _ in range(_ROUNDS):
                started = time.process_time()
                call()
                taken.append(1000 * (time.process_time() - started))
    return statistics.median(taken)


class Growth(Suite):
    params = (tuple(CASES), ("small ms", "ten times ms"))

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        return {"small ms": cpu_milliseconds(case, 1), "ten times ms": cpu_milliseconds(case, 10)}
