"""A person's name in its other forms, and the people who share a part of it."""

import json
import re
import shlex

import pytest
from click.testing import CliRunner

from agidb.cli import main
from agidb.mcp.tools.unlearn import _forget

NAME = "Ines Varga"


def left(db):
    return [episode.id for episode in db.between()]


def chat(db, *texts, session_id="s"):
    return db.observe_many({"text": text, "session_id": session_id} for text in texts)


def told(db, item):
    return db.observe(item) if isinstance(item, str) else db.observe("A note", **item)


@pytest.mark.parametrize("extractor", ["builtin", None])
def test_the_forms_of_a_name_go(open_db, extractor):
    db = open_db(extractor=extractor)
    db.observe("Ines Nowak works at Acme")
    others = left(db)
    for item in (
        "Ines Varga works at Norvik",
        "Patient: Varga, Ines",
        "VARGA, INES M.",
        "Dear Várga, Inés",
        "Letter to Ines M. Varga",
        "Signed by I. Varga",
        "See Varga, I. (2020)",
        "mail varga.ines@example.org",
        "mail ivarga@example.org",
        {"speaker": "Varga, Ines"},
        {"metadata": {"first": "Ines", "last": "Varga"}},
        {"metadata": {"people": [{"family": "VARGA", "given": "ines"}]}},
    ):
        told(db, item)
    db.set_goal("Refund Varga, Ines")
    report = db.unlearn(concept=NAME, erase=True)
    assert ([db.get(id).text for id in left(db)], db.goals()) == (["Ines Nowak works at Acme"], [])
    assert report.partial_matches == tuple(others)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("Jan van der Berg", "van der Berg, Jan"),
        ("Jan van der Berg", "J. van der Berg"),
        ("Ana Maria Lopes", "Ana Lopes"),
        ("Eva Nowak-Lind", "Nowak-Lind, Eva"),
        ("Sean O'Neil", "O’Neil, Sean"),
        ("Varga, Ines", "Ines Varga"),
        ("Dr Ines Varga", "Ines Varga"),
        ("ines varga", "Varga, Ines"),
        ("Иван Петров", "Петров, Иван"),
    ],
)
def test_names_of_other_shapes(open_db, name, form):
    db = open_db(extractor=None)
    db.observe(f"seen: {form}")
    assert db.unlearn(concept=name).episodes


@pytest.mark.parametrize(
    "namesake",
    [
        "mail ines.lind@example.org about the lease",
        "mail lind_ines@example.org",
        "cc INES BERG",
        "cc Ines van der Berg",
        "cc Ines B.",
        "cc Berg, Ines",
        "cc Piotr Varga, Ines Berg",
        {"speaker": "ines berg"},
        {"metadata": {"customer": "Ines Berg"}},
        {"metadata": {"first": "Ines", "last_name": "Berg"}},
    ],
)
def test_a_namesake_stays_and_makes_the_first_name_ambiguous(db, namesake):
    _, lone = chat(db, "Ines Varga works at Norvik", "Thanks, Ines was on time")
    assert lone in db.unlearn(concept=NAME, dry_run=True).episodes
    other = told(db, namesake)
    report = db.unlearn(concept=NAME, erase=True)
    assert left(db) == list(report.partial_matches) == [lone, other]
    assert report.names == (NAME,)


@pytest.mark.parametrize(
    "item",
    [
        "In Paris, Ines fell ill",
        "Unfortunately, Ines is ill",
        "Tom, Ines and I had lunch",
        "Tom/Ines are on call",
        "At Acme Ines earned more",
        "我和Ines吃饭",
        '{"note": "Ines is ill", "note": 1}',
        {"source": "People/Ines.md"},
        {"metadata": {"todo": "call Ines"}},
        {"metadata": {"status": "Ines called"}},
        {"metadata": {"owner": "Ines", "last_seen": "monday"}},
    ],
)
def test_a_word_beside_the_first_name_makes_no_namesake(db, item):
    chat(db, "Ines Varga works at Norvik", "Ines was late")
    untied = told(db, item)
    assert list(db.unlearn(concept=NAME).partial_matches) == left(db) == [untied]


