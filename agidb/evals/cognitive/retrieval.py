"""Whether one recall brings what each floor holds on a matter, and nothing on its neighbours."""

from itertools import product

import agidb
from agidb.evals.cognitive.sandbox import PEOPLE, Sandbox, ScenarioScore

# Every matter shares one of its two words with several others.
_OWNERS = (
    "billing",
    "search",
    "payroll",
    "inventory",
    "shipping",
    "onboarding",
    "analytics",
    "support",
    "booking",
    "marketing",
)
_PARTS = ("database", "dashboard", "queue", "cache", "scheduler", "gateway", "report", "importer")

_EPISODES = ("{person} restarted the {0} after it froze", "The {0} was upgraded by {person}")
_BELIEFS = ("The {0} is slow under load", "Nobody fully understands the {0}")
_GOALS = ("make the {0} more reliable", "document the {0}")
_TRIGGERS = ("the {0} stops responding", "an alert fires for the {0}")
_REPEATED = (
    "The {0} needs a nightly restart",
    "the {0} needs a restart nightly",
    "The {0} needs its nightly restart",
)
_CUES = (
    "What do we know about the {}?",
    "Tell me about the {}",
    "Any trouble with the {}?",
    "I have to work on the {}",
    "{}",
)


def multi_floor(sandbox: Sandbox, runs: int = 50) -> ScenarioScore:
    matters = [" ".join(pair) for pair in product(_OWNERS, _PARTS)]
    sandbox.random.shuffle(matters)
    with sandbox.fresh() as db:
        db.observe_many(sandbox.distractors(100))
        held = {matter: _populate(db, sandbox, matter) for matter in matters[: runs + 10]}
        db.consolidate()
        hits = given = wanted = 0
        for matter in matters[:runs]:
            found = _texts(db.recall(sandbox.random.choice(_CUES).format(matter), trace=True))
            hits += len(found & held[matter])
            given, wanted = given + len(found), wanted + len(held[matter])
    return ScenarioScore(
        "multi-floor retrieval", min(runs, len(matters)), "F1", 2 * hits / (given + wanted), 0.8
    )


def _populate(db: "agidb.Engine", sandbox: Sandbox, matter: str) -> set[tuple[str, str]]:
    """Store an episode on a matter, and a record on some of the other floors."""
    random = sandbox.random
    said = random.choice(_EPISODES).format(matter, person=random.choice(PEOPLE))
    db.observe(said)
    held = {("episode", said)}
    for floor, wordings in (("belief", _BELIEFS), ("goal", _GOALS), ("procedure", _TRIGGERS)):
        if random.random() < 0.6:
            held.add((floor, text := random.choice(wordings).format(matter)))
            if floor == "procedure":
                db.procedures.add(matter, trigger=text, steps=["read the logs"])
            else:
                (db.assert_belief if floor == "belief" else db.set_goal)(text)
    if random.random() < 0.5:
        repeats = [wording.format(matter) for wording in _REPEATED]
        db.observe_many(repeats)
        held |= {("atom", repeats[0]), *(("episode", text) for text in repeats)}
    return held


def _texts(found: agidb.Recall) -> set[tuple[str, str]]:
    """Collect the best match, any that is not doubtful, and the goals that the cue touched."""
    touched = found.attention_trace.activated if found.attention_trace else {}
    sure = [*found.matches[:1], *(one for one in found.matches if not one.low_confidence)]
    return {
        *(("episode", match.text) for match in sure),
        *(("belief", belief.claim) for belief in found.beliefs),
        *(("goal", goal.description) for goal in found.active_goals if goal.id in touched),
        *(("procedure", procedure.trigger) for procedure in found.procedures),
        *(("atom", atom.text) for atom in found.semantic_atoms),
    }
