"""Whatever a file holds, an import gives a report or a clear refusal."""

import csv
import io
import json
from contextlib import suppress
from copy import deepcopy

import import_samples as samples
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agidb
from agidb._transfer.importers.timestamps import DateParser

RECORDS = [
    [samples.chatgpt()],
    [samples.claude_ai(), {"conversations_memory": "A", "project_memories": {"p": "B"}}],
    samples.claude_code(),
    samples.mcp_memory("Runs"),
    [samples.mem0()],
    [samples.observation("a", "One"), samples.observation("b", "Two", "a")],
    [samples.edge(valid_until="2025-02-01"), {"kind": "node", "name": "A", "description": "B"}],
    [{"id": 1, "messages": [{"role": "user", "content": [{"text": "Hi"}], "at": samples.T}]}],
    [{"text": "Hi", "key": "k", "facts": [["a", "b", "c"]], "metadata": {"a": 1}}],
]
FILES = {
    "a.csv": b'sep=;\nTitle\nDate;Speaker;Text\n14/03/2025 9:30;Ana;"a;b"\n',
    "a.md": b"---\ndate: 2025-03-14\ntags:\n - a\n---\n# A\n\n- b\n```\nc\n```\n",
    "a.json": json.dumps(samples.mem0()).encode(),
    "a.zip": samples.zipped({"a/b.md": "Hello", "c.csv": "Text\nHello"}),
}
ODD = st.sampled_from(
    [None, True, 0, -1, 1e300, 10**30, "", "a", "\ud800", "0001-01-01", "x" * 5000]
)
VALUES = ODD | st.lists(ODD, max_size=2) | st.dictionaries(st.sampled_from(["text", "a"]), ODD)
MANY = settings(max_examples=settings().max_examples * 6)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    with samples.store_in(folder := tmp_path_factory.mktemp("fuzz")) as db:
        yield db, folder


def attempt(scratch, content, name):
    with suppress(agidb.InputError, agidb.ConflictError):
        report = samples.saved_and_imported(*scratch, content, name)
        assert all(": " in entry for entry in report.skipped)
        again = samples.saved_and_imported(*scratch, content, name)
        assert (again.added, again.superseded) == (0, 0)


def slots(value):
    for name in value if isinstance(value, dict) else range(len(value)):
        yield value, name
        if isinstance(value[name], dict | list):
            yield from slots(value[name])


@MANY
@given(st.sampled_from(RECORDS), st.data())
def test_any_field_may_hold_anything(scratch, records, data):
    places = list(slots(records := json.loads(json.dumps(records))))
    for _ in range(2):
        holder, name = places[data.draw(st.integers(0, len(places) - 1))]
        holder[name] = deepcopy(data.draw(VALUES))
    attempt(scratch, "".join(f"{json.dumps(record)}\n" for record in records), "a.jsonl")


@MANY
@given(st.sampled_from(sorted(FILES)), st.data())
def test_any_bytes_may_be_damaged(scratch, name, data):
    content = bytearray(FILES[name])
    marks = st.sampled_from([bytes([mark]) for mark in b'"\n\r;#-[]{}`\0\xff'])
    for _ in range(2):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 2))] = data.draw(
            marks | st.binary(max_size=2)
        )
    attempt(scratch, bytes(content), name)


@given(
    st.lists(st.text('ab é,;\t"\n#=', min_size=1).map(str.strip).filter(bool), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, delimiter, encoding):
    rows = [["Speaker", "Text"], *(["Ana", text] for text in texts)]
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows(rows)
    with samples.store_in(folder := tmp_path_factory.mktemp("table")) as db:
        samples.saved_and_imported(db, folder, buffer.getvalue().encode(encoding), "a.csv")
        assert samples.current(db) == texts


@MANY
@given(st.dates().filter(lambda day: day.year > 999), st.booleans(), st.sampled_from("/.-"))
def test_a_numbered_day_is_read_rightly_or_doubted(day, day_first, mark):
    parts = (day.day, day.month) if day_first else (day.month, day.day)
    text, dates = mark.join(map(str, (*parts, day.year))), DateParser()
    assert DateParser(day_first).parse(text).date() == day
    assert dates.parse(text).date() == day or dates.doubt
