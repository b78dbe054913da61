"""Whether goals keep their states and their tree, and whether they steer recall."""

from datetime import datetime

import agidb
from agidb.evals.cognitive.sandbox import Sandbox, ScenarioScore

Model = dict[str, tuple[str, str | None]]
"""Each goal's state and parent, by id."""

_STATES = ("active", "paused", "completed", "abandoned")
_DEPTH, _STEPS = 3, 20
_TASKS = ("draft", "review", "budget", "schedule", "announce", "test")
_MATTERS = ("launch", "audit", "workshop", "migration", "newsletter", "renovation")

# A cue that fits every note alike, the notes, and for each a goal that it would serve.
_CHOICES = (
    (
        "Which restaurant was recommended?",
        "{} was recommended as a {} restaurant",
        "book a {} dinner for the team",
        ("vegetarian", "seafood", "Thai", "Mexican", "steak"),
    ),
    (
        "Which book was suggested?",
        "{} was suggested as a book on {}",
        "learn more about {}",
        ("gardening", "statistics", "sailing", "pottery", "chess"),
    ),
    (
        "Which hotel had rooms?",
        "Hotel {} in {} had rooms",
        "plan the trip to {}",
        ("Lisbon", "Oslo", "Kyoto", "Lima", "Cairo"),
    ),
    (
        "Which shop has a sale?",
        "The shop {} has a sale on {}",
        "buy new {}",
        ("shoes", "tyres", "curtains", "speakers", "towels"),
    ),
)
_NAMES = ("Aurora", "Meridian", "Juniper", "Harbour", "Saffron", "Willow", "Cobalt")


def consistency(sandbox: Sandbox, runs: int = 50) -> ScenarioScore:
    right = sum(_keeps_to_the_model(sandbox) for _ in range(runs))
    return ScenarioScore("goal consistency", runs, "runs right throughout", right / runs, 0.99)


def steering(sandbox: Sandbox, runs: int = 50) -> ScenarioScore:
    right = sum(_steers(sandbox) for _ in range(runs))
    return ScenarioScore(
        "goal steering", runs, "tilts ties, and buries nothing", right / runs, None
    )


def _keeps_to_the_model(sandbox: Sandbox) -> bool:
    with sandbox.fresh() as db:
        db.observe_many(sandbox.distractors(5))
        model = _planted(db, sandbox)
        past: dict[datetime, Model] = {sandbox.now: dict(model)}
        for _ in range(_STEPS):
            sandbox.tick()
            if not _step(db, sandbox, model):
                return False
            past[sandbox.now] = dict(model)
        active = {id for id, (state, _) in model.items() if state == "active"}
        return active == {goal.id for goal in db.recall("what is next?").active_goals} and all(
            then == {goal.id: (goal.state, goal.parent) for goal in db.goals(known_at=at)}
            for at, then in past.items()
        )


def _planted(db: "agidb.Engine", sandbox: Sandbox) -> Model:
    model: Model = {}
    level: list[str | None] = [None]
    for _ in range(_DEPTH):
        parents, level = level, []
        for parent in parents:
            for _ in range(sandbox.random.randint(1, 2)):
                task = f"{sandbox.random.choice(_TASKS)} the {sandbox.random.choice(_MATTERS)}"
                level.append(id := db.set_goal(task, parent=parent))
                model[id] = ("active", parent)
    return model


def _step(db: "agidb.Engine", sandbox: Sandbox, model: Model) -> bool:
    """Make a random change, and say whether it was accepted or refused as it should be."""
    id, other = sandbox.random.choice(list(model)), sandbox.random.choice(list(model))
    state, parent = model[id]
    moves = sandbox.random.random() < 0.4
    wanted = (state, other) if moves else (sandbox.random.choices(_STATES, (3, 3, 1, 1))[0], parent)
    allowed = wanted == model[id] or (
        state in _STATES[:2]
        and not (moves and (model[other][0] not in _STATES[:2] or _is_within(model, other, id)))
    )
    try:
        db.revise_goal(id, state=wanted[0], parent=wanted[1])
    except agidb.ConflictError:
        return not allowed
    model[id] = wanted
    return allowed


def _is_within(model: Model, id: str | None, whole: str) -> bool:
    return id is not None and (id == whole or _is_within(model, model[id][1], whole))


def _steers(sandbox: Sandbox) -> bool:
    cue, note, goal, kinds = sandbox.random.choice(_CHOICES)
    kinds_in_order = sandbox.random.sample(kinds, len(kinds))
    names = sandbox.random.sample(_NAMES, len(kinds))
    notes = [note.format(*pair) for pair in zip(names, kinds_in_order, strict=True)]
    wanted, other = sandbox.random.sample(range(len(notes)), 2)
    with sandbox.fresh() as db:
        db.observe_many([*notes, *sandbox.distractors(10)])
        db.set_goal(goal.format(kinds_in_order[wanted]))
        db.set_goal(f"{sandbox.random.choice(_TASKS)} the {sandbox.random.choice(_MATTERS)}")
        tie, clear = db.recall(cue), db.recall(f"What did we hear about {names[other]}?")
        return (tie.matches[0].text, clear.matches[0].text) == (notes[wanted], notes[other])
