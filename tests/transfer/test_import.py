"""Importing files: formats, repeats, untidy files and refusals."""

import json
import tracemalloc
from datetime import UTC, datetime
from functools import partial

import pytest
from import_samples import lines, saved_and_imported, store_in

import agidb
from agidb._transfer.importers import json_stream
from agidb._transfer.importers.json_stream import read_records
from agidb._transfer.importers.text_stream import text_chunks
from agidb._transfer.importers.timestamps import DateParser

CHAT = [
    {"speaker": "Zoë", "text": "Café at nine – “sharp”", "at": "2025-03-14T09:30:00Z"},
    {"speaker": "Ben", "text": "Fine", "at": "2025-03-14T09:31:00Z"},
]


@pytest.fixture
def db(tmp_path):
    with store_in(tmp_path) as db:
        yield db


@pytest.fixture
def load(db, tmp_path):
    return partial(saved_and_imported, db, tmp_path)


def test_fields_under_other_names_and_the_rest_as_metadata(db, load):
    record = {
        "Role": "user",
        "NAME": "Ana",
        "Content": [{"type": "text", "text": "one"}, {"type": "image"}, "two"],
        "timestamp": 1741944600000,
        "sessionId": 7,
        "metadata": {"topic": "x"},
        "topic": "y",
        "facts": [["Ana", "speaks", "Greek"]],
    }
    assert load(lines([record])) == agidb.ImportReport("messages", 1, 0, ())
    (episode,) = db.between()
    assert (episode.text, episode.speaker) == ("one\ntwo", "Ana")
    assert episode.at == datetime(2025, 3, 14, 9, 30, tzinfo=UTC)
    assert (episode.provenance.session_id, episode.provenance.source) == ("7", "chat.jsonl")
    assert episode.metadata == {"Role": "user", "topic": "x", "record.topic": "y"}
    assert db.facts.find("Ana")[0].object == "Greek"


