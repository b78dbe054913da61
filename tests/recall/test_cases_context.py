"""Stored questions, lists, bursts of chat, other names, and confidence in notes."""

import pytest

from agidb.types.recall import Tier

NOTES = [
    "The boiler was serviced in March",
    "Lunch with Priya moved to the noodle bar",
    "Invoices are numbered by year",
    "The staging database is restored every night",
    "Ordered new tyres for the bike",
    "Code review is done in pairs",
]
DECISION = "Decision: we round VAT per line, because the tax office audits line totals."
QUESTION = "Why do we round VAT per line?"


@pytest.fixture(params=["lexical", "minilm"])
def notes(request, open_db):
    db = open_db(encoder=request.param)
    db.observe_many({"text": note} for note in NOTES)
    return db


def chat(db, *turns, session="chat", at="2025-03-01"):
    return [db.observe(text, speaker=who, session_id=session, at=at) for who, text in turns]


@pytest.mark.parametrize(
    ("statement", "asked", "cue"),
    [
        (DECISION, QUESTION, QUESTION),
        (DECISION, "why do we round vat per line", QUESTION),
        (DECISION, "Hey! What's the reason we round VAT on each line?", QUESTION),
        (DECISION, QUESTION, "VAT rounding per line"),
        ("The spare key is in the shed.", "Where is the spare key?", "where's the spare key"),
        ("Deploys need two approvals.", *["How many approvals does a deploy need?"] * 2),
    ],
)
def test_a_stored_question_does_not_bury_its_answer(notes, statement, asked, cue):
    answer = notes.observe(statement, speaker="user", session_id="first")
    for session in ("second", "third"):
        question = notes.observe(asked, speaker="user", session_id=session)
    recall = notes.recall(cue, trace=True)
    assert recall.matches[0].id == answer
    assert not recall.matches[0].low_confidence
    assert all(match.low_confidence for match in recall.matches if match.id == question)


@pytest.mark.parametrize("session", ["chat", None])
def test_a_stored_question_brings_its_reply(notes, session):
    turns = ("user", QUESTION), ("assistant", "The auditors check each row's total.")
    _, reply = chat(notes, *turns, session=session)
    best = notes.recall(QUESTION).matches[0]
    assert best.id == reply
    assert not best.low_confidence


def test_a_statement_leads_a_reply_that_says_nothing(notes):
    decision = notes.observe(DECISION, speaker="user", session_id="first")
    chat(notes, ("user", QUESTION), ("assistant", "Let me look."))
    assert notes.recall(QUESTION).matches[0].id == decision


def test_a_reply_is_found_after_a_burst_of_the_askers_lines(notes):
    *_, reply = chat(
        notes,
        ("Ana", "which gate does the ferry leave from?"),
        ("Ana", "sorry"),
        ("Ana", "lost my ticket lol"),
        ("Ben", "B4"),
    )
    assert notes.recall("Which gate does the ferry leave from?").matches[0].id == reply


def test_a_reply_outside_the_scope_stays_out(db):
    question, _ = chat(db, ("user", QUESTION), ("assistant", "The auditors ask for it."))
    assert [match.id for match in db.recall(QUESTION, speaker="user").matches] == [question]


def test_a_question_leads_if_it_is_asked_for_or_tells_something(notes):
    notes.observe(DECISION, speaker="user")
    question = notes.observe(QUESTION, speaker="user")
    assert notes.recall("Did I ask why we round VAT per line?").matches[0].id == question
    telling = notes.observe("Is Anna's birthday on 3 May a Sunday?", speaker="user")
    best = notes.recall("When is Anna's birthday?").matches[0]
    assert (best.id, best.low_confidence) == (telling, False)


@pytest.mark.parametrize(
    ("note", "cue"),
    [
        ("CI runs on Jenkins", "What do we use for CI?"),
        ("CI runs on Jenkins", "which CI do we use"),
        ("CI runs on Jenkins", "Which CI system do we have?"),
        ("Our CMS is Strapi", "What are we using as a CMS?"),
        ("Alerting goes through Opsgenie", "What do we use for alerting?"),
    ],
)
def test_a_short_note_is_trusted(notes, note, cue):
    id = notes.observe(note)
    best = notes.recall(cue).matches[0]
    assert best.id == id
    assert best.tier in (Tier.SIMILARITY, Tier.EXACT)


def test_a_question_about_a_name_that_no_memory_holds_is_doubted(notes):
    notes.observe("I booked the cottage in Cornwall last week", speaker="user")
    assert not notes.recall("When did I book the cottage in Cornwall?").low_confidence
    assert notes.recall("When did I book the cottage in Devon?").low_confidence


def test_the_frame_of_a_request_is_not_searched_for(notes):
    notes.observe("Give me a comprehensive summary of our conversations", speaker="user")
    id = notes.observe("The greenhouse has its glass now", speaker="user")
    cue = "Can you give me a comprehensive summary of the greenhouse across our conversations?"
    assert notes.recall(cue).matches[0].id == id


@pytest.mark.parametrize("cue", ["Which books did I finish?", "What books have I finished?"])
def test_a_list_gets_all_its_parts(notes, cue):
    told = [
        "Finished Piranesi last night, what a book",
        "I just finished reading Dune",
        "Finally got to the end of Middlemarch, a long book but worth it",
        "finished The Overstory on the train",
        "Done with Beloved. Best book this year",
    ]
    books = set()
    for month, text in enumerate(told, start=1):
        book, *_ = chat(
            notes,
            ("user", text),
            ("assistant", "Well done! Would you like some books like it to read next?"),
            ("user", "Not now. What should I cook tonight?"),
            ("assistant", "A risotto is quick. Finish it with butter."),
            session=f"month {month}",
            at=f"2025-0{month}-10",
        )
        books.add(book)
    recall = notes.recall(cue)
    assert books <= {match.id for match in recall.matches}
    assert all(text in recall.to_prompt() for text in told)


def hobbies(db, *opening, speaker="Emi"):
    chat(db, *opening, session="opening")
    (own,) = chat(db, (speaker, "My hobby is pottery"), session="second")
    chat(db, ("Elise", "My hobby is rowing"), session="third")
    return own


@pytest.mark.parametrize(
    "opening",
    [
        [("Elise", "Hi Kate!"), ("Emi", "hello"), ("Elise", "Thanks, Kate. Bye"), ("Emi", "bye")],
        [("Emi", "Everyone calls me Kate"), ("Elise", "ok")],
    ],
)
def test_a_speaker_is_found_by_the_name_that_they_are_called(db, opening):
    own = hobbies(db, *opening)
    assert db.recall("What is Kate's hobby?").matches[0].id == own


@pytest.mark.parametrize(
    ("speaker", "name"), [("Samantha", "Sam"), ("Sam", "Sammy"), ("Muhammed", "Mohamad")]
)
def test_a_speaker_is_found_by_a_short_form_or_another_spelling(db, speaker, name):
    own = hobbies(db, speaker=speaker)
    assert db.recall(f"What is {name}'s hobby?").matches[0].id == own


def test_a_speaker_is_found_by_a_given_alias(db):
    own = hobbies(db)
    db.concepts.add_alias("Emi", "Kate")
    assert db.recall("What is Kate's hobby?").matches[0].id == own


def test_somebody_who_is_only_talked_about_is_no_speaker(db):
    turns = ("Elise", "I saw Kate"), ("Emi", "oh"), ("Elise", "Kate took up chess"), ("Emi", "nice")
    hobbies(db, *turns)
    assert "kate" in db.recall("What is Kate's hobby?", trace=True).attention_trace.terms
