"""`db.facts` and `what_about`."""

from datetime import UTC, datetime, timedelta

import pytest

from agidb._store.tables import claims
from agidb.cli.commands.facts import show_timeline
from agidb.errors import ConflictError, InputError, NotFoundError
from agidb.extractors import Claim


@pytest.fixture
def db(open_db, clock):
    return open_db(clock=clock)


def said(facts):
    return [str(fact) for fact in facts]


def years(facts):
    return [(f.object, f.valid_from.year, f.valid_to and f.valid_to.year) for f in facts]


def test_history_follows_valid_time(db):
    db.observe("I moved to Berlin", at="2023-01-01")
    db.observe("I moved to Lisbon", at="2024-01-01")
    db.observe("I live in Lisbon", at="2020-01-01")
    history = db.facts.history("I", "resides in")
    assert years(history) == [
        ("Lisbon", 2020, 2023),
        ("Berlin", 2023, 2024),
        ("Lisbon", 2024, None),
    ]
    assert db.facts.history(history[1].id) == history
    assert db.get(history[1].id) == history[1]


def test_a_bounded_fact_replaces_only_its_portion(db):
    db.observe("I live in Lisbon", at="2010-01-01")
    db.observe("I lived in Rome from 2015 to 2017")
    assert [fact.object for fact in db.facts.history("I")] == ["Lisbon", "Rome", "Lisbon"]


def test_a_vague_start_overrules_all_that_was_said_within_it(db):
    for city, at in (("Lisbon", "2020-01-01"), ("Rome", "2023-03-01"), ("Graz", "2023-05-01")):
        db.observe(f"I live in {city}", at=at)
    db.observe("I moved to Oslo in 2023")
    assert said(db.facts.find(as_of="2023-02-01")) == ["user lives_in Oslo"]


def test_known_at_shows_what_was_known(db, clock):
    db.observe("I live in Lisbon", at="2024-01-01")
    before = clock.now
    clock.advance(days=1)
    db.observe("I moved to Berlin", at="2024-06-01")
    assert years(db.facts.find(known_at=before)) == [("Lisbon", 2024, None)]
    match = db.recall("Where do I live?", known_at=before).matches[0]
    assert (match.text, match.superseded) == ("I live in Lisbon", False)


def test_changes_tell_what_a_write_ended_and_what_opposes_it(db):
    db.observe("I live in Lisbon", at="2020-01-01")
    moved = db.facts.changes(db.observe("I moved to Berlin", at="2022-01-01"))
    assert said(moved.stated) == ["user lives_in Berlin"]
    assert (said(moved.superseded), moved.conflicts) == (["user lives_in Lisbon"], ())
    clash = db.facts.changes(db.observe("I live in Graz", at="2022-01-01"))
    assert said(clash.conflicts) == ["user lives_in Berlin"]


def test_changes_include_the_facts_of_a_superseded_episode(db):
    old = db.observe("Ana owns a kayak", at="2020-01-01")
    assert said(db.facts.changes(db.supersede(old, "No boats")).superseded) == ["Ana owns kayak"]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I live in Lisbon", "I moved to Berlin"),
        ("We use Python 3.9", "We upgraded to Python 3.12"),
    ],
)
def test_retracting_a_change_restores_what_it_ended(db, clock, earlier, later):
    old = db.observe(earlier, at="2020-01-01")
    new = db.observe(later, at="2022-01-01")
    (wrong,), before = db.facts.find(), clock.now
    clock.advance(days=1)
    db.facts.retract(wrong.id, reason="misheard")
    assert [fact.episode_id for fact in db.facts.find()] == [old]
    assert [fact.episode_id for fact in db.facts.find(known_at=before)] == [new]
    assert [fact.retraction for fact in db.facts.history("I")] == [None, "misheard"]
    with pytest.raises(ConflictError):
        db.facts.retract(wrong.id, reason="again")
    db.reindex(all_facts=True)
    assert [fact.episode_id for fact in db.facts.find()] == [old]


def test_a_correction_keeps_the_period(db):
    db.observe("I live in Lisbon", at="2020-01-01")
    (wrong,) = db.facts.find()
    right = db.facts.correct(wrong.id, object="Lisburn", reason="typo")
    assert years([db.get(right)]) == [("Lisburn", 2020, None)]
    assert "Lisburn" in db.recall("Where do I live?").matches[0].text
    assert (
        db.get(db.facts.correct(right, valid_from="2019-01-01", reason="x")).valid_from.year == 2019
    )
    with pytest.raises(InputError, match="nothing to correct"):
        db.facts.correct(right, reason="none")


