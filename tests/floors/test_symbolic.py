"""Triples into hypervectors and back, and queries that blend structure with similarity."""

import numpy as np
import pytest

from agidb.errors import InputError, LimitError


def triples(count):
    return [(f"subject{n}", f"verb{n}", f"object{n}") for n in range(count)]


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_triples_are_read_back(db, count):
    signature = db.symbolic.triples_to_signature(triples(count))
    decoys = [f"decoy{n}" for n in range(1000)]
    assert db.symbolic.signature_to_triples(signature, vocabulary=decoys) == triples(count)


def test_another_engine_reads_them_with_the_stores_names(open_db):
    writer = open_db()
    writer.observe_many(["Bob owes Carla 40 euros", "Carla lives in Porto"])
    signature = writer.symbolic.triples_to_signature([*writer.facts.find(), ("Bob", "owes", "Zed")])
    assert open_db().symbolic.signature_to_triples(signature) == [
        ("Bob", "owes", "Carla"),
        ("Carla", "lives_in", "Porto"),
        ("Bob", "owes", None),
    ]


def test_noise_holds_no_triples(db):
    db.symbolic.triples_to_signature(triples(12))
    noise = np.random.default_rng(0).integers(0, 256, 1024, np.uint8)
    assert db.symbolic.signature_to_triples(noise) == []


def test_weights_choose_between_pattern_and_cue(db):
    bob, carla = db.observe_many(["Bob owes Carla 40 euros", "Carla owes Bob 15 euros"])

    def best(structure):
        return db.symbolic.neurosymbolic_query(
            ("Bob", "owes", None),
            "15 euros",
            structure_weight=structure,
            similarity_weight=1 - structure,
        )[0]

    assert (best(1).episode.id, best(0).episode.id) == (bob, carla)
    assert best(1).structure > 0.9


def test_a_pattern_that_fits_nothing(db):
    assert db.symbolic.neurosymbolic_query(("Nobody", None, None)) == []


def test_refusals(db):
    with pytest.raises(LimitError):
        db.symbolic.triples_to_signature(triples(13))
    for call in (
        lambda: db.symbolic.triples_to_signature([]),
        lambda: db.symbolic.triples_to_signature([("a", "b")]),
        lambda: db.symbolic.signature_to_triples(np.zeros(8, np.uint8)),
        lambda: db.symbolic.neurosymbolic_query(),
        lambda: db.symbolic.neurosymbolic_query((None, None, None)),
    ):
        with pytest.raises(InputError):
            call()
