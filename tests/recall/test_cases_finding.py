"""Faults that users report against memory products: storing something and not finding it."""

import pytest

import agidb
from agidb import Tier
from agidb.types.prompt import estimate_tokens

NOTES = [
    "I am allergic to penicillin",
    "Ingrid is bringing the projector",
    "The conference is in Lisbon this year",
    "Had lunch with Marta at the noodle bar",
    "明天下午去图书馆还书",
    "我们周末去爬山",
    "We rented a flat in Málaga for August",
    "Вчера мы купили новые билеты в театр",
    "На выходных будет дождь",
    "मुझे कल बाज़ार से किताब खरीदनी है",
    "आज मौसम बहुत अच्छा है",
    "พรุ่งนี้ไปห้องสมุดคืนหนังสือ",
    "parseHttpHeader drops the trailing semicolon",
    "The HTTP client retries twice",
    "O'Neil's patch is in lib/x-ray.py",
    "The garage door sticks in cold weather",
    "Pump P-201 leaks at the flange",
    "Pump P-207 leaks at the seal",
    "To be or to do",
    "🎉🎉",
]


@pytest.fixture(scope="module", params=["lexical", "minilm"])
def notes(request, tmp_path_factory):
    with agidb.open(tmp_path_factory.mktemp("notes"), encoder=request.param) as db:
        db.observe_many(NOTES)
        yield db


@pytest.mark.parametrize(
    ("cue", "part"),
    [
        ("penicilin", "penicillin"),
        ("Ingird", "Ingrid"),
        ("Lisbn", "Lisbon"),
        ("who is bringnig the projetcor", "Ingrid"),
        ("图书馆", "图书馆"),
        ("还书", "还书"),
        ("malaga", "Málaga"),
        ("MA\u0301LAGA", "Málaga"),
        ("билет", "билеты"),
        ("ТЕАТРЕ", "театр"),
        ("किताब", "किताब"),
        ("ห้องสมุด", "ห้องสมุด"),
        ("parse_http_header", "parseHttpHeader"),
        ("parse http header", "parseHttpHeader"),
        ("o'neil's lib/x-ray.py AND (", "O'Neil"),
        ("P201", "P-201"),
        ("where does pump p-207 leak?", "P-207"),
        ("to be or to do", "To be"),
        ("🎉", "🎉"),
    ],
)
def test_finds_the_note_first(notes, cue, part):
    best = notes.recall(cue).matches[0]
    assert part in best.text
    assert not best.low_confidence


@pytest.mark.parametrize(
    "cue", ["What is my blood type?", "Where does Marta work?", "xqzvk plorf", "?!", "\0"]
)
def test_an_unanswerable_cue_gets_only_doubtful_matches(notes, cue):
    recall = notes.recall(cue)
    assert len(recall.matches) == 10
    assert all(match.low_confidence and match.tier is Tier.NEAREST for match in recall.matches)
    assert recall.low_confidence


def test_an_identifier_is_found_without_its_capitals(notes):
    assert "parseHttpHeader" in notes.recall("parsehttpheader").matches[0].text


@pytest.mark.model
def test_finds_by_meaning(open_db):
    db = open_db(encoder="minilm")
    db.observe_many(NOTES)
    assert db.recall("Which antibiotic must I avoid?").matches[0].text == NOTES[0]


@pytest.mark.model
@pytest.mark.parametrize(
    ("note", "cue"),
    [
        ("The automobile is parked behind the office.", "Where is the car?"),
        ("My physician lives in Leeds.", "Where does my doctor live?"),
    ],
)
def test_a_fact_is_found_under_another_word_for_its_subject(open_db, note, cue):
    db = open_db(encoder="minilm")
    db.observe_many([note, *NOTES])
    assert note in [match.text for match in db.recall(cue, k=2).matches]