@pytest.mark.parametrize(
    ("name", "alias", "text"),
    [
        ("Dr Smith", "Smith", "Smith is late"),
        ("rust language", "rust", "we use rust"),
        ("Acme Corp", "Acme", "acme-prod is down"),
        ("Ines O2", "Ines", "Ines is late"),
        ("Li Li", "Li", "Li is late"),
        ("李 明", "李", "李来了"),
    ],
)
def test_a_given_alias_holds_whatever_the_shape_of_the_name(open_db, name, alias, text):
    db = open_db(extractor=None)
    db.observe("A note", facts=[(name, "is in", "Leeds")])
    db.observe(text)
    db.concepts.add_alias(name, alias)
    db.unlearn(concept=name)
    assert left(db) == []


def test_a_namesake_in_a_goal_or_a_pin_stays(db):
    db.observe("Ines Varga works at Norvik")
    ids = {db.set_goal("Refund Ines Berg"), db.pins.set("dpo", "Our DPO is Ines Meyer")}
    assert set(db.unlearn(concept=NAME, erase=True).partial_matches) == ids


def test_a_given_alias_holds_but_not_inside_another_name(db):
    db.observe_many(["Ines Varga works at Norvik", "Ines was late"])
    other = db.observe("Paid", metadata={"customer": "Ines Berg"})
    db.concepts.add_alias(NAME, "Ines")
    db.unlearn(concept=NAME)
    assert left(db) == [other]


def test_what_is_in_doubt_is_listed(open_db):
    db = open_db()
    doubtful = db.observe_many(["Mrs Varga called", "I. Varga signed", "cc Igor Varga"])
    db.observe_many(["Ines Varga works at Norvik", "Vargas is another matter"])
    rehearsal = open_db(readonly=True).unlearn(concept=NAME, dry_run=True)
    assert rehearsal.partial_matches == db.unlearn(concept=NAME).partial_matches == tuple(doubtful)


def test_a_phrase_is_no_full_name(open_db):
    db = open_db(extractor=None)
    db.observe_many(["wine, red or white", "a red car"])
    report = db.unlearn(concept="red wine")
    assert report.episodes == report.partial_matches == ()


def test_a_first_name_in_an_identifier_is_only_listed(db):
    chat(db, "Ines Varga works at Norvik", "Ines was late")
    ids = chat(db, "ask ines_lind", "open ines_notes.txt")
    assert list(db.unlearn(concept=NAME).partial_matches) == left(db) == ids


@pytest.mark.parametrize("extractor", ["builtin", None])
@pytest.mark.parametrize("session_id", [None, "s"])
@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("April Jones", ["The tax return is due in April", "April was rainy"]),
        ("April Jones", ["The Norvik audit is due in April"]),
        ("June Park", ["June 3 suits me"]),
        ("Jordan Lee", ["We flew to Jordan", "Jordan was hot"]),
        ("Savannah Cole", ["We drove to Savannah", "Savannah was hot"]),
        ("Hope Adams", ["Hope you are well"]),
        ("Bill Okafor", ["I paid the bill", "bill called"]),
        ("Sarah Chen", ["My daughter Sarah is allergic to peanuts", "Sarah has a cold"]),
        ("Sarah Chen", ["Sarah has a cold", "Sarah, our neighbour, has one too"]),
        ("Sarah Chen", ["Sarah is my niece"]),
        ("Sarah Chen", ["Baby Sarah slept through the night"]),
        ("Sarah Chen", ["My sister Sarah at Norvik says hi"]),
        ("Sarah Chen", ["I gave Sarah Advil", "Sarah slept"]),
    ],
)
def test_a_first_name_that_may_be_another_stays(open_db, extractor, session_id, name, texts):
    db = open_db(extractor=extractor)
    _, *others = chat(db, f"{name} works at Norvik", *texts, session_id=session_id)
    assert list(db.unlearn(concept=name, erase=True).partial_matches) == left(db) == others


def test_a_relative_is_not_taken_for_the_person_with_her_first_name(db):
    ids = db.observe_many(["Ines Varga works at Norvik", "My daughter Ines is six"])
    ids.append(db.observe("My daughter likes horses"))
    assert db.unlearn(concept=NAME, dry_run=True).episodes == (ids[0],)
    other = db.observe("Mail from I. Varga")
    assert other not in db.unlearn(concept="my daughter", dry_run=True).episodes


