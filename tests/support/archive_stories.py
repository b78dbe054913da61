"""A store with every type of record in it, and all that a store can be asked, for comparing two."""

from contextlib import suppress
from dataclasses import replace

from media_samples import picture, tone, wav

import agidb

LATER = "2100-01-01"  # than any device's clock
CUES = ("Where do I live?", "Sarah's employer", "tea", "deploy the service", "wifi password")


def tell_everything(db, clock):
    """Returns the times between its steps. The store is opened with `media_samples.toys()`."""
    times = []

    def tick(**span):
        times.append(clock.advance(seconds=1))
        clock.advance(**span or {"hours": 1, "microseconds": 7})

    db.facts.register_predicate("drives", single_valued=True, wordings=["owns the car"])
    home = db.observe("I live in Lisbon", at="2024-01-05", key="home", metadata={"n": [1, 2.5]})
    db.observe("Sarah Chen works at Norvik Bank", speaker="Ana", session_id="s1", source="chat")
    db.observe("=1+1 \0 \u2028 café\r\n" + "a long text. " * 90, trace_id="t1")
    db.observe_multimodal(text="The new door", image=picture(1), audio=wav(tone(2)))
    db.observe("Bob's car", facts=[("Bob", "owns the car", "Saab")])
    wifi = db.observe("The wifi password is heron")
    tick()
    db.observe("I moved to Berlin last month")
    db.dismiss_update(home, db.observe("I switched from coffee to tea"))
    db.observe("I think Sarah Chen likes jazz", speaker="Ana")
    db.supersede(wifi, "The wifi password is egret", reason="rotated")
    db.concepts.add_alias("Sarah Chen", "Saz")
    db.concepts.set_type("Norvik Bank", "company")
    goal = db.set_goal("Deploy the service", criteria=["green", "fast"], deadline="2030-01-01")
    part = db.set_goal("Write the tests", parent=goal, source="plan")
    belief = db.assert_belief("Lisbon is sunny", confidence=0.7, evidence=[home])
    db.procedures.add("deploy", trigger="deploy the service", steps=["build", "ship"])
    db.pins.set("style", "Be brief")
    db.sessions.start("s2", goal="Fix the parser", episode_id=home)
    tick()
    db.facts.retract(db.facts.find("Bob")[0].id, reason="it was Zed's")
    db.facts.correct(db.facts.find("Sarah Chen", "works_at")[0].id, object="Acme", reason="typo")
    db.concepts.split("Saz")
    db.revise_goal(part, state="paused", parent=None, reason="blocked")
    db.revise_goal(goal, description="Deploy the new service", deadline=None)
    db.revise_belief(belief, confidence=0.4, reason="it rained")
    db.assert_belief("Lisbon is not sunny", confidence=0.9)
    db.procedures.record_run("deploy", succeeded=True, trace=["built"], note="fine")
    db.procedures.add("deploy", trigger="deploy the service", steps=["ship"], preconditions=["ci"])
    db.pins.set("style", "Be kind")
    db.pins.set("old", "Gone soon")
    db.sessions.end("s2", outcome="Fixed", files=["a.py"], commits=["abc"])
    for source in "abcde":
        db.observe("The office closes on Fridays", source=source)
    db.observe("Quillon Varga keeps bees", source="secret", key="bees")
    db.observe("Tamsin Okoro sails", source="mistake", key="sails")
    tick(days=100)
    db.pins.remove("old")
    db.recall("wifi password", k=1)
    db.unlearn(source="secret", erase=True)
    db.consolidate()
    db.unlearn(source="mistake")
    db.restore(db.unlearn(ids=[next(db.between()).id]).audit_id)
    tick()
    return times


def knowledge(db, known_at=None):
    """What does not depend on the encoder, or on the order in which records arrived."""
    found = {
        "facts": sorted(
            db.facts.find(as_of=LATER, known_at=known_at, include_negated=True),
            key=lambda fact: fact.id,
        ),
        "goals": sorted(db.goals(known_at=known_at), key=lambda goal: goal.id),
        "active": sorted(goal.id for goal in db.goals(state="active", known_at=known_at)),
        "pins": db.pins.all(known_at=known_at),
        "procedures": db.procedures.all(retired=True, known_at=known_at),
        "beliefs": sorted(db.what_do_i_believe(known_at=known_at), key=lambda belief: belief.id),
    }
    for name in ("Saz", "Sarah", "Bob"):
        with suppress(agidb.NotFoundError):
            found[name] = db.concepts.get(name, known_at=known_at)
    if known_at is None:
        found["episodes"] = {one.id: replace(one, key=None) for one in db.between()}
        found["keys"] = {one.key: one.id for one in db.between() if one.key}
        found["concepts"], found["predicates"] = db.concepts.all(), db.facts.predicates()
    return found


def recalled(db, known_at=None):
    return [
        [
            (match.episode_id, round(match.confidence, 6), match.superseded)
            for match in recall.matches
        ]
        for recall in (db.recall(cue, known_at=known_at) for cue in CUES)
    ]
