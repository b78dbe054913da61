"""Observing, reading back and superseding: ids, keys, times, batches and namespaces."""

import dataclasses
import enum
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pendulum
import pytest

import agidb


def texts(records):
    return [record.text for record in records]


def test_an_episode_comes_back_whole_after_reopening(open_db, clock):
    labels = {"source": "chat", "session_id": "s1", "trace_id": "t1"}
    metadata = {"tags": ["a", None], "nested": {"n": 1.5}}
    with open_db(clock=clock) as db:
        id = db.observe(
            " The gate code is 4711\n", at="2024-03-01", speaker="Ana", metadata=metadata, **labels
        )
    db = open_db()
    provenance = agidb.Provenance("default", clock.now, **labels)
    at = datetime(2024, 3, 1, tzinfo=UTC)
    assert db.get(id) == agidb.Episode(
        id, " The gate code is 4711\n", at, "Ana", provenance, metadata
    )
    match = db.recall("gate code").matches[0]
    assert (match.episode_id, match.provenance, match.metadata) == (id, provenance, metadata)
    with pytest.raises(dataclasses.FrozenInstanceError):
        match.text = "changed"


def test_ids_differ_between_stores_and_between_equal_texts(open_db, clock):
    ids = [id for name in "ab" for id in open_db(name, clock=clock).observe_many(["same"] * 3)]
    assert len(set(ids)) == 6


class TestKeys:
    def test_a_retry_returns_the_first_id(self, open_db, clock):
        db = open_db(clock=clock)
        id = db.observe("paid", key="k", trace_id="first", metadata={"a": 1, "b": 2})
        clock.advance(hours=1)
        assert db.observe("paid", key="k", trace_id="retry", metadata={"b": 2, "a": 1.0}) == id
        assert len(list(db.between())) == 1

    @pytest.mark.parametrize(
        "change",
        [
            {"text": "unpaid"},
            {"at": "2001-01-01"},
            {"speaker": "Bo"},
            {"session_id": "s"},
            {"source": "mail"},
            {"metadata": {"a": 1}},
            {"facts": [("Bo", "owes", "Ana")]},
        ],
        ids=lambda change: next(iter(change)),
    )
    def test_other_content_is_a_conflict(self, db, change):
        id = db.observe("paid", key="k")
        with pytest.raises(agidb.ConflictError, match=f"'k'.*{id}"):
            db.observe(**{"text": "paid", "key": "k", **change})
        assert texts(db.between()) == ["paid"]

    def test_a_key_may_repeat_within_a_batch(self, db):
        item = {"text": "paid", "key": "k"}
        first, other, again = db.observe_many([item, "other", item])
        assert first == again != other

    def test_subclasses_of_str_count_as_their_text(self, db):
        role = enum.Enum("Role", {"HOST": "host"}, type=str).HOST
        id = db.observe(np.str_("paid"), key="k", speaker=role)
        assert db.observe("paid", key="k", speaker="host") == id
        assert texts(db.recall("paid", speaker="host").matches) == ["paid"]


class TestTimes:
    @pytest.mark.parametrize(
        "at",
        [
            date(2024, 5, 2),
            datetime(2024, 5, 2),
            datetime(2024, 5, 1, 15, tzinfo=UTC),
            pendulum.datetime(2024, 5, 1, 16, tz="Europe/Lisbon"),
            "2024-05-02",
            "2024-05-02 00:00:00",
            "2024-05-01T15:00Z",
        ],
    )
    def test_naive_times_are_read_and_all_are_shown_in_the_stores_zone(self, open_db, at):
        open_db(timezone=ZoneInfo("Asia/Tokyo")).close()
        db = open_db(timezone=None)
        assert db.get(db.observe("noted", at=at)).at.isoformat() == "2024-05-02T00:00:00+09:00"

    @pytest.mark.parametrize(
        ("zone", "hours"),
        [("+05:30", 5.5), ("-00:30", -0.5), (UTC, 0), (timezone(timedelta(hours=1), "CET"), 1)],
    )
    def test_a_zone_may_be_a_fixed_offset(self, open_db, zone, hours):
        db = open_db(timezone=zone)
        assert db.get(db.observe("noted", at="2024-07-01")).at.utcoffset() == timedelta(hours=hours)

    def test_the_hour_that_repeats_keeps_its_order(self, open_db):
        db = open_db(timezone="Europe/Berlin")
        db.observe("second", at=datetime(2024, 10, 27, 2, 10, fold=1))
        db.observe("first", at=datetime(2024, 10, 27, 2, 50))
        assert texts(db.between()) == ["first", "second"]

    @pytest.mark.parametrize("at", ["0001-01-03", "1969-12-31T23:59:59.999999", "9999-12-30"])
    def test_distant_times_are_exact(self, open_db, at):
        db = open_db(timezone="-11:00")
        id = db.observe("I moved to Oslo last year, and I leave next month", at=at)
        assert db.get(id).at.replace(tzinfo=None) == datetime.fromisoformat(at)
        assert db.recall("where did I move last week?", as_of=at).matches[0].episode_id == id
        assert db.check().ok

    def test_transaction_time_never_runs_backwards(self, open_db, clock):
        start = clock.now
        open_db(clock=clock).observe("first")
        clock.advance(days=-3)
        db = open_db(clock=clock)
        second = db.get(db.observe("second"))
        assert second.at == clock.now < start < second.provenance.recorded_at

    def test_a_clock_may_give_seconds_but_not_milliseconds(self, open_db):
        db = open_db(clock=lambda: 86_400.0)
        assert db.get(db.observe("noted")).at == datetime(1970, 1, 2, tzinfo=UTC)
        with pytest.raises(agidb.InputError, match="seconds since 1970"):
            open_db(clock=lambda: 1.7e12).observe("noted")

    def test_between_is_lazy_and_holds_up_no_writer(self, db):
        db.observe_many({"text": f"note {n}", "at": "2024-01-01"} for n in range(20))
        episodes = db.between()
        assert next(episodes).text == "note 0"
        db.observe("late", at="2024-01-02")
        assert texts(episodes) == [*(f"note {n}" for n in range(1, 20)), "late"]


