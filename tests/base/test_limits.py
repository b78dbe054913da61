"""Bad input is refused with its cause named, and changes nothing. Odd input is just text."""

import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agidb

KIB, MIB = 1 << 10, 1 << 20


def nested(depth):
    return functools.reduce(lambda inner, _: {"in": inner}, range(depth), 1)


def circular():
    value = {}
    value["self"] = value
    return value


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with agidb.open(tmp_path_factory.mktemp("limits"), encoder="lexical", timezone="UTC") as db:
        db.observe("The spare key is under the pot")
        yield db


@pytest.fixture
def unchanged(shared):
    before = shared.stats().counts
    yield shared
    assert shared.stats().counts == before


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"text": ""}, "text is blank"),
        ({"text": " \n\t\u3000"}, "text is blank"),
        ({"text": b"bytes"}, "text must be a str"),
        ({"text": "half \ud83d"}, "lone surrogate"),
        ({"text": "é" * (MIB // 2) + "x"}, "1 MiB"),
        ({"speaker": "\udc80"}, "speaker has a lone surrogate"),
        ({"session_id": 7}, "session_id must be a str"),
        ({"key": "k" * (4 * KIB + 1)}, "4 KiB"),
        ({"at": "next week"}, "ISO 8601"),
        ({"at": 1_700_000_000}, "at must be a datetime"),
        ({"at": "0001-01-01"}, "out of range"),
        ({"metadata": {"v": "x" * (64 * KIB - 7)}}, "64 KiB"),
        ({"metadata": nested(33)}, "32 deep"),
        ({"metadata": circular()}, "32 deep"),
        ({"metadata": {"v": float("nan")}}, "nan"),
        ({"metadata": {"v": {1, 2}}}, "holds a set"),
        ({"metadata": {"v": "\ud800"}}, "lone surrogate"),
        ({"metadata": {1: "v"}}, "str keys"),
        ({"metadata": ["v"]}, "must be a dict"),
        ({"facts": ("Ana", "likes", "tea")}, "list of those"),
        ({"facts": [{"subject": "Ana", "predicate": "likes"}]}, "'object'"),
        ({"sesion_id": "s"}, "'sesion_id'.*'session_id'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_observe_refuses(unchanged, arguments, says):
    with pytest.raises(agidb.InputError, match=says):
        unchanged.observe(**{"text": "fine", **arguments})


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"cue": " "}, "cue is blank"),
        ({"cue": "\ud83d"}, "lone surrogate"),
        ({"cue": "x" * (64 * KIB + 1)}, "64 KiB"),
        ({"k": 0}, "1 or more"),
        ({"k": 10_001}, "10,000"),
        ({"k": 2.5}, "whole number"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "until .* before since"),
        ({"min_confidence": float("nan")}, "from 0 to 1"),
        ({"tier_floor": "best"}, "exact, similarity"),
        ({"where": "tag=a"}, "must be a dict"),
        ({"asof": "2024-01-01"}, "'asof'.*'as_of'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_recall_refuses(shared, arguments, says):
    with pytest.raises(agidb.InputError, match=says):
        shared.recall(**{"cue": "key", **arguments})


@pytest.mark.parametrize(
    "call",
    [
        lambda db: db.observe_many("one text"),
        lambda db: db.observe_many({"text": "one item"}),
        lambda db: db.observe_many(["fine"], progress=True),
        lambda db: db.between("2024-02-01", "2024-01-01"),
        lambda db: db.get(7),
        lambda db: db.supersede(next(db.between()).id, " "),
    ],
)
def test_the_other_calls_refuse(unchanged, call):
    with pytest.raises(agidb.InputError):
        call(unchanged)


def test_values_at_the_limits_are_accepted(db):
    text = "The kayak is blue.".ljust(MIB - 2) + "é"
    for metadata in (nested(32), {"v": "x" * (64 * KIB - 8)}):
        episode = db.get(db.observe(text, metadata=metadata))
        assert (episode.text, episode.metadata) == (text, metadata)
    cue = " ".join(f"w{n}" for n in range(20_000))[: 64 * KIB]
    assert db.recall(cue, k=10_000, where=nested(32)).matches[0].text == text


def assert_verbatim(db, text):
    labels = {"speaker": text, "session_id": text, "source": text}
    episode = db.get(db.observe(text, metadata={text: text}, **labels))
    assert (episode.text, episode.speaker, episode.metadata) == (text, text, {text: text})
    (match,) = db.recall(text, where={text: text}, **labels).matches
    assert match.text == text
    assert match.snippet in text


@pytest.mark.parametrize(
    "text",
    [
        *("\0", "a\0b", "\ufeff", "\u200b", "\u0301", "e\u0301 é", "\uffff\U0010ffff", "İß\r\n"),
        *(
            "...",
            "the",
            "👩‍👩‍👧",
            "o'neil's lib/x-ray.py AND (",
            '"; DROP TABLE terms; --',
            "%_*{0}\\",
        ),
    ],
    ids=ascii,
)
def test_awkward_text_comes_back_verbatim(shared, text):
    assert_verbatim(shared, text)


@given(st.text(max_size=60).filter(str.strip))
def test_any_text_comes_back_verbatim(shared, text):
    assert_verbatim(shared, text)