def test_a_speaker_who_says_little_is_found_among_those_who_say_much(db):
    db.observe("We grew tomatoes on the balcony, and some beans", speaker="Odile")
    db.observe_many(
        {"text": f"tomatoes {n}", "speaker": "Piet", "session_id": str(n)} for n in range(1200)
    )
    found = db.recall("What did Odile say about tomatoes?", trace=True)
    assert found.attention_trace.gathered["terms, of the speaker"] == 1
    assert "Odile" in [match.speaker for match in found.matches]


def test_a_crowded_namespace_does_not_hide_a_weak_match_in_another(open_db):
    crowded, quiet = open_db(namespace="x", extractor=None), open_db(namespace="y")
    crowded.observe_many(f"the gate code is {number}" for number in range(5000))
    weak = quiet.observe("the fence needs paint")
    assert [match.episode_id for match in quiet.recall("gate code").matches] == [weak]


@pytest.mark.parametrize(("encoder", "count"), [("lexical", 5000), ("minilm", 600)])
def test_a_ticket_is_found_among_its_near_twins(open_db, encoder, count):
    db = open_db(encoder=encoder, extractor=None)
    db.observe_many(f"ticket {13000 + at} was closed after review" for at in range(count))
    best, second, *_ = db.recall("ticket 13377").matches
    assert (best.text[:12], best.tier, best.confidence) == ("ticket 13377", Tier.EXACT, 1.0)
    assert second.tier is not Tier.EXACT
    assert db.recall("what happened to ticket 13377?").matches[0].episode_id == best.episode_id
    assert db.recall("ticket 99999").tier_used is not Tier.EXACT


@pytest.mark.parametrize("encoder", ["lexical", "minilm"])
def test_one_sentence_at_the_end_of_a_long_text_is_the_snippet(open_db, encoder):
    db = open_db(encoder=encoder)
    db.observe_many(NOTES)
    sentence = "The spare key is under the flowerpot."
    filler = " ".join(f"Item {at} of the agenda was discussed at some length." for at in range(300))
    db.observe(f"{filler} {sentence}")
    best = db.recall("where is the spare key?").matches[0]
    assert (best.text, best.snippet) == (f"{filler} {sentence}", sentence)


def test_a_long_episode_does_not_crowd_out_the_others(db):
    db.observe(" ".join(f"The kiln reached {at} degrees during the firing." for at in range(2500)))
    db.observe_many(f"note {at} mentions a kiln" for at in range(12))
    assert len({match.episode_id for match in db.recall("kiln firing degrees").matches}) == 10


def test_repeats_collapse_into_their_latest(db):
    *_, latest = db.observe_many(["The boiler is in the attic."] * 300)
    db.observe("The boiler was serviced")
    best, other = db.recall("boiler in the attic").matches
    assert (best.episode_id, best.repeats, other.repeats) == (latest, 299, 0)


def test_a_reply_is_found_through_its_question(db):
    turns = ["Nice weather today.", "Which instrument did you learn at school?", "The oboe, badly."]
    db.observe_many(["The oboe, sadly.", *NOTES])
    for text, speaker in zip(turns, ["Ana", "Ben", "Ana"], strict=True):
        db.observe(text, speaker=speaker, session_id="walk")
        db.observe(f"meanwhile {len(text)}", session_id="elsewhere")
    found = [match.text for match in db.recall("What instrument did Ana learn?", k=2).matches]
    assert set(found) == set(turns[1:])


def test_the_named_speaker_leads(db):
    for speaker in ("Ana", "Ben", "Cleo"):
        db.observe("I baked a lemon cake", speaker=speaker)
    assert db.recall("What did Ben bake?").matches[0].speaker == "Ben"


def test_many_notes_on_one_topic_fit_the_budget_and_say_what_was_left_out(db):
    db.observe_many(f"Garden note {at}: the beds need mulch and water" for at in range(900))
    prompt = db.recall("garden beds", k=900, token_budget=400).to_prompt()
    shown = prompt.count("\n- ")
    assert estimate_tokens(prompt) <= 400
    assert shown > 3
    assert f"({shown} shown; left out: {900 - shown} for the budget.)" in prompt
