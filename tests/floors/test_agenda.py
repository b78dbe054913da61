"""The agenda: episodes by the time that they mention, with moves and cancellations followed."""

import pytest

import agidb

DENTIST = "I have a dentist appointment on March 4 at 2pm"


@pytest.fixture
def db(open_db, clock):
    clock.set("2025-02-20T12:00")  # a Thursday
    return open_db(clock=clock)


def starts(db, *period):
    return [f"{entry.start:%m-%d %H:%M}".removesuffix(" 00:00") for entry in db.agenda(*period)]


def tell(db, *texts):
    return [db.observe(text, at=f"2025-02-{10 + at}T09:00") for at, text in enumerate(texts)]


def test_episodes_come_soonest_first_from_now_on(db):
    race, _, exam, *_ = tell(
        db,
        "Signed up for the half marathon on 26 October",
        "We went to Rome on 3 January",
        "Busy year. I've got an exam on March 12. Wish me luck",
        "I have been tired this month",
        "What have I got on 5 March?",
    )
    db.observe("Good luck on March 12!", speaker="assistant")
    first, second = db.agenda()
    assert (first.id, second.id) == (exam, race)
    assert (first.when, first.snippet) == ("March 12", "I've got an exam on March 12.")
    assert isinstance(first, agidb.Episode)
    assert starts(db, "2025-01-01", "2025-02-01") == ["01-03"]
    assert starts(db, None, "2025-03-12") == []
    with pytest.raises(agidb.InputError, match="swap them"):
        db.agenda("2025-03-01", "2025-02-01")


@pytest.mark.parametrize(
    ("plan", "start"),
    [
        ("We've booked a Rhine cruise sailing 6th September!", "09-06"),
        ("Having my cataract done on 15th April", "04-15"),
        ("The nurse said my scan is on 2 December", "12-02"),
        ("The tax return is due by April 30", "04-30"),
        ("Can you help me prepare for my interview on 7 March?", "03-07"),
        ("remind me to call mum on the 27th", "02-27"),
        ("I have the dentist on the 28th", "02-28"),
        ("They invited us to the wedding on 6 April", "04-06"),
        ("got tickets for Hamlet on 11 October", "10-11"),
    ],
)
def test_a_plan_is_read_as_lying_ahead(db, plan, start):
    tell(db, plan)
    assert starts(db) == [start]


@pytest.mark.parametrize(
    ("news", "start"),
    [
        ("they pushed the dentist to the 18th", "03-18"),
        ("dentist moved to the 18th at 9am", "03-18 09:00"),
        ("My dentist appointment has been rescheduled for April 2", "04-02"),
        ("The dentist moved from March 4 to March 20", "03-20"),
        ("the dentist got bumped to Thursday", "03-06"),
        ("They brought the dentist forward to the 27th", "02-27"),
        ("dentist pushed back a week", "03-11 14:00"),
        ("The dentist has been put back by two days", "03-06 14:00"),
        ("moved my dentist appointment to 4pm", "03-04 16:00"),
        ("dentist is now on the 21st", "03-21"),
        ("Correction: the dentist is on March 5, not March 4", "03-05"),
        ("Dentist cancelled, rebooked for the 25th", "03-25"),
        ("Can't make the dentist on the 4th so I'm going on the 11th instead", "03-11"),
        ("The dentist rang. They've moved it to the eighteenth.", "03-18"),
        ("they rang, can't do the 4th so the dentist is on the 7th", "03-07"),
        ("appointment postponed until next month", "03-01"),
        ("the dentist has been moved to Tuesday the 18th", "03-18"),
        ("the surgery changed my dentist appt to 19 March", "03-19"),
    ],
)
def test_a_move_is_followed(db, news, start):
    old, _, new = tell(db, DENTIST, "Ana's wedding is on June 7", news)
    moved, _ = db.agenda()
    assert starts(db) == [start, "06-07"]
    assert (moved.id, [one.id for one in moved.moved_from]) == (new, [old])


@pytest.mark.parametrize(
    "news",
    [
        "I cancelled the dentist",
        "dentist is off, she has flu",
        "not going to the dentist after all",
        "The appointment was called off",
        "had to call the dentist appointment off",
        "I can't make the dentist",
        "The dentist has been postponed indefinitely",
        "March 4 is cancelled",
        "the dentist isn't happening",
    ],
)
def test_a_cancelled_plan_is_left_out(db, news):
    tell(db, DENTIST, "Ana's wedding is on June 7", news)
    assert starts(db) == ["06-07"]


@pytest.mark.parametrize(
    "news",
    [
        "I cancelled my Netflix subscription",
        "Lunch with Ana is cancelled",
        "Tom's wedding is off",
        "The wedding is not cancelled",
        "I moved the sofa to the garage",
        "I'm not going to lie, the dentist scares me",
        "Ana is off to Spain",
        "Ana's not doing well",
        "We went to a wedding on 6 April",
        "I now floss before the dentist",
        "The dentist appointment on February 14 was cancelled",
        'Translate this: "Dear all, we are sorry that the wedding is cancelled."',
    ],
)
def test_other_news_changes_nothing(db, news):
    tell(db, DENTIST, "Ana's wedding is on June 7", news)
    assert starts(db) == ["03-04 14:00", "06-07"]


