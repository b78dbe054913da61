"""What readers keep from one call to the next never outlives a change, and spares them work."""

import pytest

from agidb._store.store import Snapshot

CUES = ("Where does Bob live?", "What does Bob like?", "Who leads billing?", "my sister's home")


def answers(db):
    found = []
    for recall in map(db.recall, CUES):
        matches = [(m.id, m.superseded, m.updated_by, m.confidence) for m in recall.matches]
        found.append((matches, recall.facts, recall.semantic_atoms))
    return found, db.what_about("Bob").facts, db.facts.find("my sister"), db.facts.predicates()


def changes(db):
    """Yield after each change. Every one of them alters `answers`."""
    yield db.observe("Robert lives in Oslo", at="2020-01-01")
    yield db.concepts.add_alias("Robert", "Bob")
    likes = db.observe("Robert likes jazz", at="2020-02-01")
    yield likes
    denial = db.observe("Bob does not like jazz", at="2021-01-01", source="gossip")
    yield denial
    yield db.concepts.split("Bob")
    yield db.concepts.merge("Bob", "Robert")
    report = db.unlearn(source="gossip", reason="untrue")
    yield report
    yield db.restore(report.audit_id)
    yield db.dismiss_update(likes, denial)
    yield db.observe("Ines lives in Madrid", at="2021-02-01")
    yield db.observe("My sister is called Ines", at="2021-03-01")
    yield db.facts.retract(db.facts.find("Bob", "lives_in")[0].id, reason="a mistake")
    yield db.facts.register_predicate("heads", single_valued=True)
    for _ in range(2):
        db.observe_many(["Priya leads billing"] * 3)
        answers(db)
        yield db.consolidate()


@pytest.mark.parametrize("is_another_engine", [False, True])
def test_every_change_shows_at_once_though_the_clock_stands_still(
    open_db, clock, is_another_engine
):
    writer = open_db(clock=clock)
    reader = open_db(clock=clock, readonly=True) if is_another_engine else writer
    before = answers(reader)
    for _ in changes(writer):
        with open_db(clock=clock, readonly=True) as fresh:
            expected = answers(fresh)
        assert answers(reader) == expected != before
        before = expected


def test_names_are_kept_apart_by_namespace_and_by_when_they_were_known(open_db, clock):
    db = open_db(clock=clock)
    db.observe("Robert lives in Oslo")
    earlier = clock.now
    clock.advance(days=1)
    db.concepts.add_alias("Robert", "Bob")
    other = open_db(clock=clock, namespace="other")
    other.observe("Robert lives in Lima")
    for _ in range(2):
        assert [fact.object for fact in db.facts.find("Bob")] == ["Oslo"]
        assert db.facts.find("Bob", known_at=earlier) == other.facts.find("Bob") == []


@pytest.fixture
def reads(monkeypatch):
    """Gains the number of rows of each query."""
    counts = []

    def counted(read):
        def method(*arguments):
            found = read(*arguments)
            counts.append(len(found) if isinstance(found, list) else 1)
            return found

        return method

    for name in ("rows", "column", "value"):
        monkeypatch.setattr(Snapshot, name, counted(getattr(Snapshot, name)))
    return counts


@pytest.mark.parametrize("cue", ["Where does Robert live?", "Where does Ines live?"])
def test_aliases_add_no_queries_and_are_read_once(open_db, reads, cue):
    def cost(count):
        db = open_db(f"{count}.agidb")
        db.observe_many(["Robert lives in Oslo", "Robert's sister is Ines", "Ines lives in Lima"])
        for number in range(count):
            db.concepts.add_alias("Robert", f"Bob{number}")
        reads.clear()
        assert db.recall(cue).facts
        queries = len(reads)
        reads.clear()
        assert db.recall(cue).facts
        return queries, sum(reads)

    assert cost(10) == cost(40)
