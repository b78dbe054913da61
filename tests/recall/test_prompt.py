"""A prompt that a model can act on: what is coming up, dates, order, whole rows and no padding."""

import pytest

RACE = "I signed up for the half marathon on 26 October"
CHATTER = [
    "I like green tea",
    "The boiler is coming along nicely",
    "Last month was busy",
    "My sister lives in Madrid",
    "What is coming up in the garden?",
]


@pytest.fixture
def db(open_db, clock):
    clock.set("2025-09-15T12:00")
    db = open_db(clock=clock)
    db.observe_many({"text": text, "at": "2025-09-01"} for text in CHATTER)
    return db


def texts(recall):
    return [match.text for match in recall.matches if not match.low_confidence]


@pytest.mark.parametrize(
    "cue",
    [
        "what's coming up next month?",
        "anything on next month?",
        "What have I got on in October?",
        "do i have any plans for october",
        "How does next month look?",
        "Am I busy on 26 October?",
        "what's coming up?",
        "Anything I should be aware of in the next few months?",
        "show me my upcoming events",
        "what's on the horizon for me",
        "hey, what's in my diary?",
        "What's next?",
    ],
)
def test_a_cue_for_what_is_to_come_finds_the_plan(db, cue):
    db.observe(RACE, at="2025-04-02")
    db.observe("The concert is on 3 August", at="2025-07-02")
    recall = db.recall(cue)
    assert texts(recall)[0] == RACE
    assert "The concert is on 3 August" not in texts(recall)
    assert '("26 October" [2025-10-26])' in recall.to_prompt()


def test_plans_come_soonest_first_within_the_period_and_the_filters(db):
    db.observe(RACE, at="2025-04-02", source="chat")
    db.observe("Vet on 2 October", at="2025-09-02")
    db.observe("Flight to Oslo on 9 December", at="2025-09-03")
    assert texts(db.recall("anything on next month?"))[:2] == ["Vet on 2 October", RACE]
    assert "Oslo" not in "".join(texts(db.recall("anything on next month?")))
    assert texts(db.recall("what's coming up?", source="chat")) == [RACE]
    assert texts(db.recall("any flights coming up?"))[0] == "Flight to Oslo on 9 December"
    assert "Vet on 2 October" not in texts(db.recall("what's coming up?", as_of="2025-08-01"))


def test_a_moved_plan_has_its_new_date_and_the_old_one_is_marked(db):
    db.observe("I have a dentist appointment on November 4 at 2pm", at="2025-09-02")
    db.observe("they pushed the dentist to the 18th", at="2025-09-05")
    new, old, *_ = db.recall("what's coming up?").matches
    assert (old.superseded, old.updated_by) == (True, (new.id,))
    for cue in ("what's coming up?", "When is my dentist appointment?"):
        assert '("the 18th" [2025-11-18])' in db.recall(cue).to_prompt()
    assert db.recall("what's coming up?", as_of="2025-09-03").matches[0].id == old.id


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("my interview is on friday", '"friday" [2025-03-14, past]'),
        ("I've got an interview tomorrow at 3pm", '"tomorrow at 3pm" [2025-03-11 15:00, past]'),
        ("the interview is next week", '"next week" [2025-03-17 to 2025-03-23, past]'),
        ("My interview is on 2 October", '"2 October" [2025-10-02]'),
    ],
)
def test_a_relative_date_is_resolved_and_shown_as_past(db, text, dates):
    db.observe(text, at="2025-03-10T09:00")
    prompt = db.recall("When is my interview?").to_prompt()
    assert prompt.startswith("Today is Mon 2025-09-15.")
    assert f'"{text}" ({dates})' in prompt


def test_a_question_of_order_gets_the_oldest_first(db):
    db.observe("I finished the kayak course", at="2025-05-01")
    db.observe("Started the course", at="2025-02-01")
    for cue, is_in_order in (
        ("How long did the kayak course take?", True),
        ("kayak course", False),
    ):
        prompt = db.recall(cue).to_prompt()
        assert ("oldest first" in prompt) == is_in_order
        assert prompt.splitlines()[1].endswith('"Started the course"') == is_in_order


def test_a_snippet_has_whole_table_rows(db):
    reason = "a long outage. Nobody could log in. " + "Support was swamped with angry calls. " * 9
    row = f"| Use Valkey for sessions. | We had {reason}|"
    filler = [f"| Choice {n} of tooling | Cheap, and known to the whole team |" for n in range(60)]
    db.observe("\n".join(["| Decision | Why |", "|---|---|", *filler[:30], row, *filler[30:]]))
    recall = db.recall("Why Valkey?")
    assert row in recall.matches[0].snippet
    assert row in recall.to_prompt()
    assert all(line[0] == line[-1] == "|" for line in recall.matches[0].snippet.splitlines())


def test_a_snippet_has_a_whole_block_of_code(db):
    block = "```sh\nexport REGION=eu\n\nmake build\n\nrsync dist/ zanzibar:/srv\n\nmake check\n```"
    prose = "Some general remarks on our habits follow here. " * 90
    db.observe(f"{prose}\n\n{block}\n\n{prose}")
    assert block in db.recall("zanzibar").matches[0].snippet


def test_irrelevant_turns_do_not_pad_a_prompt(db):
    recall = db.recall("Where does my sister live?")
    assert len(recall.matches) == len(CHATTER)
    assert recall.to_prompt().endswith('Madrid"\n(1 shown; left out: 4 as unlikely.)')


def test_a_prompt_names_the_specific_words_that_no_memory_holds(db):
    cue = "When did my sister visit Lisbon with her kayak?"
    assert db.recall(cue).to_prompt().endswith('No memory has these words: "Lisbon", "kayak".')
    db.observe("The kayak leaks")
    assert db.recall(cue).unknown_words == ("Lisbon",)
    assert db.recall(cue, as_of="2025-09-10").unknown_words == ("Lisbon", "kayak")
    assert db.recall("What is the name of my sister?").unknown_words == ()
    assert db.recall("Can I use the kayak tonight?").unknown_words == ()