def test_extracting_again_keeps_ids(db):
    db.observe("We use Python 3.9", at="2020-01-01")
    db.observe("We upgraded to Python 3.12", at="2021-01-01")
    before = db.facts.history("I")
    db.reindex(all_facts=True)
    assert db.facts.history("I") == before


def test_a_registered_predicate_applies_to_stored_facts(db):
    db.observe("first", at="2020-01-01", facts=[("Ana", "supports", "Porto")])
    db.observe("second", at="2021-01-01", facts=[("Ana", "cheers for", "Braga")])
    assert len(db.facts.find("Ana")) == 2
    db.facts.register_predicate("supports", single_valued=True, wordings=["cheers for", "backs"])
    assert years(db.facts.find("Ana", "supports")) == [("Braga", 2021, None)]
    db.observe("Ana backs Benfica")
    assert db.recall("Who does Ana support?").matches[0].text == "Ana backs Benfica"
    with pytest.raises(InputError, match="list"):
        db.facts.register_predicate("x", wordings="one string")


def test_namespaces_keep_their_facts(open_db):
    team, mine = open_db(namespace="team"), open_db(namespace="mine")
    team.observe("Ana lives in Porto", at="2020-01-01")
    mine.observe("Ana moved to Graz", at="2021-01-01")
    (theirs,) = team.facts.find()
    with pytest.raises(NotFoundError):
        mine.get(theirs.id)
    both = open_db(namespace="mine", read_namespaces=["team"])
    assert years(both.facts.history("Ana")) == [("Porto", 2020, 2021), ("Graz", 2021, None)]
    with pytest.raises(NotFoundError):
        both.facts.retract(theirs.id, reason="not mine to retract")


def test_what_about_walks_paths(db):
    db.observe_many(["Ana works at Helio Labs", "Helio Labs is based in Graz", "Tom lives in Graz"])
    assert [len(db.what_about("Ana", hops=hops).facts) for hops in (1, 2, 3)] == [1, 2, 3]
    path = db.what_about("Ana", hops=3).paths[-1]
    assert [fact.subject for fact in path] == ["Ana", "Helio Labs", "Tom"]


def test_what_about_lists_mentions_and_beliefs(db):
    texts = ["Lunch with Mark", "I was marking essays", "I think Mark is moving abroad"]
    db.observe_many(texts)
    about = db.what_about("mark")
    assert [episode.text for episode in about.episodes] == texts[::2]
    assert [belief.claim for belief in about.beliefs] == ["Mark is moving abroad"]
    assert db.what_about("mark", limit=1).more_episodes
    assert db.what_about("Nobody Known").episodes == ()


def test_an_example_from_a_long_list_is_not_exact(db):
    db.observe_many({"text": f"I like Band{n}"} for n in range(80))
    db.observe("I have a headache")
    for cue in ("What do I like?", "What do I have?"):
        assert db.recall(cue).matches[0].confidence < 1
    (fact,) = db.recall("Do I like Band0?").facts
    assert fact.object == "Band0"


HISTORIES = {
    "restated": lambda n: ("lives_in", "Lisbon" if n < 290 else "Berlin", False),
    "changed": lambda n: ("lives_in", f"Town{n}", False),
    "listed": lambda n: ("likes", f"Band{n}", False),
    "wavering": lambda n: ("likes", "jazz", n % 2 == 1),
}


@pytest.mark.parametrize("shape", HISTORIES)
def test_a_long_history_is_read_a_few_times_over(db, monkeypatch, shape):
    fields, start = ("predicate", "object", "negated"), datetime(2020, 1, 1, tzinfo=UTC)
    db.observe_many(
        {
            "text": "note",
            "at": start + timedelta(days=n),
            "facts": [{"subject": "Ana", **dict(zip(fields, HISTORIES[shape](n), strict=True))}],
        }
        for n in range(300)
    )
    read, make = [], claims.ClaimRow._make
    monkeypatch.setattr(claims.ClaimRow, "_make", lambda row: read.append(row) or make(row))
    assert db.facts.history("Ana")
    assert 300 <= len(read) <= 4 * 300


