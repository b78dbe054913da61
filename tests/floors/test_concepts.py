"""Names, aliases, merging and splitting."""

import pytest

from agidb.errors import InputError, NotFoundError


@pytest.fixture
def db(open_db, clock):
    return open_db(clock=clock)


def objects(db, name, **options):
    return [fact.object for fact in db.facts.find(name, **options)]


@pytest.mark.parametrize("name", ["José Álvarez", "jose alvarez", "JOSE  ALVAREZ", "Jose"])
def test_spellings_of_one_person(db, name):
    db.observe("José Álvarez lives in Málaga")
    assert objects(db, name) == ["Málaga"]
    assert db.concepts.get(name).name == "José Álvarez"


@pytest.mark.parametrize(
    ("one", "other"),
    [("P-201", "P-207"), ("Ana", "Anna"), ("C", "C++"), ("C++", "C#"), ("v1.2", "v12")],
)
def test_near_names_stay_apart(db, one, other):
    db.observe("two things", facts=[(one, "price", "1"), (other, "price", "2")])
    assert (objects(db, one), objects(db, other)) == (["1"], ["2"])


def test_a_first_name_holds_only_while_it_is_unambiguous(db, clock):
    db.observe("Sarah Chen lives in Oslo")
    before = clock.now
    clock.advance(days=1)
    db.observe("Sarah Okafor lives in Lagos")
    assert objects(db, "Sarah") == []
    assert objects(db, "Sarah", known_at=before) == ["Oslo"]
    db.concepts.add_alias("Sarah Okafor", "Sarah")
    assert objects(db, "Sarah") == ["Lagos"]


def test_an_acronym(db):
    db.observe("Ana works at the World Health Organization")
    assert [fact.subject for fact in db.what_about("WHO").facts] == ["Ana"]


def test_merging_joins_timelines_and_splitting_parts_them(db, clock):
    db.observe("Robert lives in Oslo", at="2020-01-01")
    db.observe("Bob moved to Rome", at="2021-01-01")
    apart = clock.now
    merged = clock.advance(days=1)
    db.concepts.merge("Bob", into="Robert")
    assert objects(db, "Robert") == ["Rome"]
    assert db.concepts.get("Bob").aliases == ("Bob",)
    assert db.recall("Where does Robert live?").matches[0].text == "Bob moved to Rome"
    assert objects(db, "Robert", known_at=apart) == ["Oslo"]
    clock.advance(days=1)
    db.concepts.split("Bob")
    assert (objects(db, "Robert"), objects(db, "Bob")) == (["Oslo"], ["Rome"])
    assert objects(db, "Robert", known_at=merged) == ["Rome"]
    db.concepts.merge("Robert", into="Bob")
    assert db.concepts.get("Robert").name == "Bob"


def test_merging_both_ways_makes_no_loop(db):
    db.observe_many(["Robert owns a kayak", "Bob owns a tent"])
    db.concepts.merge("Bob", into="Robert")
    db.concepts.merge("Robert", into="Bob")
    assert objects(db, "Bob") == objects(db, "Robert") == ["kayak", "tent"]


def test_a_wrong_guess_can_be_split_off(db):
    db.observe_many(["Sam Reed lives in Oslo", "Sam owns a kayak"])
    db.concepts.split("Sam")
    assert (objects(db, "Sam Reed"), objects(db, "Sam")) == (["Oslo"], ["kayak"])


def test_refusals(db):
    db.observe("Ana lives in Porto")
    with pytest.raises(NotFoundError, match="Nobody"):
        db.concepts.merge("Nobody", into="Ana")
    with pytest.raises(InputError, match="no alias"):
        db.concepts.split("Ana")


def test_types(db):
    db.concepts.set_type("Rex", "Dog")
    assert db.concepts.get("rex").type == "dog"


def test_the_stores_user_is_i(open_db):
    db = open_db(user="Mina Park")
    db.observe("I live in Seoul", at="2020-01-01")
    db.observe("Mina moved to Busan", at="2021-01-01", speaker="Tom")
    db.observe("My sister lives in Jeju", speaker="user")
    for name in ("I", "me", "user", "Mina", "Mina Park"):
        assert objects(db, name) == ["Busan"]
    assert db.recall("Where do I live?").facts[0].object == "Busan"
    assert db.recall("Where does my sister live?").facts[0].object == "Jeju"


def test_aliases_belong_to_a_namespace(open_db):
    one, other = open_db(namespace="one"), open_db(namespace="other")
    one.concepts.add_alias("Robert", "Bob")
    other.observe("Robert lives in Oslo")
    assert objects(other, "Bob") == []
