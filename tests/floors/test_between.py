"""Listing episodes by their labels, and keeping one's place while the store changes."""

from itertools import islice

import pytest

import agidb


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("filters", [{}, {"source": "chat"}])
def test_a_reader_keeps_its_place_through_a_compaction(db, filters, newest_first):
    junk = db.observe_many({"text": f"junk {n}", "at": "2020-01-01"} for n in range(15))
    ids = db.observe_many(
        {"text": f"note {n}", "at": "2024-01-01", "source": "chat"} for n in range(30)
    )[:: -1 if newest_first else 1]
    reader = db.between("2024-01-01", newest_first=newest_first, **filters)
    first = list(islice(reader, 8))
    db.unlearn(ids=[*junk, ids[7], ids[20]], erase=True)
    db.compact()
    assert [one.id for one in [*first, *reader]] == ids[:20] + ids[21:]


def test_a_long_episode_is_listed_once_and_only_while_it_is_remembered(db):
    id = db.observe("The ferry leaves at noon on most days. " * 200, metadata={"kind": "long"})
    db.observe("short", metadata={"kind": "short"})
    assert [one.id for one in db.between(where={"kind": "long"})] == [id]
    report = db.unlearn(ids=[id])
    assert list(db.between(where={"kind": "long"})) == []
    db.restore(report.audit_id)
    assert [one.id for one in db.between(where={"kind": "long"})] == [id]


def test_a_bad_filter_is_refused_at_the_call(db):
    assert list(db.between(source="nothing yet")) == []
    with pytest.raises(agidb.InputError, match="where must be a dict"):
        db.between(where="kind")
