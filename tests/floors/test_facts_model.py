"""Random histories against a model that decides each instant on its own."""

import itertools
import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

DAYS = range(8)
SUBJECTS, OBJECTS = ["Ana", "Bea"], ["Oslo", "Rome", "Roma"]
MERGES = [("Bea", "Ana"), ("Roma", "Rome")]
SINGLE, MANY = "lives_in", "visited"


def day(number):
    return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number)


@dataclass
class Said:
    subject: str
    predicate: str
    object: str
    negated: bool
    start: int
    end: float
    at: int
    episode: str = ""
    told: int = 0
    retracted: float = math.inf
    replaced: tuple = (math.inf, math.inf)  # at which step, and from which day

    def fact(self):
        return {
            "subject": self.subject,
            "predicate": self.predicate,
            "object": self.object,
            "negated": self.negated,
            "valid_from": day(self.start),
            "valid_to": None if self.end == math.inf else day(self.end),
        }


class Model:
    def __init__(self):
        self.said, self.merged = [], {}

    def name(self, name, step):
        into, since = self.merged.get(name, (name, 0))
        return into if since <= step else name

    def value(self, fact, step):
        names = self.name(fact.subject, step), self.name(fact.object, step)
        return names[0], fact.predicate, names[1], fact.negated

    def contradicts(self, one, other, step):
        subject, predicate, target, negated = self.value(one, step)
        its_subject, its_predicate, its_target, its_negated = self.value(other, step)
        if (subject, predicate) != (its_subject, its_predicate):
            return False
        if negated != its_negated:
            return target == its_target or "" in (target, its_target)
        return predicate == SINGLE and not negated and target != its_target

    def holding(self, today, step):
        known = [one for one in self.said if one.told <= step < one.retracted]
        # What was superseded as of when it was said never held.
        known = [one for one in known if one.replaced[0] > step or one.replaced[1] > one.at]
        covering = [one for one in known if one.start <= today < one.end]
        covering.sort(key=lambda one: (one.start, one.at, one.told))
        return {
            self.value(one, step)
            for place, one in enumerate(covering)
            if not (one.replaced[0] <= step and one.replaced[1] <= today)
            and not any(self.contradicts(later, one, step) for later in covering[place + 1 :])
        }


@st.composite
def statements(draw):
    negated = draw(st.sampled_from([False, False, True]))
    start = draw(st.sampled_from(DAYS))
    return Said(
        subject=draw(st.sampled_from(["Ana", *SUBJECTS])),
        predicate=draw(st.sampled_from([SINGLE, SINGLE, MANY])),
        object=draw(st.sampled_from(OBJECTS + [""] * negated)),
        negated=negated,
        start=start,
        end=start + draw(st.sampled_from([math.inf, math.inf, 1, 3])),
        at=draw(st.sampled_from(DAYS)),
    )


ACTIONS = ["observe"] * 6 + ["supersede", "retract", "correct", "merge"]
histories = st.lists(
    st.tuples(st.sampled_from(ACTIONS), statements(), st.integers(0, 99)), min_size=6, max_size=16
)
namespaces = map(str, itertools.count())


def apply(db, model, step, action, new, pick):
    current = [one for one in model.said if one.replaced[0] == math.inf]
    facts = [fact for name in SUBJECTS for fact in db.facts.history(name) if not fact.known_to]
    if action == "merge":
        alias, name = MERGES[pick % 2]
        db.concepts.add_alias(name, alias)
        model.merged.setdefault(alias, (name, step))
        return
    if action in ("retract", "correct") and facts:
        fact = facts[pick % len(facts)]
        parts = [one for one in facts if fact.episode_id in (one.episode_id, *one.repeated_in)]
        sources = {id for one in parts for id in (one.episode_id, *one.repeated_in)}
        wrong = [one for one in model.said if one.episode in sources]
        for one in wrong:
            one.retracted = step
        if action == "retract":
            db.facts.retract(fact.id, reason="wrong")
            return
        first = min(wrong, key=lambda one: (one.start, one.at, one.told))
        target = new.object or "Oslo"
        new = Said(
            first.subject, first.predicate, target, first.negated, first.start, first.end, first.at
        )
        db.facts.correct(fact.id, object=target, reason="misheard")
        (new.episode,) = {one.id for one in db.between()} - {one.episode for one in model.said}
    elif action == "supersede" and current:
        old = current[pick % len(current)]
        new.at = max(new.at, old.at)
        new.episode = db.supersede(old.episode, "a change", at=day(new.at), facts=[new.fact()])
        old.replaced = (step, new.at)
    else:
        new.episode = db.observe("a statement", at=day(new.at), facts=[new.fact()])
    new.told = step
    model.said.append(new)


@settings(
    max_examples=max(60, settings().max_examples),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(histories)
def test_facts_hold_when_the_model_says(open_db, clock, history):
    model, moments = Model(), []
    with open_db(namespace=next(namespaces), clock=clock) as db:
        for step, (action, new, pick) in enumerate(history):
            moments.append(clock.advance(minutes=1))
            apply(db, model, step, action, new, pick)
        for step in {len(history) // 3, len(history) - 3, len(history) - 1}:
            for today in range(len(DAYS) + 3):
                found = db.facts.find(
                    as_of=day(today), known_at=moments[step], include_negated=True
                )
                assert sorted(model.value(fact, step) for fact in found) == sorted(
                    model.holding(today, step)
                )