def test_an_acronym_takes_its_long_name_on_no_guess(db):
    long, short = db.observe_many(["Bob works at Central Atlantic Trust", "The CAT scan is clear"])
    for name, gone, listed in (("CAT", short, long), ("Central Atlantic Trust", long, short)):
        report = db.unlearn(concept=name, dry_run=True)
        assert (report.episodes, report.partial_matches) == ((gone,), (listed,))


@pytest.mark.parametrize(
    "text",
    [
        "Ines from Norvik rang",
        "An email from Ines at Norvik",
        "Our accountant Ines sent the forms",
        "Ines, my accountant, is away",
    ],
)
@pytest.mark.parametrize("unlearned_first", [False, True])
def test_an_employer_or_a_role_ties_a_first_name(db, text, unlearned_first):
    db.observe_many(["Ines Varga works at Norvik Bank", "Ines Varga is my accountant", text])
    child = db.observe("My daughter Ines is six")
    if unlearned_first:
        db.unlearn(concept=NAME)
    assert len(db.unlearn(concept=NAME, erase=True).episodes) == 3
    assert left(db) == [child]


def test_a_conversation_ties_a_first_name_while_it_is_about_the_person(db):
    chat(db, "Ines Varga works at Norvik", "Ines will lead the audit", "Lunch with Ines was fun")
    _, later = chat(db, "My daughter is ill", "Ines has a fever")
    (elsewhere,) = chat(db, "Ines was late", session_id="another")
    report = db.unlearn(concept=NAME)
    assert (len(report.episodes), report.partial_matches) == (3, (later, elsewhere))


def test_a_turn_that_goes_on_with_a_pronoun_is_listed(db):
    said = ["Ines Varga rang", "Oh?", "She is pregnant", "Send her flowers", "Ok", "Tea?", "He is"]
    ids = chat(db, *said)
    assert list(db.unlearn(concept=NAME).partial_matches) == ids[2:4]


def test_a_speaker_who_gives_the_full_name_is_the_person(db):
    def turn(text, session_id):
        return db.observe(text, speaker="Ines", session_id=session_id)

    own = turn("Hello, this is Ines Varga", "a"), turn("I have asthma", "a")
    mention, other = turn("Mum, Ines Varga rang", "b"), turn("I am off to school", "b")
    report = db.unlearn(concept=NAME)
    assert (report.episodes, report.partial_matches) == ((*own, mention), (other,))


def test_a_user_name_is_listed_until_a_record_ties_it(db):
    db.observe("Sarah Chen works at Norvik")
    ids = db.observe_many(["cd /home/schen", "ping sarahc", "chens pushed", "ask chen_s"])
    goal = db.set_goal("Clear /home/schen")
    assert db.unlearn(concept="Sarah Chen", dry_run=True).partial_matches == (*ids, goal)
    db.observe("Write to schen@example.org")
    assert list(db.unlearn(concept="Sarah Chen").partial_matches) == left(db) == ids[1:]


def test_the_command_and_the_tool_say_how_to_take_the_rest(open_db):
    db = open_db(namespace="my notes")
    _, lone = db.observe_many(["Ines Varga works at Norvik", "Ines was late"])
    reply = _forget(db, {"concept": NAME}, "Varga asked", dry_run=True, for_good=True)
    call = json.loads(re.search(r"\{.*\}", reply["summary"])[0])
    assert call == {"ids": [lone], "repeats": False, "reason": "[forgotten] asked"}
    assert [one["text"] for one in reply["in_doubt"]] == ["Ines was late"]

    words = ["unlearn", "--concept", NAME, "--reason", "Varga asked", "--erase"]
    shown = CliRunner().invoke(main, [*words, "--db", str(db.path), "--namespace", "my notes"])
    (offered,) = [line for line in shown.output.splitlines() if "agidb unlearn" in line]
    assert left(db) == [lone]
    assert CliRunner().invoke(main, shlex.split(offered)[1:]).exit_code == 0
    last = db.audit.entries()[-1]
    assert (left(db), last.action, last.reason) == ([], "erase", "[forgotten] asked")
