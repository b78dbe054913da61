"""Importing other programs' exports, tables, notes, folders and archives."""

import json
import os
import random
import tracemalloc
import zipfile
from datetime import UTC, datetime
from functools import partial

import import_samples as samples
import pytest
from click.testing import CliRunner
from import_samples import counts, current, lines, save, zipped

import agidb
from agidb._transfer.importers import documents
from agidb.cli import main

AT = datetime(2025, 3, 14, 9, 30, tzinfo=UTC)
TABLE = 'Date,Speaker,Text\n2025-03-14,Zoë,"Café, at ""nine"""\n2025-04-03,Ben,Fine\n'


@pytest.fixture
def db(tmp_path):
    with samples.store_in(tmp_path) as db:
        yield db


@pytest.fixture
def load(db, tmp_path):
    return partial(samples.saved_and_imported, db, tmp_path)


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("chatgpt", [samples.chatgpt()]),
        ("chatgpt", {"conversations": [samples.chatgpt() | {"current_node": None}]}),
        ("chatgpt", zipped({"x/conversations.json": [samples.chatgpt()]})),
        ("claude-ai", [samples.claude_ai()]),
        ("claude-code", lines(samples.claude_code())),
    ],
    ids=range(5),
)
def test_a_conversation_keeps_its_times_speakers_and_session(db, load, format, content):
    assert load(content, "download").format == format
    said = [(one.speaker, one.text, (one.at - AT).total_seconds()) for one in db.between()]
    assert said == [("user", "I live in Lisbon", 0), ("assistant", "Lovely", 60.5)]
    assert {one.provenance.session_id for one in db.between()} == {"c1"}
    assert counts(load(content, "again"))[:3] == (0, 0, 2)


def test_shards_are_read_and_the_rest_of_an_export_is_accounted_for(db, load, tmp_path):
    files = {
        "conversations-000.json": [samples.chatgpt("a"), {"title": "Broken"}],
        "conversations-001.json": [samples.chatgpt("b") | {"is_do_not_remember": True}],
        "conversations-002.json": [samples.chatgpt("c"), samples.chatgpt("a")],
        "message_feedback.json": [{"content": "{}"}],
        "chat.html": "<p>",
    }
    report = load(zipped(files), "export.zip")
    assert counts(report)[:3] == (4, 0, 2)
    for expected in (
        "chat.html: it is not JSON",
        "message_feedback.json: it lies among chatgpt files",
        "conversations-000.json, line 1, record 1: 3 message(s) of tools",
        "conversations-000.json, line 1, record 2: the conversation has no 'mapping'",
        "conversations-001.json, line 1, record 1: the conversation is marked",
    ):
        assert any(entry.startswith(expected) for entry in report.skipped), expected
    save(tmp_path / "unpacked/conversations.json", [samples.chatgpt("a", title="Renamed")])
    assert counts(db.import_from(tmp_path / "unpacked"))[:3] == (0, 0, 2)


def test_chatgpts_citations_and_entities_read_as_they_were_shown(db, load):
    export = samples.chatgpt()
    export["mapping"]["a"]["message"]["content"]["parts"] = [
        '\ue203Try \ue200entity\ue202["place", "Alfama", 0]\ue201.\ue204'
        " \ue200cite\ue202turn0search3\ue202turn0search8\ue201"
        " See \ue200url\ue202the map\ue202turn0search1\ue201.\ue200entity\ue202[oops\ue201"
    ]
    load([export])
    assert current(db)[1] == "Try Alfama. See the map."


@pytest.mark.parametrize("is_linked", [True, False])
def test_a_message_that_was_edited_in_claude_is_left_out(db, load, is_linked):
    export, root = samples.claude_ai(), "00000000-0000-4000-8000-000000000000"
    turns = export["chat_messages"]
    turns.insert(0, {"uuid": "0", "sender": "human", "text": "I live in Lisburn"})
    for turn, parent in zip(turns, [root, root, "1" if is_linked else "lost"], strict=True):
        turn["parent_message_uuid"] = parent
    assert counts(load([export])) == ((2, 0, 0, 1) if is_linked else (3, 0, 0, 0))
    assert ("I live in Lisburn" in current(db)) != is_linked