def test_a_date_and_a_time_in_separate_fields(db, load):
    load(lines([{"text": "x", "date": "14 March 2025", "time": "9:30 pm"}]))
    assert next(db.between()).at == datetime(2025, 3, 14, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "content",
    [
        *(lines(CHAT).encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *(lines(CHAT).replace("\n", end) for end in ("\r\n", "\r", "\n \n\n", "\n\ufeff")),
        lines(CHAT).rstrip(),
        json.dumps(CHAT),
        json.dumps(CHAT, indent=2),
        "".join(json.dumps(record, indent=2) for record in CHAT),
    ],
    ids=range(12),
)
def test_an_untidy_file_reads_like_a_clean_one(load, content):
    load(lines(CHAT))
    assert load(content, "renamed") == agidb.ImportReport("messages", 0, 2, ())


def test_only_what_is_new_is_added_and_identical_lines_are_two_messages(load):
    hello, yes = {"text": "hello"}, {"text": "yes"}
    assert load(lines([hello, yes])).added == 2
    assert load(lines([hello, yes, yes])).added == 1
    report = load(lines([hello, {"text": "inserted"}, yes, yes, yes]))
    assert (report.added, report.already_stored) == (2, 3)
    assert load(lines([{"text": "another chat"}, yes]), "other.jsonl").added == 2


def test_a_given_key_is_the_episodes_key(db, load):
    db.observe("one", key="a")
    assert load(lines([{"text": "one", "key": "a"}])).already_stored == 1
    with pytest.raises(agidb.ConflictError, match=r"chat\.jsonl, line 2: .*'a'"):
        load(lines([{"text": "new"}, {"text": "changed", "key": "a"}]))


def test_blank_messages_are_reported_and_progress_counts_the_others(load):
    told = []
    content = lines([{"text": " "}, {"text": "one"}, {"content": None}])
    report = load(content, progress=lambda *counts: told.append(counts))
    assert report.skipped == ("line 1: no text", "line 3: no text")
    assert told == [(0, 1), (1, 1)]


def test_locomo(db, load):
    def sample(name):
        turn = {"speaker": "Ana", "dia_id": "D1:1", "text": "Look", "blip_caption": "a dog"}
        conversation = {
            "session_10": [{"speaker": "Ben", "dia_id": "D10:1", "text": "Later"}],
            "session_10_date_time": "12:05 am on 9 May, 2023",
            "session_1": [turn],
            "session_1_date_time": "1:56 pm on 8 May, 2023",
        }
        return {"sample_id": name, "conversation": conversation, "session_summary": {"a": "No"}}

    content = json.dumps([sample("a"), sample("b")])
    assert load(content) == agidb.ImportReport("locomo", 4, 0, ())
    assert load(content).added == 0
    episodes = list(db.between())
    assert len({episode.provenance.session_id for episode in episodes}) == 4
    first = episodes[0]
    assert (first.text, first.speaker) == ("Look [shares a dog]", "Ana")
    assert (first.at, first.metadata) == (
        datetime(2023, 5, 8, 13, 56, tzinfo=UTC),
        {"dia_id": "D1:1"},
    )


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b'{"text": "cut"\n{"text": "next"}', "not valid JSON"),
        (b"speaker,text", "JSON object"),
        (b'{"txet": "x"}', "no 'text'.*'txet'"),
        (b'{"text": {"a": 1}}', "write a string"),
        (b'{"text": "\\ud800"}', "surrogate"),
        (b'{"text": "x", "at": "03/04/2025"}', "ambiguous.*2025-04-03 or 2025-03-04"),
        (b'{"text": "x", "at": "soon"}', "'soon'"),
        (b'{"text": "x", "facts": [["a", "b"]]}', "not a fact"),
        (b'{"text": "x", "a": ' + b"[" * 100_000, "too deep"),
        (b'{"text": "' + b"x" * (2 << 20) + b'"}', "1 MiB"),
        (b'{"text": "' + b"x" * (4 << 20), "64 MiB"),
        ('{"text": "привет"}'.encode("cp1251"), "save it as UTF-8"),
        ('{"text": "é'.encode() + b' \xe9"}', "save it as UTF-8"),
        ('{"text": "日本'.encode() + b' \xe9"}', "save it as UTF-8"),
        (b'[{"text": "x"}', "no closing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_named_and_nothing_is_stored(db, load, bad, cause, monkeypatch):
    monkeypatch.setattr(json_stream, "MAX_RECORD_CHARACTERS", 3 << 20)
    with pytest.raises(agidb.InputError, match=rf"chat\.jsonl, line 3: .*{cause}"):
        load(b'{"text": "good"}\n\n' + bad)
    assert list(db.between()) == []


def test_what_is_not_a_file_of_records_is_refused(db, load, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    for path, cause in [(empty / "missing", "no file"), (empty, "no files"), (3, "a str")]:
        with pytest.raises(agidb.InputError, match=cause):
            db.import_from(path)
    with pytest.raises(agidb.InputError, match="no records"):
        load("\n")


def test_records_are_streamed_whole_across_chunks(tmp_path):
    record = {"text": "é🙂\n" * 300, "n": [-1.5e-7, True, None]}
    path = tmp_path / "large.jsonl"
    path.write_text((json.dumps(record) + "\n") * 1000)
    tracemalloc.start()
    same = sum(read.fields == record for read in read_records(text_chunks(lambda: path.open("rb"))))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert same == 1000
    assert peak < path.stat().st_size / 4
    assert [read.fields for read in read_records(iter(json.dumps([record] * 2)))] == [record] * 2


@pytest.mark.parametrize(
    ("spelling", "meaning"),
    [
        *((day, "2025-03-14") for day in ("2025/3/14", "14.03.2025", "3/14/2025", "14-Mar-2025")),
        *((day, "2025-03-14") for day in ("45730", "14/03/25", "3/14/25", "14-Mar-25")),
        *((day, "2025-03-14") for day in ("Friday, March 14th, 2025", "2025年3月14日", 20250314)),
        *((count, "2025-03-14T09:30Z") for count in (1741944600, "1741944600", 1741944600e3)),
        ("Fri, 14 Mar 2025 09:30:00 +0100", "2025-03-14T09:30+01:00"),
        ("Fri Mar 14 09:30:00 UTC 2025", "2025-03-14T09:30Z"),
        ("Fri Mar 14 2025 09:30:00 GMT-0500 (Central Daylight Time)", "2025-03-14T09:30-05:00"),
        ("2025-03-14 09:30:00.5 UTC", "2025-03-14T09:30:00.5Z"),
        ("45730.3958333333", "2025-03-14T09:30"),
        ("3/3/2025 12:05 AM", "2025-03-03T00:05"),
        ("14 Sept 2025 at 3pm", "2025-09-14T15:00"),
    ],
)
def test_spellings_of_a_time(spelling, meaning):
    assert DateParser().parse(spelling).isoformat() == datetime.fromisoformat(meaning).isoformat()


@pytest.mark.parametrize(
    "spelling",
    ["31/02/2025", "March 2025", "9:30", "14 Mar 2025 9:30 CST", 45730, True],
)
def test_a_time_that_would_need_a_guess_is_refused(spelling):
    with pytest.raises(agidb.InputError, match="cannot read the time"):
        DateParser().parse(spelling)