@pytest.mark.parametrize(
    "news", ["I might cancel the dentist", "Should I move the dentist to the 18th?"]
)
def test_a_possible_change_is_a_doubt(db, news):
    old, new = tell(db, DENTIST, news)
    assert [(entry.id, entry.updated_by) for entry in db.agenda()] == [(old, (new,))]


def test_a_change_that_fits_two_plans_ends_neither(db):
    *_, news = tell(db, DENTIST, "Dentist again on April 8", "I cancelled the dentist")
    assert [entry.updated_by for entry in db.agenda()] == [(news,), (news,)]


def test_a_chain_of_changes_is_followed(db):
    tell(
        db,
        "Flight to Oslo on March 28",
        "Oslo flight moved to the 2nd",
        "they pushed it to the 9th",
    )
    assert starts(db) == starts(db, "2025-04-05") == ["04-09"]
    db.observe("Oslo is cancelled")
    assert starts(db) == []
    db.observe("Oslo is back on!")
    assert starts(db) == ["04-09"]


def test_a_plan_told_twice_is_cancelled_in_both(db):
    tell(db, DENTIST, "Dreading the dentist on March 4", "I cancelled my dentist appointment")
    assert starts(db) == []


def test_a_reply_leans_on_the_turn_before(db):
    tell(db, DENTIST, "Ana's wedding is on June 7")
    db.observe("Ready for the dentist?", speaker="assistant", session_id="chat")
    db.observe("they moved it to the 18th", speaker="user", session_id="chat")
    assert starts(db) == ["03-18", "06-07"]


def test_each_speaker_cancels_their_own(db):
    db.observe(DENTIST, speaker="Ana")
    db.observe("I cancelled my dentist appointment", speaker="Ben")
    assert starts(db) == ["03-04 14:00"]


def test_supersession_dismissal_and_unlearning_apply(db, open_db, clock):
    old, news = tell(db, DENTIST, "they pushed the dentist to the 18th")
    report = db.unlearn(ids=[news])
    assert starts(db) == ["03-04 14:00"]
    db.restore(report.audit_id)
    assert starts(open_db(clock=clock, readonly=True, encoder="none")) == ["03-18"]
    assert starts(open_db(clock=clock, namespace="other")) == []
    db.dismiss_update(old, news)
    assert starts(db)[0] == "03-04 14:00"
    db.unlearn(ids=[news])
    new = db.supersede(old, "Teeth: 1 April")
    assert [(entry.id, entry.moved_from[0].id) for entry in db.agenda()] == [(new, old)]
    db.supersede(new, "No need")
    assert starts(db) == []


@pytest.fixture
def crowded(db):
    """A store in which "dentist" is common, and so are the words of change."""
    chatter = "The dentist likes to call and bring gift number {} forward"
    db.observe_many([{"text": chatter.format(n), "at": "2025-02-14"} for n in range(320)])
    return db


@pytest.mark.parametrize(
    ("news", "start"),
    [
        ("they pushed the dentist to the 28th", "03-28"),
        ("the dentist is now on the 28th", "03-28"),
        ("the dentist was postponed a month", "04-04 14:00"),
        ("the dentist moved to the twenty-first", "03-21"),
        ("it moved to the 28th", "03-28"),
    ],
)
def test_a_plan_from_before_the_period_is_moved_into_it(crowded, news, start):
    old, _ = tell(crowded, DENTIST, news)
    assert starts(crowded, "2025-03-20") == [start]
    assert crowded.agenda("2025-03-20")[0].moved_from[0].id == old


def test_a_plan_from_before_the_period_still_takes_its_news(crowded):
    *_, news = tell(crowded, DENTIST, "Dentist again on 2 June", "I cancelled the dentist")
    assert [entry.updated_by for entry in crowded.agenda("2025-05-01")] == [(news,)]


@pytest.mark.parametrize("session", [None, "chat"])
def test_a_reply_is_found_among_many_changes(crowded, session):
    tell(crowded, DENTIST)
    crowded.observe("Ready for the dentist?", at="2025-02-16T09:00", session_id=session)
    crowded.observe("No, I cancelled it", at="2025-02-16T09:01", session_id=session)
    assert starts(crowded) == []


def test_a_recall_reads_on_until_it_has_enough_plans(db):
    ids = tell(db, "Yoga on 22 February", "Exam on 2 April", "Flight to Oslo on 9 September")
    for k in (1, 2, 3):
        assert [match.id for match in db.recall("What's coming up?", k=k).matches] == ids[:k]


def test_each_reader_gets_the_times_of_its_own_zone(db, open_db, clock):
    db.observe("The dentist is tomorrow", at="2025-02-20T23:00Z")
    for zone, day in (("UTC", 21), ("Asia/Tokyo", 22), ("UTC", 21)):
        reader = open_db(clock=clock, readonly=True, timezone=zone)
        for _ in range(2):
            assert reader.recall("dentist").matches[0].times[0].start.day == day
            assert reader.agenda()[0].start.day == day


def test_a_match_has_the_time_to_which_it_shifts_a_plan(db):
    _, news = tell(db, DENTIST, "dentist pushed back a week")
    [match] = [match for match in db.recall("dentist").matches if match.id == news]
    assert [f"{period.start:%m-%d}" for period in match.times] == ["03-11"]
