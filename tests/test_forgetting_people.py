"""A person's name in its other forms, and the people who share a part of it."""

import pytest

NAME = "Ines Varga"


def left(db):
    return [episode.id for episode in db.between()]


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
    db.observe("Ines Varga works at Norvik")
    lone = db.observe("Thanks, Ines was on time")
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
        "At Norvik Ines earned more",
        "我和Ines吃饭",
        '{"note": "Ines is ill", "note": 1}',
        {"source": "People/Ines.md"},
        {"metadata": {"todo": "call Ines"}},
        {"metadata": {"status": "Ines called"}},
        {"metadata": {"owner": "Ines", "last_seen": "monday"}},
    ],
)
def test_a_word_beside_the_first_name_makes_no_namesake(db, item):
    db.observe_many(["Ines Varga works at Norvik", "Ines was late"])
    told(db, item)
    db.unlearn(concept=NAME)
    assert left(db) == []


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
    db.observe_many(["Ines Varga works at Norvik", "Ines was late"])
    ids = db.observe_many(["ask ines_lind", "open ines_notes.txt"])
    assert list(db.unlearn(concept=NAME).partial_matches) == left(db) == ids
