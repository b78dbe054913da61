"""After any history, a store answers as one does that was never told what it has unlearned.

The machine keeps a list of tellings, and its own idea of which are covered. After each unlearning,
restoring or erasure it tells the rest to a new store, and asks both the same questions.
"""

import re
import shutil
import tempfile
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import pytest
from clocks import Clock
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

import agidb

TEXTS = [
    "I live in Lisbon",
    "I moved to Berlin",
    "I moved to Oslo last month",
    "Ana Ruiz works at Norvik Bank",
    "ana quit the bank and joined Helio Labs",
    "Ana Silva lives in Porto",
    "Ana likes kayaking",
    "I think Bob likes Thai food",
    "Bobby owes Carla 40 euros",
    "Lunch with Bob was running late yesterday",
    "Carla runs the marathon in Berlin",
    "The gate code is 4417",
    "The gate code is 4417",
    "I am allergic to penicillin",
    "Sounds good. " + "The boiler needs a new valve, a filter and a gasket before winter. " * 9,
]
CUES = [
    "Where do I live?",
    "Where does Ana work?",
    "what does bob like",
    "who was runing in Berlln",
    "gate code",
    "penicilin",
    "What did Carla say about the boiler yesterday?",
    "What do I own?",
]
PEOPLE = ["Ana", "Bob", "Carla"]
LABELS = st.fixed_dictionaries(
    {
        "source": st.sampled_from([None, "mail", "chat", "wiki", "crm", "notes"]),
        "session_id": st.sampled_from([None, "s1", "s2"]),
    }
)
SPEAKERS = st.sampled_from([None, None, "user", "Carla"])
PICKS = st.integers(0, 99)


@dataclass(eq=False)
class Telling:
    kind: str
    text: str = ""
    labels: dict = field(default_factory=dict)
    needs: "Telling | None" = None
    lineage: "Telling | None" = None
    at: object = None


class Told:
    """A store, and the id that each telling has in it."""

    def __init__(self, path):
        self.clock, self.ids = Clock(), {}
        self.db = agidb.open(path, encoder="lexical", timezone="UTC", clock=self.clock)

    def tell(self, one, live):
        """`live` has the earlier tellings that the store holds."""
        db, text, labels = self.db, one.text, one.labels
        self.clock.set(one.at)
        needed = self.ids.get(one.needs)
        earlier = [other for other in live if one.lineage and other.lineage is one.lineage]
        match one.kind:
            case "episode" if earlier:
                self.ids[one] = db.supersede(self.ids[earlier[-1]], text)
            case "episode":
                self.ids[one] = db.observe(text, **labels)
            case "fact":
                self.ids[one] = db.observe(f"I own {text}", facts=[("I", "owns", text)], **labels)
            case "retraction":
                db.facts.retract(db.facts.changes(needed).stated[0].id, reason="wrong")
            case "correction":
                wrong = db.facts.changes(needed).stated[0].id
                self.ids[one] = db.get(db.facts.correct(wrong, reason="oh", object=text)).episode_id
            case "alias":
                db.concepts.add_alias("Bob", "Bobby")
            case "goal":
                self.ids[one] = db.set_goal(text, **labels)
            case "belief":
                evidence = [needed] if needed else []
                self.ids[one] = db.assert_belief(text, confidence=0.7, evidence=evidence, **labels)
            case "pin":
                db.pins.set("note", text, **labels)
            case "consolidation":
                db.consolidate()

    def answers(self, known_at):
        db, found = self.db, {}
        for cue in CUES:
            recall = db.recall(cue, known_at=known_at)
            found[cue] = (
                [(m.text, m.at, round(m.confidence, 5), m.superseded) for m in recall.matches],
                [str(fact) for fact in recall.facts],
                [(atom.text, atom.evidence_count) for atom in recall.semantic_atoms],
                [goal.description for goal in recall.active_goals],
            )
        for name in [*PEOPLE, "me"]:
            about = db.what_about(name, known_at=known_at)
            facts = [(str(f), f.valid_from, f.valid_to, f.known_from) for f in about.facts]
            found[name] = (about.concept, facts, [episode.text for episode in about.episodes])
        beliefs = db.what_do_i_believe(known_at=known_at)
        found["beliefs"] = sorted((one.claim, round(one.confidence, 6)) for one in beliefs)
        found["pins"] = [pin.text for pin in db.pins.all(known_at=known_at)]
        return found

    def contents(self):
        db = self.db
        counts = db.stats().counts
        return (
            [(e.text, e.speaker, bool(e.supersedes), bool(e.superseded_by)) for e in db.between()],
            [(str(f), f.known_to, f.retraction) for f in db.facts.history("me", "owns")],
            db.concepts.all(),
            [counts[name] for name in ("episodes", "passages", "sessions", "speakers", "concepts")],
        )