def test_a_prompt_typed_while_claude_works_is_kept_and_an_agents_message_is_not(db, load):
    def queued(prompt, **more):
        attachment = {"type": "queued_command", "prompt": prompt, **more}
        return {"type": "attachment", "sessionId": "c1", "attachment": attachment}

    records = samples.claude_code()
    peer = {"origin": {"kind": "peer"}}
    records += [
        {"type": "queue-operation", "operation": "enqueue", "content": "Use tabs"},
        queued("Use tabs", commandMode="prompt", origin={"kind": "human"}),
        queued([{"type": "text", "text": "And no emoji"}]),
        queued("The build ended", commandMode="task-notification"),
        queued("I am another agent", commandMode="prompt", **peer),
        records[1] | {"uuid": "3", "message": {"content": "I live in a container"}} | peer,
    ]
    load(lines(records))
    said = {one.text for one in db.between(speaker="user")}
    assert said == {"I live in Lisbon", "Use tabs", "And no emoji"}


def test_claudes_own_memory(db, load):
    load([{"conversations_memory": "Ana is a vet.\n\nShe runs.", "project_memories": {"p": "Go"}}])
    assert current(db) == ["Ana is a vet.", "She runs.", "Go"]


def test_transcripts_are_masked_and_share_their_keys_with_the_hooks(db, tmp_path):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    content = lines(samples.claude_code(f"Push with {token}")) + "oops\n" + '{"type": "us'
    save(tmp_path / "projects/-shop/c1.jsonl", content)
    save(tmp_path / "projects/-shop/c1/tool-results/1.txt", token)
    db.observe("Lovely", key="claude-code:2", metadata={"stored": "by a hook"})
    with pytest.warns(agidb.SecretWarning):
        report = db.import_from(tmp_path / "projects")
    assert counts(report) == (1, 0, 1, 4)
    assert "-shop/c1.jsonl, line 5: it is not in Claude Code's format" in report.skipped
    assert current(db)[0].startswith("Push with")
    assert token not in "".join(current(db))


def test_turns_that_the_hooks_stored_for_a_project_are_not_imported_again(load, tmp_path):
    with agidb.open(tmp_path / "store", namespace="shop") as project:
        project.observe("Lovely", key="claude-code:2")
        project.unlearn(ids=[project.observe("Hi", key="claude-code:1")], reason="t", erase=True)
    report = load(lines(samples.claude_code()))
    assert counts(report)[:3] == (0, 0, 1)
    assert any(one.startswith("line 2: was erased") for one in report.skipped)


def test_the_memory_servers_relations_are_facts(db, load):
    assert load(lines(samples.mcp_memory("Drinks green tea", "Runs"))).format == "mcp-memory"
    assert {("works_at", "Acme"), ("is", "person")} <= {
        (fact.predicate, fact.object) for fact in db.facts.find("Ana")
    }
    assert counts(load(lines(samples.mcp_memory("Drinks black tea", "Runs")))) == (0, 1, 3, 0)
    assert "Ana: Drinks black tea" in current(db)


def test_mem0_and_its_updates(db, load):
    assert counts(load(samples.mem0())) == (2, 0, 0, 0)
    first = next(db.between())
    assert (first.text, first.at, first.speaker) == ("Likes tea", AT, "ana")
    assert first.metadata["topic"] == "food"
    assert db.facts.find("ana", "works_at")[0].object == "acme"
    assert counts(load(samples.mem0("Likes coffee", "2025-05-01T00:00Z"), "new")) == (0, 1, 1, 0)
    assert load(samples.mem0()["results"]).skipped[0].endswith("the store has a later version")
    assert current(db)[0] == "Likes coffee"


def test_a_vaults_tombstones_supersessions_and_ended_edges_apply(db, tmp_path):
    observations = [
        samples.observation("a", "We use MySQL"),
        samples.observation("b", "Backups are manual"),
        samples.observation("c", "A secret"),
        samples.observation("d", "We use managed Postgres", "a", "b"),
        {"_tombstone": True, "guid": "c"},
    ]
    ended = samples.edge(is_active=0, valid_until="2025-02-01 10:00:00")
    save(tmp_path / "vault/observations.jsonl", lines(observations))
    save(tmp_path / "vault/graph.jsonl", lines([samples.edge(), ended]))
    assert counts(db.import_from(tmp_path / "vault")) == (2, 1, 0, 3)
    assert current(db) == ["Shop uses Redis", "We use managed Postgres"]
    assert db.facts.find("Shop") == []
    assert db.facts.find("Shop", as_of="2025-01-15")[0].object == "Redis"
    assert counts(db.import_from(tmp_path / "vault")) == (0, 0, 3, 3)


