"""Cues that ask for the latest of something."""

import pytest

import agidb

DIARY = [
    ("2025-01-04", "I went swimming"),
    ("2025-01-09", "I read the book Piranesi"),
    ("2025-01-20", "Got a haircut"),
    ("2025-02-01", "My last name is Haddad"),
    ("2025-02-11", "I went swimming at the lido with Ana"),
    ("2025-02-20", "The last chapter of the thesis is on enzymes"),
    ("2025-03-02", "Went swimming before work, twenty lengths in the cold"),
    ("2025-03-09", "Finished reading a long book about the Medici"),
    ("2025-03-15", "Had a haircut at the new place on the corner, too short"),
    ("2025-04-01", "The first chapter of the thesis is on yeast"),
    ("2025-04-05", "Should I go swimming?"),
    ("2025-04-08", "Last time was the most recent and the latest, I suppose"),
    ("2025-04-09", "The boiler needs a service"),
]


@pytest.fixture(scope="module", params=["lexical", "minilm"])
def diary(request, tmp_path_factory):
    with agidb.open(tmp_path_factory.mktemp("diary"), encoder=request.param) as db:
        for at, text in DIARY:
            db.observe(text, at=at)
        yield db


@pytest.mark.parametrize(
    ("cue", "word"),
    [
        ("when did I last go swimming?", "twenty"),
        ("When was the last time I went swimming?", "twenty"),
        ("where did I swim most recently", "twenty"),
        ("my latest haircut", "corner"),
        ("when was my last haircut?", "corner"),
        ("what was the last book I read?", "Medici"),
        ("what is my last name?", "Haddad"),
        ("what is the last chapter about?", "enzymes"),
        ("last time", "suppose"),
    ],
)
def test_the_newest_good_match_leads(diary, cue, word):
    assert word in diary.recall(cue).matches[0].text


def test_the_latest_is_within_the_filters(diary):
    assert "lido" in diary.recall("when did I last swim?", as_of="2025-02-28").matches[0].text


def test_the_newest_is_found_among_more_than_k(db):
    for day in range(1, 29):
        db.observe(
            f"Watered the fern with {day}0 ml" + " again" * (day // 9), at=f"2025-02-{day:02}"
        )
    recall = db.recall("when did I last water the fern?", k=1, trace=True)
    assert "280 ml" in recall.matches[0].text
    assert recall.attention_trace.candidates[0].signals["newest"] > 0
