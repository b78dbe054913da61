"""An engine keeps long posting lists between recalls, and answers as one that has just opened."""

import pytest

CUE = "Where is the harbour lantern?"


def answer(db):
    found = db.recall(CUE, k=20, trace=True)
    trace = found.attention_trace
    return trace.terms, trace.gathered, [(m.episode_id, m.confidence) for m in found.matches]


def notes(first, count):
    return [f"The harbour has berth {number}" for number in range(first, first + count)]


@pytest.mark.parametrize("others", [[], ["team"]], ids=["one namespace", "two"])
def test_kept_lists_follow_the_writes_of_another_engine(open_db, others):
    writer, team = open_db(), open_db(namespace="team")
    old = writer.observe_many(notes(0, 140))
    team.observe_many(notes(200, 5))
    reader = open_db(readonly=True, read_namespaces=others)

    def agrees():
        with open_db(readonly=True, read_namespaces=others) as fresh:
            return answer(reader) == answer(fresh)

    assert agrees()
    lantern = writer.observe("The harbour lantern hangs by the steps")
    assert agrees()
    assert reader.recall(CUE).matches[0].episode_id == lantern
    team.observe("The team's harbour lantern is green")
    writer.observe_many(notes(300, 140))  # more than a term's row holds
    assert agrees()
    report = writer.unlearn(ids=[lantern, *old[:50]], reason="a test")
    assert agrees()
    writer.observe("A harbour lantern was ordered")
    assert agrees()
    writer.restore(report.audit_id)
    assert agrees()
    writer.unlearn(ids=old[:50], reason="a test", erase=True)
    writer.observe_many(notes(500, 50))  # as many again
    assert agrees()
    writer.compact()
    assert agrees()


@pytest.mark.parametrize("others", [3, 80])
def test_a_named_speaker_is_found_among_few_or_many(db, others):
    db.observe_many(
        {"text": "I keep a boat", "speaker": f"Crew {number}"} for number in range(others)
    )
    db.recall("Where is Zora's boat?")
    db.observe("I keep a boat as well, you know", speaker="Zora", at="2020-01-01")
    assert db.recall("Where is Zora's boat?").matches[0].speaker == "Zora"
