"""Wordings find their predicate, and doubtful ones make a new predicate instead."""

import numpy as np
import pytest

from agidb.extractors import Ontology, Predicate


@pytest.mark.parametrize(
    ("wording", "name"),
    [
        ("lives_in", "lives_in"),
        ("Lived In", "lives_in"),
        ("is living in", "lives_in"),
        ("livesIn", "lives_in"),
        ("resides in", "lives_in"),
        ("is employed by", "works_at"),
        ("reports to", "manager"),
        ("spoke", "speaks"),
        ("has an allergy to", "allergic_to"),
        ("was born in", "born_in"),
        ("have", "has"),
        ("Favourite Colour", "favorite_color"),
    ],
)
def test_case_tense_and_listed_wordings_resolve(wording: str, name: str) -> None:
    assert Ontology().resolve(wording).name == name


@pytest.mark.parametrize(
    "wording", ["employs", "manages", "owned by", "dislikes", "date", "lead", "moved from"]
)
def test_converses_and_look_alikes_stay_apart(wording: str) -> None:
    ontology = Ontology()
    assert ontology.resolve(wording) not in ontology.predicates


@pytest.mark.parametrize(
    ("wording", "single_valued"),
    [
        ("dentist", True),
        ("phone number", True),
        ("favourite film", True),
        ("best friend", True),
        ("friend", False),
        ("sister", False),
        ("collects", False),
        ("住在", False),
    ],
)
def test_a_name_alone_gives_the_cardinality(wording: str, single_valued: bool) -> None:
    predicate = Ontology().resolve(wording)
    assert predicate.single_valued is single_valued
    assert Ontology().get(predicate.name) == predicate


def test_every_built_in_resolves_to_itself() -> None:
    ontology = Ontology()
    names = {predicate.name for predicate in ontology.predicates}
    for predicate in ontology.predicates:
        assert set(predicate.ended_by_not) <= names
        for wording in (predicate.name, *predicate.wordings):
            assert ontology.resolve(wording) == predicate


def test_the_users_predicates_win() -> None:
    homes = Predicate("lives_in", single_valued=False)
    firm = Predicate("firm", single_valued=True, wordings=("works at",))
    ontology = Ontology([homes, firm])
    assert ontology.resolve("resides in") == ontology.get("lives_in") == homes
    assert ontology.resolve("works_at") == ontology.resolve("employed by") == firm


class Embedder:
    """Puts everything about dwelling near "lives in", as an encoder does, and the rest apart."""

    def __init__(self) -> None:
        self.seen: dict[str, int] = {}

    def __call__(self, text: str) -> np.ndarray:
        meaning = "lives in" if "dwell" in text else text
        return np.eye(1, 512, self.seen.setdefault(meaning, len(self.seen))).ravel()


@pytest.mark.parametrize(
    ("wording", "name"),
    [
        ("dwells in", "lives_in"),
        ("dwells with", "dwells_with"),
        ("never dwells in", "never_dwells_in"),
        ("paints", "paints"),
    ],
)
def test_unseen_wordings_join_only_with_the_same_preposition_and_polarity(
    wording: str, name: str
) -> None:
    assert Ontology(embed=Embedder()).resolve(wording).name == name


def test_known_wordings_and_get_never_embed() -> None:
    embedder = Embedder()
    ontology = Ontology(embed=embedder)
    ontology.resolve("lived in")
    ontology.resolve("dentist")
    ontology.get("dwells_in")
    assert not embedder.seen
