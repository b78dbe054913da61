"""Whether beliefs move as documented, by hand and when consolidation reads new episodes."""

import math
from dataclasses import dataclass, field
from datetime import datetime

import agidb
from agidb.evals.cognitive.sandbox import PEOPLE, Sandbox, ScenarioScore

_STEPS = 8
_SOURCES = ("mail", "chat", "call", "notes")

# A claim, things said in its favour, and things said against it.
_CLAIMS = (
    (
        "{} likes Thai food",
        ("{} loves Thai food", "{} really enjoys Thai food"),
        ("{} doesn't like Thai food", "{} hates Thai food"),
    ),
    (
        "{} lives in Porto",
        ("{} is living in Porto", "{} still lives in Porto"),
        ("{} moved to Madrid", "{} no longer lives in Porto"),
    ),
    (
        "{} works at Helio Labs",
        ("{} works for Helio Labs", "{} is working at Helio Labs"),
        ("{} quit Helio Labs", "{} does not work at Helio Labs"),
    ),
    (
        "{} prefers short meetings",
        ("{} prefers meetings to be short", "{} likes short meetings"),
        ("{} does not prefer short meetings", "{} dislikes short meetings"),
    ),
    (
        "The report from {} is accurate",
        ("The report from {} is really accurate", "The report that {} sent is accurate"),
        ("The report from {} is inaccurate", "The report from {} is not accurate"),
    ),
)


@dataclass(slots=True)
class _Model:
    confidence: float
    withdrawn: bool = False
    heard: set[tuple[bool, str]] = field(default_factory=set)

    def hear(self, supports: bool, source: str) -> None:
        if (supports, source) not in self.heard:
            self.heard.add((supports, source))
            odds = self.confidence / (1 - self.confidence) * (2 if supports else 1 / 3)
            self.confidence = min(max(odds / (1 + odds), 0.01), 0.99)


def revision(sandbox: Sandbox, runs: int = 50) -> ScenarioScore:
    right = sum(_follows_the_rule(sandbox) for _ in range(runs))
    return ScenarioScore("belief revision", runs, "sequences right throughout", right / runs, 0.95)


def _follows_the_rule(sandbox: Sandbox) -> bool:
    claim, *sides = sandbox.random.choice(_CLAIMS)
    person, bystander = sandbox.random.sample(PEOPLE, 2)
    model = _Model(sandbox.random.uniform(0.3, 0.9))
    with sandbox.fresh() as db:
        id = db.assert_belief(claim.format(person), confidence=model.confidence)
        past: dict[datetime, float | None] = {sandbox.now: model.confidence}
        while len(past) <= _STEPS and not model.withdrawn:
            sandbox.tick()
            supports = sandbox.random.random() < 0.5
            said = sandbox.random.choice(sides[not supports])
            db.observe_many([said.format(bystander), *sandbox.distractors(1)])
            _step(db, sandbox, id, model, said.format(person), supports)
            past[sandbox.now] = None if model.withdrawn else model.confidence
        return all(_is_held(db, id, at, confidence) for at, confidence in past.items())


def _step(
    db: "agidb.Engine", sandbox: Sandbox, id: str, model: _Model, said: str, supports: bool
) -> None:
    source = sandbox.random.choice(_SOURCES)
    way = sandbox.random.choices(("consolidated", "cited", "stated", "withdrawn"), (10, 6, 3, 1))[0]
    if way == "stated":
        model.confidence = sandbox.random.uniform(0.1, 0.9)
        db.revise_belief(id, confidence=model.confidence, reason="on reflection")
    elif way == "withdrawn":
        model.withdrawn = True
        db.revise_belief(id, withdraw=True)
    else:
        episode = db.observe(said, source=source)
        model.hear(supports, source)
        if way == "cited":
            db.revise_belief(id, evidence=[episode] * supports, against=[episode] * (not supports))
    db.consolidate()


def _is_held(db: "agidb.Engine", id: str, at: datetime, confidence: float | None) -> bool:
    found = [one.confidence for one in db.what_do_i_believe(known_at=at) if one.id == id]
    return not found if confidence is None else bool(found) and math.isclose(found[0], confidence)