RESTATED = """9am|every day at 9am; 5 May|May 5th; 30 seconds|30s; 1,200|1200 a month; 9:00 am|9am;
    Friday|Friday at 3pm; Dr Aho|Dr Maria Aho; Helio|Helio Labs; Volvo|blue Volvo; $20|20 dollars"""
CHANGED = """York|New York; analyst|senior analyst; Friday|next Friday; iPhone 12|iPhone 12 Pro;
    9am|9pm; 3/4|4/3; 1 hour|1 hour 30 minutes; March 3|March 17 at 3pm; Monday|Monday and Friday;
    12|12A; -5|5; 5|5 million; Ann Lee|Lee Ann; Plan A|Plan B; 30 minutes|30 seconds"""


@pytest.mark.parametrize(("pairs", "holding"), [(RESTATED, 2), (CHANGED, 1)], ids=["same", "other"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_value_in_other_words_ends_nothing(db, pairs, holding, step):
    for number, pair in enumerate(pairs.split(";")):
        for year, value in enumerate(pair.strip().split("|")[::step], start=2020):
            db.observe(value, at=f"{year}-01-01", facts=[(f"P-{number}", "price", value)])
        assert len(db.facts.find(f"P-{number}")) == holding, pair


@pytest.mark.parametrize(
    ("earlier", "later", "ends"),
    [
        ("I work at Norvik Bank as an analyst", "I quit the bank", True),
        ("I work at Norvik Bank as an analyst", "I joined Helio Labs", True),
        ("I work at Norvik Bank as an analyst", "I work at Norvik Bank", False),
        ("I work at Norvik Bank as an analyst", "I left Helio Labs", False),
        ("I am an analyst", "I retired", True),
        ("I am an analyst", "I joined Helio Labs", False),
    ],
)
def test_a_title_ends_with_its_job(db, earlier, later, ends):
    db.observe(earlier, at="2020-01-01")
    news = db.observe(later, at="2021-01-01")
    assert years(db.facts.history("I", "works_as")) == [("analyst", 2020, 2021 if ends else None)]
    assert ("user works_as analyst" in said(db.facts.changes(news).superseded)) == ends


@pytest.mark.parametrize("verb", ["moved", "transferred", "switched"])
def test_a_department_is_a_team_and_no_place(db, verb):
    db.observe("I live in Leeds. I am on the payments team.", at="2020-01-01")
    news = db.observe(f"I {verb} to Marketing", at="2021-01-01")
    assert said(db.facts.changes(news).stated) == ["user member_of Marketing"]
    assert said(db.facts.changes(news).superseded) == ["user member_of payments team"]


def test_the_timeline_leaves_out_a_denial_once_it_is_moot(db, capsys):
    def drawn():
        show_timeline(db.facts.history("I"))
        return capsys.readouterr().out

    db.observe("I work at Norvik Bank", at="2020-01-01")
    db.observe("I quit the bank", at="2021-01-01")
    assert "not works_at bank" in drawn()
    db.observe("I joined Helio Labs", at="2022-01-01")
    assert "not works_at" not in drawn()


def test_denials_are_found_only_when_asked_for(db):
    db.observe_many(["I'm allergic to penicillin", "I'm not allergic to penicillin"])
    assert db.facts.find("I", "allergic_to") == []
    (denial,) = db.facts.find("I", "allergic_to", include_negated=True)
    assert denial.negated


def test_the_current_value_is_found_whole_after_many_changes(db):
    cities = ["Leeds", "Oslo", "Lima", "Kyoto", "Perth", "Quito", "Oslo", "Oslo"]
    ids = [
        db.observe(city, facts=[("Bob", "lives_in", city)], at=f"20{10 + year}-01-01")
        for year, city in enumerate(cities)
    ]
    (fact,) = db.facts.find("Bob", "lives_in")
    assert (fact.object, fact.episode_id, fact.repeated_in) == ("Oslo", ids[6], (ids[7],))
    for year, city in enumerate(cities):
        found = db.facts.find("Bob", "lives_in", as_of=f"20{10 + year}-06-01")
        assert [one.object for one in found] == [city]


def test_a_denial_ends_one_of_a_long_list(db):
    db.observe_many({"text": "x", "facts": [("Bob", "visited", f"Town{n}")]} for n in range(150))
    assert len(db.what_about("Bob").facts) == 150
    db.observe("y", facts=[Claim("Bob", "visited", "Town140", negated=True)])
    assert len(db.facts.find("Bob", "visited")) == 149