class Forgetful(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.store = Told(self.folder / "forgetful")
        self.db = self.store.db
        self.tellings, self.held, self.erased = [], {}, set()

    def teardown(self):
        self.db.close()
        shutil.rmtree(self.folder)

    def live(self, *kinds):
        gone = self.erased.union(*self.held.values())
        return [
            one
            for one in self.tellings
            if not {one, one.needs} & gone and (not kinds or one.kind in kinds)
        ]

    def tell(self, one):
        one.at = self.store.clock.advance(hours=5)
        self.store.tell(one, self.live())
        self.tellings.append(one)

    @initialize(said=st.lists(st.tuples(st.sampled_from(TEXTS), LABELS, SPEAKERS), min_size=6))
    def begin(self, said):
        for text, labels, speaker in said:
            self.observe(text, labels, speaker)
        self.supersede(0, TEXTS[1:5])
        self.state_and_take_back(said[1][1], "correction")

    @rule(text=st.sampled_from(TEXTS), labels=LABELS, speaker=SPEAKERS)
    def observe(self, text, labels, speaker):
        one = Telling("episode", text, labels | {"speaker": speaker})
        one.lineage = one
        self.tell(one)

    @rule(text=st.sampled_from(TEXTS[:12]))
    def hear_from_everyone(self, text):
        for source in ("mail", "chat", "wiki", "crm", "notes", None):
            self.observe(text, {"source": source, "session_id": None}, None)
        self.consolidate()

    @precondition(lambda self: self.live("episode"))
    @rule(pick=PICKS, texts=st.lists(st.sampled_from(TEXTS), min_size=1, max_size=2))
    def supersede(self, pick, texts):
        old = chosen(self.live("episode"), pick)
        for text in texts:
            self.tell(Telling("episode", text, old.labels, lineage=old.lineage))

    @rule(labels=LABELS, then=st.sampled_from(["retraction", "correction"]))
    def state_and_take_back(self, labels, then):
        wrong = Telling("fact", f"kayak {len(self.tellings)}", labels)
        self.tell(wrong)
        self.tell(Telling(then, f"canoe {len(self.tellings)}", needs=wrong))

    @precondition(lambda self: not any(one.kind == "alias" for one in self.tellings))
    @rule()
    def alias(self):
        self.tell(Telling("alias", "Bob Bobby"))

    @rule(
        kind=st.sampled_from(["goal", "pin", "belief"]),
        who=st.sampled_from(PEOPLE),
        labels=LABELS,
        pick=PICKS,
    )
    def note(self, kind, who, labels, pick):
        cited = chosen([None, *self.live("episode")], pick) if kind == "belief" else None
        self.tell(Telling(kind, f"{who} needs room {len(self.tellings)}", labels, needs=cited))

    @rule()
    def consolidate(self):
        self.tell(Telling("consolidation"))

    @rule(
        how=st.sampled_from(["concept", "ids", "source", "session_id"]),
        pick=PICKS,
        erase=st.sampled_from([False, False, True]),
    )
    def unlearn(self, how, pick, erase):
        target, covered = self.request(how, pick)
        if target is None:
            return
        covered |= {one for one in self.tellings if one.needs in covered}
        episodes = set(self.live("episode", "fact", "correction"))
        self.store.clock.advance(hours=1)
        request = {how: target, "reason": "test", "erase": erase, "repeats": False}
        rehearsal = self.db.unlearn(**request, dry_run=True)
        report = self.db.unlearn(**request)
        assert rehearsal.graph == report.graph
        if erase:
            self.erased |= covered
        else:
            assert set(report.episodes) == {self.store.ids[one] for one in covered & episodes}
            self.held[report.audit_id] = covered
        self.compare()

    def request(self, how, pick):
        known = [one for one in self.tellings if one not in self.erased]
        if how == "ids":
            some = [one for one in reversed(known) if one in self.store.ids][pick % 3 :: 3][:3]
            return [self.store.ids[one] for one in some] or None, set(some)
        if how == "concept":
            name = chosen(PEOPLE, pick)
            aliased = any(one.kind == "alias" for one in known)
            pattern = re.compile(rf"\b{name}{'(by)?' * aliased}\b", re.IGNORECASE)
            return name, {o for o in known if pattern.search(f"{o.text} {o.labels.get('speaker')}")}
        label = chosen(["mail", "chat"] if how == "source" else ["s1", "s2"], pick)
        return label, {one for one in known if one.labels.get(how) == label}

    @precondition(lambda self: self.held)
    @rule(pick=PICKS)
    def restore(self, pick):
        audit_id = chosen(list(self.held), pick)
        covered = self.held.pop(audit_id)
        try:
            self.db.restore(audit_id)
        except agidb.ConflictError:
            assert covered <= self.erased
        self.compare()

    @precondition(lambda self: self.held or self.erased)
    @rule(how=st.sampled_from(["wait", "compact", "reindex"]))
    def maintain(self, how):
        # Memories fade after 90 days, unless they were recalled, as only this store's were.
        if how == "wait" and self.store.clock.now - self.tellings[0].at < timedelta(days=40):
            self.store.clock.advance(days=31)
            self.db.retention.enforce()
            self.erased = self.erased.union(*self.held.values())
            self.held.clear()
        elif how == "compact":
            self.db.compact()
        else:
            self.db.reindex(signatures=True)
        self.compare()

    def compare(self):
        path, live = self.folder / "never told", self.live()
        shutil.rmtree(path, ignore_errors=True)
        never = Told(path)
        with never.db:
            for at, one in enumerate(live):
                never.tell(one, live[:at])
            never.clock.set(self.store.clock.now)
            assert self.store.contents() == never.contents()
            halfway = self.tellings[len(self.tellings) * 2 // 3].at + timedelta(minutes=1)
            for known_at in (None, halfway):
                assert self.store.answers(known_at) == never.answers(known_at)
        assert self.db.check().problems == ()


def chosen(items, pick):
    return items[pick % len(items)]


@pytest.mark.filterwarnings("error")
class TestForgetful(Forgetful.TestCase):
    settings = settings(max_examples=settings().max_examples // 2, stateful_step_count=16)
