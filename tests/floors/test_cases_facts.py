"""Faults with facts and time that users report against memory products."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

import agidb
from agidb.types.extraction import Claim, Extraction

DISTRACTORS = [
    "Had lunch with Marta at the harbour",
    "The boiler was serviced",
    "We use Docker",
    "I am allergic to penicillin",
]


@pytest.fixture(params=["lexical", "minilm"])
def db(request, open_db, clock):
    return open_db(encoder=request.param, clock=clock)


def tell(db, earlier, later):
    others = [{"text": text, "at": "2025-02-01"} for text in DISTRACTORS]
    story = [{"text": earlier, "at": "2025-01-10"}, {"text": later, "at": "2025-04-10"}]
    return db.observe_many(story + others)[:2]


def first(db, cue, **options):
    return db.recall(cue, **options).matches[0]


def objects(db, *pattern, **options):
    return [fact.object for fact in db.facts.find(*pattern, **options) if not fact.negated]


def test_a_move_has_a_before_and_an_after(db):
    lisbon, berlin = tell(db, "I live in Lisbon", "I moved to Berlin")
    now = first(db, "Where do I live?")
    assert (now.episode_id, now.confidence) == (berlin, 1.0)
    for cue in ("Where did I live in March?", "Where did I live before?"):
        assert first(db, cue).episode_id == lisbon
    then = first(db, "Where do I live?", as_of="2025-03-01")
    assert (then.episode_id, then.superseded) == (lisbon, False)


UPDATES = """
I work at Norvik Bank as an analyst | I quit the bank and joined Helio Labs | Where do I work?
My dentist is Dr Aho | My dentist is now Dr Bell | Who is my dentist?
My dentist is Dr Aho | I switched dentists, I now see Dr Bell | Who is my dentist?
I love coffee | I no longer drink coffee | Do I like coffee?
I enjoy running | I can't stand running | How do I feel about running?
We use Python 3.9 | We upgraded to Python 3.12 | Which Python version do we use?
Our CEO is Dana Fox | Lee Wong replaced Dana Fox as CEO | Who is our CEO?
I work on the payments team | I transferred to the search team | Which team am I on?
I am a nurse at St Mary's | I joined Helio Labs | Where do I work?
I prefer dark mode | I now prefer light mode | Which mode do I prefer?
I have two cats | I have three cats now | How many cats do I have?
I eat meat | I became a vegetarian | Do I eat meat?
My car is a Civic | I drive a Mazda now | What car do I have?
My laptop is a ThinkPad | I replaced my laptop with a MacBook | What laptop do I have?
My phone number is 555 0142 | I have a new phone number, 555 0199 | What is my phone number?
My gym is Forge | I joined a new gym, Iron Works | Which gym do I go to?
My email is sam@old.example | My email address is now sam@new.example | What is my email?
The spare key is under the mat | I moved the spare key to the shed | Where is the spare key?
My title is staff engineer | I was promoted to principal engineer | What's my title?
I'm vegetarian | I started eating meat again | Am I vegetarian?
Jo and I are engaged | Jo and I got married | Am I engaged?
Our main supplier is Acme | Umbra overtook Acme as our main supplier | Who is our main supplier?
Priya leads billing | Marco took over billing from Priya | Who leads billing?
"""
REVISIONS = """
I park on level 2 | I now park on level 5 | Where do I park?
We use Frobnix for billing | We switched to Quuxly for billing | What do we use for billing?
I weigh 82 kg | I weigh 76 kg now | How much do I weigh?
Priya leads the billing team | Marco took over the billing team | Who leads the billing team?
"""
ADDITIONS = """
We use Postgres | We now use Redis
We use MySQL | We use Postgres
We use MySQL | We now use Postgres too
We use MySQL | We now use Postgres for analytics
We use MySQL | Should we switch to Postgres?
We use Postgres | We switched to Postgres
My phone is 555 0142 | I switched to a Pixel
We use Python | We upgraded to Node 22
I have two cats | I have two cats
I have two cats | I have three dogs now
I prefer dark mode | I now prefer aisle seats
"""


def rows(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("earlier", "later", "cue"), rows(UPDATES))
def test_the_current_statement_leads_and_the_old_one_is_history(db, earlier, later, cue):
    old, new = tell(db, earlier, later)
    matches = db.recall(cue).matches
    assert matches[0].episode_id == new
    assert [match.episode_id for match in matches if match.superseded] == [old]
    assert old in [fact.episode_id for fact in db.facts.changes(new).superseded]


@pytest.mark.parametrize(("earlier", "later", "cue"), rows(REVISIONS))
def test_wording_alone_brings_an_update_with_its_statement(db, earlier, later, cue):
    old, new = tell(db, earlier, later)
    found = {match.id: match.updated_by for match in db.recall(cue, k=2).matches}
    assert (found.keys(), new in found[old]) == ({old, new}, True)


@pytest.mark.parametrize(("earlier", "later"), rows(ADDITIONS))
def test_an_addition_ends_nothing(open_db, earlier, later):
    db = open_db()
    old, _ = tell(db, earlier, later)
    assert [fact.valid_to for fact in db.facts.changes(old).stated] == [None]
    assert not any(match.superseded for match in db.recall(earlier).matches)


def test_wording_does_not_displace_an_exact_answer(db):
    old, _ = tell(db, "I live in Lisbon", "I now live with my cat")
    assert first(db, "Where do I live?").episode_id == old


def test_many_valued_facts_stand_together(db):
    db.observe_many(["Ana speaks Greek", "Ana owns a kayak", "Ana speaks Dutch"])
    assert {fact.object for fact in db.what_about("Ana").facts} == {"Greek", "kayak", "Dutch"}


def test_an_old_address_that_arrives_late_is_history(db):
    db.observe("My address is 4 Quay Road", at="2025-01-01")
    db.observe("My address is 12 Elm Street", at="2021-01-01")
    assert "Quay" in first(db, "What is my address?").text
    assert "Elm" in first(db, "What is my address?", as_of="2022-01-01").text


def test_yesterday_is_the_day_before_it_was_said(db):
    db.observe("The boiler was serviced yesterday", at="2023-06-09")
    leap = db.observe("The boiler was serviced yesterday, by Ivo", at="2024-03-01")
    db.observe("The boiler was noisy", at="2024-04-20")
    assert first(db, "What happened on 29 February 2024?").episode_id == leap


def test_a_day_is_read_in_the_stores_zone(open_db):
    db = open_db(timezone="Asia/Tokyo")
    moment = datetime(2024, 5, 2, 0, 30, tzinfo=timezone(timedelta(hours=9)))
    note = db.observe("Finished the slides", at=moment)
    db.observe("Started the slides", at="2024-04-20")
    assert [episode.id for episode in db.between("2024-05-02", "2024-05-03")] == [note]
    found = first(db, "slides on 2 May 2024")
    assert (found.episode_id, found.at) == (note, moment)


def test_last_tuesday_is_that_days_lunch(db):
    for date, name in ((20, "Ivo"), (26, "Marta"), (27, "Noor"), (28, "Piet"), (29, "Rosa")):
        db.observe(f"I had lunch with {name}", at=f"2025-05-{date}T13:00")
    assert "Noor" in first(db, "Who did I have lunch with last Tuesday?").text


def test_a_one_day_fact_holds_all_day(db):
    fact = {"subject": "Ana", "predicate": "located_in", "object": "Graz"}
    day = {"valid_from": "2024-07-08", "valid_to": "2024-07-09"}
    db.observe("Ana is in Graz for the day", facts=[fact | day])
    assert objects(db, "Ana", as_of="2024-07-08T16:00") == ["Graz"]
    assert objects(db, "Ana", as_of="2024-07-09") == []
    with pytest.raises(agidb.Error, match="valid_"):
        db.observe("backwards", facts=[fact | day | {"valid_to": "2024-07-01"}])


@pytest.mark.parametrize("cue", ["What am I allergic to?", "What are my allergies?"])
def test_a_denial_is_not_the_answer(db, cue):
    db.observe_many(["I am allergic to shellfish", "I am not allergic to peanuts"])
    assert "shellfish" in first(db, cue).text


def test_a_debt_is_not_its_reverse(db):
    db.observe_many(["Bob owes Carla 40 euros", "Carla owes Bob 15 euros"])
    for cue in ("How much does Bob owe Carla?", "What does Bob owe Carla?", "Who owes Carla?"):
        assert "40" in first(db, cue).text
    assert "15" in first(db, "How much does Carla owe Bob?").text


def test_musing_changes_no_fact(db):
    home = db.observe("I live in Lisbon", at="2025-01-01")
    db.observe_many(
        ["Should I move to Oslo?", "If I worked at Acme I'd be rich", "I might move to Oslo"]
    )
    assert objects(db) == ["Lisbon"]
    assert first(db, "Where do I live?").episode_id == home


def test_a_guest_speaks_of_themselves(db):
    db.observe("I am diabetic", speaker="Noor")
    assert (objects(db, "Noor"), objects(db, "I")) == (["diabetic"], [])
    assert first(db, "Am I diabetic?").confidence < 1


def test_one_airline_and_two_pumps(db):
    db.observe_many(
        ["I work at KLM", "Ana works at klm", "KLM owns Martinair", "Tom joined K.L.M."]
    )
    db.observe_many(["P-201 is in the basement", "P-207 is in the yard"])
    names = [concept.name for concept in db.concepts.all()]
    assert [name for name in names if name[0] in "KkP"] == ["KLM", "P-201", "P-207"]
    assert objects(db, "P-201") == ["basement"]


def test_an_echo_convinces_nobody(db):
    db.observe_many(["I live in Lisbon", *DISTRACTORS])
    (before,) = db.facts.find("I", "lives_in")
    db.observe_many([first(db, "Where do I live?").text] * 50)
    (after,) = db.facts.find("I", "lives_in")
    assert (after.id, after.confidence) == (before.id, before.confidence)
    assert [match.text for match in db.recall("Lisbon").matches].count("I live in Lisbon") == 1


class Flaky:
    name = "flaky"
    is_down = True

    def extract(self, utterance):
        if self.is_down:
            raise RuntimeError("out of order")
        return Extraction((Claim(utterance.speaker, "lives in", "Lisbon"),))


def test_a_failed_extraction_keeps_the_text_and_can_be_retried(open_db):
    extractor = Flaky()
    db = open_db(extractor=extractor)
    with pytest.warns(agidb.errors.ExtractionWarning):
        id = db.observe("I live in Lisbon", at="2024-01-01")
    assert first(db, "Lisbon").episode_id == id
    assert "out of order" in db.facts.changes(id).extraction_error
    assert not db.check().ok
    extractor.is_down = False
    db.reindex()
    (fact,) = db.facts.find("I", "lives_in")
    assert (fact.provenance.extractor, fact.valid_from) == (
        "flaky",
        datetime(2024, 1, 1, tzinfo=UTC),
    )
    assert db.check().ok


def test_superseding_the_text_keeps_the_metadata(db):
    old = db.observe("Bins go out on Monday", at="2025-01-01", metadata={"room": "kitchen"})
    new = db.supersede(old, "Bins go out on Thursday")
    found = first(db, "When do the bins go out?", where={"room": "kitchen"})
    assert (found.episode_id, found.metadata) == (new, {"room": "kitchen"})


def test_a_denial_is_not_listed_beside_the_value_that_replaced_it(db):
    db.observe("I work at Norvik Bank", at="2025-01-01")
    db.observe("I quit the bank and joined Helio Labs", at="2025-03-01")
    assert list(map(str, db.what_about("user").facts)) == ["user works_at Helio Labs"]
