"""Goals and beliefs through a hundred random steps, against a naive model."""

import copy
import tempfile
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

import agidb

FINISHED = ("completed", "abandoned")
SHARES = st.integers(1, 99).map(lambda percent: percent / 100)


class Floors(RuleBasedStateMachine):
    goals, beliefs = Bundle("goals"), Bundle("beliefs")

    def __init__(self):
        super().__init__()
        self.folder, self.now = tempfile.TemporaryDirectory(), datetime(2025, 1, 1, tzinfo=UTC)
        self.db = self.open()
        self.tree, self.levels, self.heard, self.changes, self.past = {}, {}, set(), {}, []

    def open(self):
        return agidb.open(self.folder.name, encoder="lexical", clock=lambda: self.now)

    def teardown(self):
        for at, tree, levels in self.past:
            self.agrees(at, tree, levels)
        self.db.close()
        self.folder.cleanup()

    def is_above(self, id, other):
        return other is not None and (other == id or self.is_above(id, self.tree[other][1]))

    @rule(target=goals)
    def set_goal(self):
        id = self.db.set_goal(f"goal {len(self.tree)}")
        self.tree[id] = ("active", None)
        return id

    @rule(
        id=goals, state=st.sampled_from(["active", "paused", *FINISHED]), parent=st.none() | goals
    )
    def revise_goal(self, id, state, parent):
        old_state, old_parent = self.tree[id]
        moves = parent not in (None, old_parent)
        if (old_state in FINISHED and (state, parent) != self.tree[id]) or (
            moves and (self.is_above(id, parent) or self.tree[parent][0] in FINISHED)
        ):
            with pytest.raises(agidb.ConflictError):
                self.db.revise_goal(id, state=state, parent=parent)
        else:
            self.db.revise_goal(id, state=state, parent=parent)
            self.tree[id] = (state, parent)

    @rule(target=beliefs, confidence=SHARES)
    def assert_belief(self, confidence):
        id = self.db.assert_belief(f"claim {len(self.changes)} holds", confidence=confidence)
        self.levels[id], self.changes[id] = confidence, 0
        return id

    @rule(id=beliefs, confidence=SHARES)
    def restate(self, id, confidence):
        self.db.revise_belief(id, confidence=confidence)
        self.levels[id] = confidence
        self.changes[id] += 1

    @rule(id=beliefs)
    def withdraw(self, id):
        self.db.revise_belief(id, withdraw=True)
        self.changes[id] += self.levels.pop(id, None) is not None

    @rule(id=beliefs, source=st.sampled_from("abc"), supports=st.booleans())
    def cite(self, id, source, supports):
        if id not in self.levels:
            return
        side = "evidence" if supports else "against"
        self.db.revise_belief(id, **{side: [self.db.observe("a remark", source=source)]})
        self.changes[id] += 1
        if (id, source, supports) not in self.heard:
            self.heard.add((id, source, supports))
            odds = self.levels[id] / (1 - self.levels[id]) * (2 if supports else 1 / 3)
            self.levels[id] = min(max(odds / (1 + odds), 0.01), 0.99)

    @rule()
    def consolidate_and_reopen(self):
        self.db.consolidate()
        self.db.close()
        self.db = self.open()

    @invariant()
    def agrees_now(self):
        self.agrees(None, self.tree, self.levels)
        active = {id for id, (state, _) in self.tree.items() if state == "active"}
        assert {goal.id for goal in self.db.recall("goal").active_goals} == active
        for belief in self.db.what_do_i_believe(withdrawn=True):
            chain = belief.revisions
            assert len(chain) == self.changes.get(belief.id, len(chain))
            assert [one.old_confidence for one in chain[1:]] == [
                one.new_confidence for one in chain[:-1]
            ]
        self.past.append((self.now, copy.copy(self.tree), copy.copy(self.levels)))
        self.now += timedelta(minutes=1)

    def agrees(self, at, tree, levels):
        assert {one.id: (one.state, one.parent) for one in self.db.goals(known_at=at)} == tree
        held = {one.id: one.confidence for one in self.db.what_do_i_believe(known_at=at)}
        assert held == pytest.approx(levels)


TestFloors = Floors.TestCase
TestFloors.settings = settings(
    stateful_step_count=100, max_examples=max(settings().max_examples // 6, 1)
)
