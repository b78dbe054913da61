"""Whether unlearning takes all that it should from every floor, and nothing else."""

from dataclasses import dataclass, field
from typing import Any

import agidb
from agidb.evals.cognitive.sandbox import PEOPLE, Sandbox, ScenarioScore

_SOURCES, _SESSIONS = ("mail", "chat", "call"), ("monday", "tuesday", "friday")
_CITIES = ("Porto", "Madrid", "Oslo")
_WORDINGS = ("lunch with {}", "{}'s parcel came", "wrote to {}@example.org", "ask_{}_first is set")


@dataclass(slots=True)
class _Record:
    """One record, with what the scenario knows that it names and rests on."""

    id: str
    text: str
    labels: dict[str, Any]
    people: set[str]
    evidence: set[str] = field(default_factory=set)

    def is_covered(self, how: str, target: Any) -> bool:
        if how == "concept":
            return target in self.people
        return self.id in target if how == "ids" else self.labels.get(how) == target


def cascade(sandbox: Sandbox, runs: int = 30) -> ScenarioScore:
    right = sum(_forgets_exactly(sandbox, run) for run in range(runs))
    return ScenarioScore(
        "unlearn cascade", runs, "requests right on every floor", right / runs, 0.99
    )


def _forgets_exactly(sandbox: Sandbox, run: int) -> bool:
    random, people = sandbox.random, sandbox.random.sample(PEOPLE, 3)
    with sandbox.fresh() as db:
        told, moves = _populate(db, sandbox, people)
        how, target = (
            ("concept", people[0]),
            ("source", random.choice(_SOURCES)),
            ("session_id", random.choice(_SESSIONS)),
            ("ids", [one.id for one in random.sample(told, 5)]),
        )[run % 4]
        gone = {one.id for one in told if one.is_covered(how, target)}
        gone |= {one.id for one in told if one.evidence and one.evidence <= gone}
        erase = run % 3 == 2

        request: dict[str, Any] = {how: target}
        report = db.unlearn(reason="scenario", erase=erase, **request)
        reported = set(report.episodes) == {id for id in gone if id.startswith("ep_")}
        if not (reported and _holds_all_but(db, told, moves, gone)):
            return False
        if report.audit_id and not erase:
            db.restore(report.audit_id)
            return _holds_all_but(db, told, moves, set())
        return report.complete


def _populate(
    db: "agidb.Engine", sandbox: Sandbox, people: list[str]
) -> tuple[list[_Record], dict[str, list[tuple[str, str]]]]:
    """Fill the store. Return the records, and each person's moves of house with their cities."""
    random, told = sandbox.random, list[_Record]()
    moves: dict[str, list[tuple[str, str]]] = {person: [] for person in people}

    def tell(call: Any, text: str, named: set[str], **keywords: Any) -> _Record:
        sandbox.tick()
        labels = {"source": random.choice(_SOURCES), "session_id": random.choice(_SESSIONS)}
        told.append(_Record(call(text, **labels, **keywords), text, labels, named))
        return told[-1]

    for text in sandbox.distractors(12):
        tell(db.observe, text, {text.split()[0]})
    for person in people:
        for city in random.sample(_CITIES, 3):
            moves[person].append((tell(db.observe, f"{person} moved to {city}", {person}).id, city))
        tell(db.observe, random.choice(_WORDINGS).format(person.lower()), {person})
        tell(db.observe, f"Running late again, at gate {len(told)}", {person}, speaker=person)
        tell(db.observe, f"Invoice {len(told)} is paid", {person}, metadata={"payer": person})
        tell(db.set_goal, f"Find a present for {person}", {person})
        tell(db.assert_belief, f"{person} is reliable", {person}, confidence=0.8)
        cited = [id for id, _ in random.sample(moves[person], 2)]
        belief = f"Removal firm {len(told)} is busy"
        tell(db.assert_belief, belief, set(), confidence=0.8, evidence=cited).evidence = set(cited)
        tell(
            lambda text, **labels: db.pins.set(f"pin {len(told)}", text, **labels),
            f"Never call {person} early",
            {person},
        )
    db.consolidate()
    return told, moves


def _holds_all_but(
    db: "agidb.Engine", told: list[_Record], moves: dict[str, list[tuple[str, str]]], gone: set[str]
) -> bool:
    listed = {
        record.id
        for records in (db.between(), db.goals(), db.what_do_i_believe(), db.pins.all())
        for record in records
    }
    recalled = {match.episode_id for one in told for match in db.recall(one.text, k=3).matches}
    homes = all(
        [fact.object for fact in db.facts.find(person, "lives in")]
        == [city for id, city in own if id not in gone][-1:]
        for person, own in moves.items()
    )
    confidences = {belief.id: belief.confidence for belief in db.what_do_i_believe()}
    lowered = all(
        (confidences[one.id] < 0.8) == bool(one.evidence & gone)
        for one in told
        if one.evidence and one.id in listed
    )
    return listed == {one.id for one in told} - gone and not recalled & gone and homes and lowered
