"""Verdicts in random histories, against a model in which the latest word on a matter holds."""

import itertools
import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

MATTERS, VALUES = ["garage door opener", "garden shed padlock"], ["red", "green", "blue"]
ACTIONS = ["observe"] * 4 + ["observe_many", "elsewhere", "dismiss", "unlearn", "restore"]
names = map(str, itertools.count())


def day(number):
    return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number)


def judge(claim, text):
    """Of one matter, any other colour is against the claim."""
    is_same_matter = any(matter in claim and matter in text for matter in MATTERS)
    return not is_same_matter or any(
        {value} <= {*claim.split()} & {*text.split()} for value in VALUES
    )


@dataclass
class Said:
    matter: str
    value: str
    at: int
    id: str = ""
    told: int = 0
    hidden_by: str | None = None

    def item(self):
        """The parser makes nothing of the text, and the fact's predicate holds many objects."""
        text = f"{self.matter} colour {self.value} #{self.at}"
        return {"text": text, "at": day(self.at), "facts": [(self.matter, "shows", self.value)]}


class Model:
    def __init__(self):
        self.said, self.dismissed = [], {}

    def known(self, matter, step, as_of):
        live = (one for one in self.said if one.matter == matter and not one.hidden_by)
        return [one for one in live if one.told <= step and one.at <= as_of]

    def updates(self, old, step, as_of):
        return {
            new.id
            for new in self.known(old.matter, step, as_of)
            if new.at > old.at and new.value != old.value
            if self.dismissed.get((old.id, new.id), math.inf) > step
        }


def apply(db, other, model, action, new, pick):
    live = sorted((one for one in model.said if not one.hidden_by), key=lambda one: one.at)
    hidden = [one for one in model.said if one.hidden_by]
    if action == "dismiss" and len(live) > 1:
        pair = live[pick % (len(live) - 1)].id, live[-1].id
        db.dismiss_update(*pair)
        model.dismissed.setdefault(pair, new.told)
    elif action == "unlearn" and live:
        gone = live[pick % len(live)]
        gone.hidden_by = db.unlearn(ids=[gone.id]).audit_id
    elif action == "restore" and hidden:
        db.restore(hidden[0].hidden_by)
        hidden[0].hidden_by = None
    elif action == "elsewhere":
        new.id = other.observe(**new.item())
        db.import_from(other.export(other.path.parent / "export.jsonl", overwrite=True).path)
    elif action == "observe_many":
        (new.id,) = db.observe_many([new.item()])
    else:
        new.id = db.observe(**new.item())
    model.said += [new] * bool(new.id)
    if action != "observe":
        db.consolidate()


def check(db, model, step, as_of, known_at):
    times = {"as_of": day(as_of), "known_at": known_at}
    for matter in MATTERS:
        known = model.known(matter, step, as_of)
        updates = {one.id: model.updates(one, step, as_of) for one in known}
        found = {match.id: match for match in db.recall(matter, **times).matches}
        assert {id: updates.keys() & found[id].updated_by for id in updates} == updates
        assert all(found[id].superseded for id, later in updates.items() if later)
        if not model.dismissed:  # after one, the ending of a restatement may still reach a fact
            assert not any(found[id].superseded for id, later in updates.items() if not later)
            holding = {fact.object for fact in db.facts.find(matter, **times)}
            assert holding == {one.value for one in known if not updates[one.id]}


histories = st.lists(
    st.tuples(
        st.sampled_from(ACTIONS),
        st.sampled_from(MATTERS),
        st.sampled_from(VALUES),
        st.integers(0, 99),
    ),
    min_size=4,
    max_size=7,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(histories, st.permutations(range(7)))
def test_updates_depend_on_the_texts_alone(open_db, clock, tmp_path, history, days):
    model, moments = Model(), []
    options = {"namespace": next(names), "clock": clock, "judge": judge}
    with open_db("here", **options) as db, open_db("there", **options) as other:
        for step, (action, matter, value, pick) in enumerate(history):
            clock.advance(minutes=1)
            apply(db, other, model, action, Said(matter, value, days[step], told=step), pick)
            moments.append(clock.advance(minutes=1))
        last = len(history) - 1
        for step, as_of in ((last, 7), (last, 3), (last // 2, 7)):
            check(db, model, step, as_of, moments[step])
        db.sync(tmp_path / "vault")
        other.sync(tmp_path / "vault")
        other.consolidate()
        check(other, model, last, 7, moments[last])