def test_lists_of_messages_inside_records(db, load):
    def chat(*texts):
        turns = [{"role": "user", "content": text} for text in texts]
        return {"messages": [*turns, {"role": "assistant", "tool_calls": []}]}

    report = load(lines([chat("One", "yes"), chat("Two", "yes") | {"created": samples.T}]))
    assert report.skipped == ("line 1, message 3: no text", "line 2, message 3: no text")
    assert len({one.provenance.session_id for one in db.between()}) == 2
    assert [one.text for one in db.between(end="2025-03-15")] == ["Two", "yes"]


@pytest.mark.parametrize(
    "content",
    [
        *(TABLE.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")),
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("Date,Speaker,Text", " DATE , speaker,text,,"),
        "My notes,,\n,,\n\n" + TABLE.replace("\n2025-04", "\n,,\nDate,Speaker,Text\n2025-04"),
        'sep=;\nText;Speaker;Date\n"Café, at ""nine""";Zoë;14.03.2025\nFine;Ben;03.04.2025',
        'Date\tSpeaker\tText\n3/14/25\tZoë\tCafé, at "nine"\n4/3/25\tBen\tFine\n',
        ',Date,Speaker,Text\n0,14 Mar 2025,Zoë,"Café, at ""nine"""\n1,"April 3, 2025",Ben,Fine',
    ],
    ids=range(9),
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(db, load, content):
    assert load(TABLE, "clean.csv") == agidb.ImportReport("csv", 2, 0, ())
    assert current(db) == ['Café, at "nine"', "Fine"]
    assert counts(load(content, "saved.txt"))[:3] == (0, 0, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Datum,Wer\n1,2", "line 1: no header has a Text"),
        ("Speaker,Text\nAna,Fine\nBen,Well, no", "line 3: it has more cells"),
        ('Speaker,Text\nAna,"Open\nBen,Next', "line 2: its quotes"),
        ("Date,Text\n03/03/2025,a\n03/04/2025,b", "line 3: .*ambiguous.*--day-first"),
        ("Date,Text\n03/04/2025,a\n13/04/2025,b\n04/13/2025,c", "line 2: .*disagree"),
    ],
)
def test_a_table_that_would_need_a_guess_is_refused(db, load, content, cause):
    with pytest.raises(agidb.InputError, match=rf"t\.csv, {cause}"):
        load(content, "t.csv")
    assert current(db) == []


def test_the_order_of_day_and_month_is_inferred_or_given(db, load):
    load("Date,Text\n03/04/2025,a\n13/04/2025,b", "inferred.csv")
    load("Date,Text\n03/04/2025,c", "given.csv", day_first=False)
    assert [(one.text, one.at.month) for one in db.between()] == [("c", 3), ("a", 4), ("b", 4)]
    with pytest.raises(agidb.InputError, match="with the month first"):
        load("Date,Text\n13/04/2025,b", "wrong.csv", day_first=False)


def test_a_note_that_names_columns_is_no_table(load):
    assert load("The form needs these:\nname, date, comment\nAsk Ben", "a.txt").format == "notes"


def test_notes(db, tmp_path):
    code = "```\n# no heading\n\nx = 1\n```"
    front = "---\nDate: '14 March 2025'\nauthor: Ana\ntags:\n  - a\n  - b\n---\n"
    save(tmp_path / "n/a.md", f"{front}# Boiler\nIt leaks.\nBadly.\n\n- Call\n- Pay\n\n{code}")
    save(tmp_path / "n/days/2025-03-15.txt", "Ran.\r\n\r\n## 16 March 2025\r\nSwam.")
    os.utime(save(tmp_path / "n/old.md", "[[Link]] first"), (samples.T, samples.T))
    save(tmp_path / "n/empty.md", "")
    save(tmp_path / "n/russian.txt", "привет".encode("cp1251"))
    save(tmp_path / "n/.obsidian/app.json", {"text": "settings"})
    report = db.import_from(tmp_path / "n")
    assert [(one.at.day, one.text) for one in db.between()] == [
        *((14, f"Boiler\n{text}") for text in ("It leaks.\nBadly.", "- Call", "- Pay", code)),
        (14, "old\nLink first"),
        (15, "Ran."),
        (16, "16 March 2025\nSwam."),
    ]
    first = next(db.between())
    assert (first.speaker, first.provenance.source) == ("Ana", "a.md")
    assert first.metadata["tags"] == "a, b"
    places = [entry.partition(":")[0] for entry in report.skipped]
    assert places == [".obsidian", "russian.txt, line 1", "empty.md, line 1"]
    assert counts(db.import_from(tmp_path / "n/days"))[:3] == (0, 0, 2)


@pytest.mark.skipif(os.name != "posix", reason="links need privileges")
def test_no_link_is_followed(db, tmp_path):
    outside = save(tmp_path / "outside/private.md", "Private")
    save(tmp_path / "n/a.md", "Mine")
    (tmp_path / "n/file.md").symlink_to(outside)
    (tmp_path / "n/folder").symlink_to(outside.parent)
    os.mkfifo(tmp_path / "n/pipe.md")
    assert counts(db.import_from(tmp_path / "n")) == (1, 0, 0, 3)
    assert current(db) == ["Mine"]


def test_an_archives_limits(db, load, monkeypatch):
    files = {"a.md": "Fine", "inner.zip": "PK", "d/" * 33 + "b.md": "Deep", "../c.md": "Up"}
    assert counts(load(zipped(files), "a.zip")) == (1, 0, 0, 3)
    with pytest.raises(agidb.LimitError, match="200 times its size"):
        load(zipped({"a.md": " " * (17 << 20)}), "a.zip")
    with pytest.raises(agidb.InputError, match="download it again"):
        load(zipped(files)[:100], "a.zip")
    with pytest.raises(agidb.InputError, match="save it as CSV"):
        load(zipped({"[Content_Types].xml": ""}), "a.xlsx")
    with pytest.raises(agidb.InputError, match=r"nothing in it.*unusual way"):
        load(zipped({zipfile.ZipInfo("a.md"): "x"}).replace(b"\x14\0\0\0\0\0", b"\x14\0\1\0\0\0"))
    monkeypatch.setattr(documents, "MAX_FILES", 3)
    with pytest.raises(agidb.LimitError, match="limit of 3 files"):
        load(zipped(files), "a.zip")


def test_a_large_export_is_streamed(db, tmp_path):
    words = random.Random(0).randbytes(15_000).hex(" ")
    items = [{"id": str(number), "memory": words} for number in range(400)]
    path = save(tmp_path / "all.json", {"results": items})
    db.import_from(save(tmp_path / "warm.json", samples.mem0()), dry_run=True)
    tracemalloc.start()
    report = db.import_from(path, dry_run=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert report.added == 400
    assert peak < path.stat().st_size / 4


def test_the_commands_flags(tmp_path):
    def run(*flags):
        store = ("--db", str(tmp_path / "store"), "--encoder", "lexical", "--timezone", "UTC")
        return CliRunner().invoke(main, ["import", str(file), *store, *flags])

    file = save(tmp_path / "t.csv", "Date,Text\n03/04/2025,Rain")
    assert "--month-first" in run().stderr
    assert run("--day-first", "--month-first").exit_code == 2
    assert run("--day-first", "--dry-run").stdout.startswith("Would add 1 message")
    assert not (tmp_path / "store").exists()
    assert run("--month-first").stdout.startswith("Added 1 message")
    assert json.loads(run("--month-first", "--dry-run", "--json").stdout)["already_stored"] == 1
    with samples.store_in(tmp_path) as db:
        assert next(db.between()).at.month == 3


@pytest.mark.parametrize(
    ("name", "content", "day"),
    [
        ("slack.json", '[{"user": "U1", "text": "Hi", "ts": "1710400000.0001"}]', "2024-03-14"),
        ("n.md", "# Meeting 2025-03-14\n\n## Actions\n\nHi", "2025-03-14"),
        ("n.md", "# Call (March 14th, 2025) with Ana\n\nHi", "2025-03-14"),
        ("2025-01-02.md", "# Trip on 2025-03-14\n\nHi", "2025-01-02"),
        ("n.md", "# Due 2025-12-01\n\nHi", "2025-06-15"),
    ],
)
def test_times_in_ts_and_within_headings(db, tmp_path, name, content, day):
    saved = datetime(2025, 6, 15, 12, tzinfo=UTC).timestamp()
    os.utime(path := save(tmp_path / name, content), (saved, saved))
    db.import_from(path)
    assert [str(one.at.date()) for one in db.between()] == [day]