class TestBatches:
    @pytest.fixture(autouse=True)
    def small_batches(self, monkeypatch):
        monkeypatch.setattr("agidb._floors.episodic.drafts._BATCH_EPISODES", 3)

    def test_ids_come_in_order_and_progress_follows_the_commits(self, db):
        notes, told = [f"note {n}" for n in range(9)], []
        ids = db.observe_many(iter(notes), progress=told.append)
        assert texts(map(db.get, ids)) == notes
        assert told == [3, 6, 9]
        assert db.observe_many([]) == []

    @pytest.mark.parametrize("index", [1, 3, 7])
    @pytest.mark.parametrize(
        ("bad", "cause"),
        [
            (" ", agidb.InputError),
            (7, agidb.InputError),
            ({"text": "x", "speeker": "Ana"}, agidb.KeywordError),
            ({"text": "other", "key": "0"}, agidb.ConflictError),
        ],
    )
    def test_a_failure_says_which_item_and_how_many_are_stored(self, db, index, bad, cause):
        items = [{"text": f"note {n}", "key": str(n)} for n in range(12)]
        with pytest.raises(agidb.BatchError, match=f"item {index} .* the {index} before") as caught:
            db.observe_many([*items[:index], bad, *items[index:]])
        assert isinstance(caught.value.__cause__, cause)
        assert caught.value.stored == [episode.id for episode in db.between()]
        assert db.observe_many(items)[:index] == caught.value.stored
        assert db.check().ok

    def test_what_came_before_a_failure_of_the_iterable_is_stored(self, db):
        with pytest.raises(agidb.BatchError, match="division") as caught:
            db.observe_many(f"note {1 / n}" for n in range(4, -1, -1))
        assert caught.value.index == len(list(db.between())) == 4

    def test_a_failure_of_the_store_also_says_how_many_are_stored(self, open_db):
        db = open_db()
        with pytest.raises(agidb.BatchError, match="closed") as caught:
            db.observe_many(map(str, range(20)), progress=lambda _: db.close())
        assert caught.value.index == len(list(open_db().between())) == 3


class TestSupersede:
    def test_the_new_episode_inherits_and_the_old_one_stays(self, db):
        old = db.observe("Rent is 900", speaker="Ana", session_id="s", metadata={"flat": 2})
        new = db.get(db.supersede(old, "Rent is 950", reason="raised"))
        assert (new.speaker, new.provenance.session_id, new.metadata) == ("Ana", "s", {"flat": 2})
        assert (new.supersedes, new.reason, db.get(old).superseded_by) == (old, "raised", new.id)
        marks = {match.text: match.superseded for match in db.recall("rent").matches}
        assert marks == {"Rent is 950": False, "Rent is 900": True}

    def test_earlier_views_do_not_see_it(self, open_db, clock):
        db = open_db(clock=clock)
        old, before = db.observe("Rent is 900", at="2024-01-01"), clock.now
        clock.advance(days=1)
        db.supersede(old, "Rent is 950", at="2024-06-01")
        for view in ({"known_at": before}, {"as_of": "2024-05-31"}):
            (match,) = db.recall("rent", **view).matches
            assert (match.episode_id, match.superseded) == (old, False)

    def test_an_episode_has_one_successor(self, db):
        old = db.observe("Rent is 900")
        new = db.supersede(old, "Rent is 950")
        with pytest.raises(agidb.ConflictError, match=new):
            db.supersede(old, "Rent is 990")

    def test_an_unknown_id_is_named(self, db):
        with pytest.raises(agidb.NotFoundError, match="ep_missing"):
            db.supersede("ep_missing", "Rent is 950")


class TestNamespaces:
    def test_nothing_crosses_between_them(self, open_db):
        ana, bo = open_db(namespace="ana"), open_db(namespace="bo")
        secret = ana.observe("The safe code is 4711", key="k", session_id="s")
        assert not bo.recall("safe code").matches
        own = bo.observe("Lunch is at noon", key="k", session_id="s")
        assert [match.episode_id for match in bo.recall("safe code").matches] == [own]
        assert bo.stats().counts["episodes"] == 1
        with pytest.raises(agidb.NotFoundError):
            bo.get(secret)

    def test_others_can_be_read_but_not_written(self, open_db):
        private = open_db(namespace="ana", read_namespaces=["team"])
        shared = open_db(namespace="team").observe("The release is on Friday")
        private.observe("I dread the release")
        found = private.recall("release").matches
        assert {match.provenance.namespace for match in found} == {"ana", "team"}
        assert private.get(shared).text == "The release is on Friday"
        with pytest.raises(agidb.NotFoundError):
            private.supersede(shared, "The release is off")


def test_a_batch_that_fails_to_encode_keeps_all_before_the_fault(open_db):
    class Fussy(type(agidb.models.encoder("lexical"))):
        def encode(self, words):
            if "poison" in words:
                raise ValueError("cannot read it")
            return super().encode(words)

    db = open_db(encoder=Fussy())
    with pytest.raises(agidb.BatchError, match="cannot read it") as failure:
        db.observe_many("poison" if at == 200 else f"note {at}" for at in range(300))
    assert [db.get(id).text for id in failure.value.stored] == [f"note {at}" for at in range(200)]
