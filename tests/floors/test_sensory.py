"""The sensory ring and its gate."""

import random

import pytest

import agidb


def test_a_surprising_frame_becomes_an_episode_and_a_repeat_does_not(db):
    first, again = (db.sense("The door opened", source="hall", metadata={"n": 1}) for _ in range(2))
    assert (first.surprise, first.promoted, again.surprise, again.promoted) == (1, True, 0, False)
    (episode,) = db.between()
    assert (episode.id, episode.provenance.source) == (first.episode_id, "hall")
    assert db.get(again.id) == again
    db.observe("The door opened")
    assert len(list(db.between())) == 2


@pytest.mark.parametrize(
    ("routine", "novelty"),
    [
        ("The server is up", "The server is down"),
        ("The back door is locked", "The back door is not locked"),
        ("The back door is not locked", "The back door is locked"),
        ("GET /health status=200", "GET /health status=500"),
        ("Boiler at {} degrees", "Boiler at 140 degrees"),
        ("Parcel {} was delivered", "Parcel 52 was stolen"),
        ("温度正常 {}", "厨房着火了"),
    ],
)
def test_a_novelty_passes_where_the_routine_does_not(db, routine, novelty):
    readings = random.Random(0)
    frames = [db.sense(routine.format(readings.randint(50, 70))) for _ in range(60)]
    assert not any(frame.promoted for frame in frames[20:])
    assert db.sense(novelty).promoted


def test_what_is_believed_is_no_surprise_and_its_denial_is(db):
    db.assert_belief("The night train is always late")
    assert not db.sense("The night train is late").promoted
    assert db.sense("The night train is never late").promoted


def test_the_threshold_can_be_set(open_db):
    db = open_db(surprise_threshold=0)
    assert [db.sense("tick").promoted for _ in range(2)] == [True, True]
    assert not db.sense("tick", threshold=0.4).promoted
    with pytest.raises(agidb.InputError, match="surprise_threshold"):
        open_db(surprise_threshold=40)


def test_the_ring_is_bounded_and_outlives_the_engine(open_db):
    with open_db() as db:
        db.sense("a rare bird")
        last = [db.sense("tick") for _ in range(1000)][-1]
    db = open_db()
    frames = db.sensory.frames()
    assert (len(frames), frames[-1]) == (1000, last)
    assert not db.sense("tick").promoted
    assert db.sense("a rare bird").promoted


def test_a_dull_stream_is_saved_as_it_goes(open_db, clock):
    db, other = open_db(clock=clock), open_db(clock=clock)
    for count in range(1, 13):
        db.sense("tick")
        assert len(other.sensory.frames()) == count // 3 * 3
        clock.advance(seconds=0.5)


def test_a_frame_is_written_only_with_what_is_promoted(open_db, clock):
    db, other = open_db(clock=clock), open_db(clock=clock)
    for _ in range(3):
        db.sense("tick")
    assert other.sensory.frames() == []
    db.sense("the alarm rang")
    assert [frame.text for frame in other.sensory.frames()] == ["tick"] * 3


def test_waiting_frames_do_not_outlive_an_unlearning_elsewhere(open_db):
    with open_db() as db:
        db.sense("Zelda arrived")
        db.sense("Zelda arrived")
        open_db().unlearn(concept="Zelda", reason="asked", erase=True)
    assert open_db().sensory.frames() == []
