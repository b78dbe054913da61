"""Chats between people, and agents' transcripts: speakers, times and who the user is."""

import json
import subprocess
import sys

import import_samples as samples
import pytest
from import_samples import T, counts, lines, save, saved_and_imported, zipped

import agidb

CHAT = "14/03/2025, 09:30 - Otto: I live in Tartu\n14/03/2025, 09:31 - Ilse: I live in Graz\n"
SLACK_DAY = [{"type": "message", "user": "U1", "text": "I work at R&amp;D", "ts": f"{T}.000100"}]


@pytest.fixture
def db(tmp_path):
    with samples.store_in(tmp_path) as db:
        yield db


@pytest.fixture
def load(db, tmp_path):
    return lambda content, name="chat.json", **more: saved_and_imported(
        db, tmp_path, content, name, **more
    )


def said(db):
    current = (one for one in db.between() if not one.superseded_by)
    return [(one.speaker, f"{one.at:%F %H:%M}", one.text) for one in current]


def homes(db):
    return sorted((fact.subject, fact.object) for fact in db.facts.find(predicate="lives_in"))


@pytest.mark.parametrize(
    "stamp",
    [
        "14/03/2025, 21:30 - ",
        "3/14/25, 9:30\u202fPM - ",
        "14/3/25, 9:30\xa0p.\xa0m. - ",
        "14.03.25, 9:30 abends - ",
        "14-03-2025 21:30 - ",
        "2025-03-14 21:30 - ",
        "14/03/2025 à 21:30 - ",
        "14/03/25 21.30 - ",
        "14/03/2025 9:30 da noite - ",
        "14.03.2025 г., 21:30 ч. - ",
        "14.03.2025 ÖS 9:30 - ",
        "2025/3/14 晚上9:30 - ",
        "2025. 3. 14. 오후 9:30 - ",
        "2025년 3월 14일 오후 9:30 - ",
        "\u200f١٤\u200f/٣\u200f/٢٠٢٥، ٩:٣٠ م - ",
        "14/3/2568 21:30 - ",
        "25/3/14 下午9:30 - ",
        "[14/03/2025, 21:30:00] ",
        "\u200e[3/14/25, 9:30:00\u202fPM] ",
        "[14.3.2025 klo 21.30.00] ",
        "[2025/3/14 下午9:30:00] ",
        "14/03/2025, 21:30:00: ",
        "[21:30, 14/03/2025] ",
    ],
)
def test_whatsapp_stamps(db, load, stamp):
    assert load(f"{stamp}Otto: Hello: there\n\nAgain\n", "a.txt").format == "whatsapp"
    assert said(db) == [("Otto", "2025-03-14 21:30", "Hello: there\n\nAgain")]


def test_whatsapp_on_android_leaves_out_what_the_app_wrote(db, load):
    written = [
        "Messages and calls are end-to-end encrypted.",
        'Otto changed the subject to "Plan: May"',
        "Otto: <Media omitted>",
        "Otto: <Medien ausgeschlossen>",
        "Otto: This message was deleted",
        "Otto: IMG-20250314-WA0001.jpg (file attached)\nOur hive",
        "\u202a+372 555\u202c: At six <This message was edited>",
        "User: ok",
        "User: ok",
    ]
    report = load("".join(f"3/14/25, 12:05 AM - {line}\n" for line in written), "a.txt")
    assert [(who, text) for who, _, text in said(db)] == [
        *(("Otto", "Our hive"), ("+372 555", "At six")),
        *[("User (in the chat)", "ok")] * 2,
    ]
    assert said(db)[0][1] == "2025-03-14 00:05"
    assert all(part in report.skipped[0] for part in ("3 notice", "2 message", "1 attachment"))


def test_whatsapp_from_ios_as_a_zip(db, load):
    written = [
        "Bees: \u200eMessages and calls are end-to-end encrypted.",
        "Otto: \u200eimage omitted",
        "Otto: Our hive \u200e<attached: 0001-PHOTO.jpg>",
        "~\u202fIlse: Look\n1/2/25, 10:00 - Ben: pasted \u200e<This message was edited>",
    ]
    chat = "".join(f"[14/03/2025, 09:30:00] {line}\r\n" for line in written)
    report = load(zipped({"_chat.txt": chat, "0001-PHOTO.jpg": "x"}), "WhatsApp Chat - Bees.zip")
    assert [(who, text) for who, _, text in said(db)] == [
        ("Otto", "Our hive"),
        ("Ilse", "Look\n1/2/25, 10:00 - Ben: pasted"),
    ]
    assert {one.provenance.session_id for one in db.between()} == {"whatsapp/Bees"}
    assert report.skipped[0].startswith("0001-PHOTO.jpg")


def test_whatsapp_dates_are_never_guessed(db, load):
    def chat(*days):
        return "".join(f"{day}, 09:30 - Otto: Hello\n" for day in days)

    with pytest.raises(agidb.InputError, match=r"line 1.*--day-first"):
        load(chat("03/04/25", "03/05/25"), "a.txt")
    with pytest.raises(agidb.InputError, match="24-hour"):
        load("14/03/25, 9:30 xyz - Otto: Hello", "a.txt")
    load(chat("03/12/25", "04/01/25"), "a.txt")  # only one reading runs forward
    assert [at[:10] for _, at, _ in said(db)] == ["2025-03-12", "2025-04-01"]


@pytest.mark.parametrize("line", ["14/03/2025 09:30 - Fed the bees", "[2025-03-14 09:30] INFO: up"])
def test_a_diary_or_a_log_is_no_chat(load, line):
    assert load(line, "a.txt").format == "notes"


def test_whatsapp_with_short_years_first_and_dates_within_messages(db, load):
    plan = "Plan\n15/03/2025 10:00 - dinner\n15/03/2025 11:00 sharp - Ben: toast"
    load("".join(f"25-03-{day} 09:30 - Otto: {plan}\n" for day in (14, 15, 17)), "a.txt")
    assert said(db) == [("Otto", f"2025-03-{day} 09:30", plan) for day in (14, 15, 17)]


def test_a_later_agent_file_repeats_no_block(load):
    file = {"agents": [], "blocks": [{"label": "human", "value": "Keeps bees"}]}
    load(file | {"created_at": T}, "a.af")
    assert counts(load(file | {"created_at": T + 9999}, "b.af"))[:3] == (0, 0, 1)


def test_a_later_export_adds_only_what_is_new(load):
    load(CHAT, "a.txt")
    assert counts(load(f"{CHAT}15/03/2025, 10:00 - Otto: Hi\n", "b.txt")) == (1, 0, 2, 0)
    assert counts(load("16/03/2025, 10:00 - Ben: I live in Tartu", "a.txt")) == (1, 0, 0, 0)


def test_nobody_is_the_user_until_told(db, load):
    assert load(CHAT, "a.txt").speakers == ("Otto", "Ilse")
    assert homes(db) == [("Ilse", "Graz"), ("Otto", "Tartu")]
    with pytest.raises(agidb.InputError, match=r"'Ben'.*'Otto', 'Ilse'"):
        load(CHAT, "a.txt", me="Ben")
    assert counts(load(CHAT, "a.txt", me="ilse")) == (0, 1, 1, 0)
    assert homes(db) == [("Otto", "Tartu"), ("user", "Graz")]
    assert counts(load(CHAT, "a.txt", me="Ilse")) == counts(load(CHAT, "a.txt")) == (0, 0, 2, 0)
    assert counts(load(CHAT, "a.txt", me=["Otto"])) == (0, 2, 0, 0)
    assert homes(db) == [("Ilse", "Graz"), ("user", "Tartu")]


def test_slack(db, load):
    text = "*Ask* <@U2> in <#C1> <!here>: <https://a.example|docs> &lt;3 `a *b* c`"
    day = [
        {
            "type": "message",
            "subtype": "channel_join",
            "user": "U1",
            "text": "x",
            "ts": f"{T}.000001",
        },
        *SLACK_DAY,
        {"type": "message", "user": "U2", "text": text, "ts": f"{T + 60}.000100", "thread_ts": "7"},
    ]
    users = [{"id": "U1", "name": "otto", "real_name": "Otto Berg"}, {"id": "U2", "name": "ilse"}]
    files = {"general/2025-03-14.json": day, "users.json": users}
    export = zipped(files | {"channels.json": [{"id": "C1", "name": "bees"}]})
    assert counts(load(export, "slack.zip")) == (2, 0, 0, 3)
    assert said(db) == [
        ("Otto Berg", "2025-03-14 09:30", "I work at R&D"),
        (
            "ilse",
            "2025-03-14 09:31",
            "Ask @ilse in #bees @here: docs (https://a.example) <3 `a *b* c`",
        ),
    ]
    sessions = [one.provenance.session_id for one in db.between()]
    assert sessions == ["slack/general", "slack/general/7"]
    assert counts(load(export, "slack.zip", me="otto"))[:3] == (0, 1, 1)


def test_a_slack_channel_alone_takes_names_from_its_export(db, tmp_path):
    save(tmp_path / "export/users.json", [{"id": "U1", "profile": {"real_name": "Otto"}}])
    db.import_from(save(tmp_path / "export/general/2025-03-14.json", SLACK_DAY).parent)
    assert said(db)[0][0] == "Otto"


@pytest.mark.parametrize("whole", [False, True])
def test_telegram(db, load, monkeypatch, whole):
    monkeypatch.setattr("agidb._transfer.importers.json_stream.MAX_RECORD_CHARACTERS", 1000)
    base = {"type": "message", "date_unixtime": str(T), "from": "Otto"}
    messages = [
        {**base, "id": 1, "text": ["I work at ", {"type": "bold", "text": "Kiln"}, " now"]},
        {**base, "id": 2, "text": "I live in Graz", "forwarded_from": "Ilse"},
        {**base, "id": 3, "text": "Bye", "from": None, "from_id": "user7"},
        *({**base, "id": id, "type": "service", "text": ""} for id in range(4, 2000)),
    ]
    chat = {"name": "Bees", "type": "private_group", "id": 5, "messages": messages}
    export = {"about": "", "chats": {"list": [{"id": 4, "messages": []}, chat]}} if whole else chat
    assert counts(load(export, me="Otto")) == (3, 0, 0, 1)
    assert said(db) == [
        ("user", "2025-03-14 09:30", "I work at Kiln now"),
        ("Ilse", "2025-03-14 09:30", "I live in Graz"),
        ("user7", "2025-03-14 09:30", "Bye"),
    ]
    with pytest.raises(agidb.InputError, match="not valid JSON"):
        load(json.dumps(export)[:-1])


def discord(**more):
    author = {"id": "2", "username": "otto", "global_name": "Otto"}
    fields = {"id": "1", "timestamp": "2025-03-14T10:30:00+01:00", "author": author}
    return fields | {"content": "Hi <@2> <:bee:12>", "mentions": [author], **more}


def requests():
    reply = [{"value": "Use "}, {"kind": "thinking", "value": "Hmm"}, {"value": "tabs"}]
    return [{"requestId": "r", "timestamp": T * 1000, "message": {"text": "Hi"}, "response": reply}]


def letta():
    def message(role, text, **more):
        content = [{"type": "text", "text": text}]
        return {"role": role, "content": content, "created_at": "2025-03-14T09:30Z", **more}

    call = {"function": {"name": "send_message", "arguments": '{"message": "Use tabs"}'}}
    messages = [
        message("system", "Be kind"),
        message("user", '{"type": "heartbeat", "time": "now"}'),
        message("user", '{"type": "user_message", "message": "Hi"}'),
        message("assistant", "Hmm", tool_calls=[call]),
    ]
    return {"agents": [{"name": "a", "messages": messages}], "blocks": []}


def events():
    kinds = {"session.start": {}, "user.message": {"content": "Hi"}}
    kinds["assistant.message"] = {"content": "Use tabs"}
    return [{"type": kind, "data": data, "timestamp": T} for kind, data in kinds.items()]


PROMPT = (
    "<timestamp>Friday, Mar 14, 2025, 11:30 AM (UTC+2)</timestamp>\n<user_query>Hi</user_query>"
)
EXCHANGE = [("user", "Hi"), ("assistant", "Use tabs")]
SAMPLES = [
    (
        "discord",
        {"guild": {}, "channel": {"id": "7"}, "messages": [discord(), discord(type="Call")]},
        [("Otto", "Hi @Otto :bee:")],
    ),
    ("discord", [discord(channel_id="7", type=0)], [("Otto", "Hi @Otto :bee:")]),
    ("discord", [{"ID": 1, "Timestamp": "2025-03-14 09:30:00", "Contents": "Hi"}], EXCHANGE[:1]),
    (
        "messenger",
        {
            "messages": [
                {"sender_name": name, "timestamp_ms": T * 1000, "content": text}
                for name, text in [("Zoë", "Later"), ("JÃ¼ri", "Tere ð\x9f\x90\x9d")]
            ]
        },
        [("Jüri", "Tere 🐝"), ("Zoë", "Later")],
    ),
    (
        "messenger",
        {
            "participants": ["Otto"],
            "threadName": "Otto_1",
            "messages": [{"senderName": "Otto", "timestamp": T * 1000, "text": "Hi"}],
        },
        [("Otto", "Hi")],
    ),
    ("letta", letta(), EXCHANGE),
    ("letta", json.dumps(json.dumps(letta(), indent=2)), EXCHANGE),
    (
        "letta",
        {"agents": [], "blocks": [{"label": "persona", "value": "I am Sam"}], "created_at": T},
        [("assistant", "I am Sam")],
    ),
    (
        "cursor",
        lines(
            {"role": role, "message": {"content": [{"type": "text", "text": text}]}}
            for role, text in [("user", PROMPT), EXCHANGE[1]]
        ),
        EXCHANGE,
    ),
    ("cursor", f"user:\n{PROMPT}\n\nassistant:\nUse tabs\n[Tool call] Read\n  path: a\n", EXCHANGE),
    ("copilot", lines(events()), EXCHANGE),
    ("copilot", {"responderUsername": "GitHub Copilot", "requests": requests()}, EXCHANGE),
    (
        "copilot",
        lines(
            [{"kind": 0, "v": {"requests": []}}, {"kind": 2, "k": ["requests"], "v": requests()}]
        ),
        EXCHANGE,
    ),
    *(
        ("messages", [{"text": "Hi", **fields}], [("Otto", "Hi")])
        for fields in [
            {"author": {"id": 4, "profile": {"displayName": "Otto"}}, "meta": {"sent": T}},
            {"posted_by": "Otto", "reply_to": {"author": "Ben"}, "createTimeMs": T * 1000},
            {
                "from": {"user": {"name": "Otto"}},
                "x": "2025-03-14T09:30:00Z",
                "due_date": "2026-01-01",
            },
        ]
    ),
    ("csv", "Sender Name,Message Date,Text\nOtto,14 March 2025 9:30,Hi", [("Otto", "Hi")]),
]


@pytest.mark.parametrize(("format", "content", "expected"), SAMPLES)
def test_speakers_and_times(db, load, format, content, expected):
    name = "chat.csv" if format == "csv" else "chat.json"
    assert load(content, name).format == format
    assert said(db) == [(who, "2025-03-14 09:30", text) for who, text in expected]
    assert counts(load(content, name))[:3] == (0, 0, len(expected))


def test_cursor_as_markdown(db, load):
    head = "# Tabs\n_Exported on 3/14/2025 at 09:30:00 GMT from Cursor (1.2)_\n"
    load(f"{head}\n---\n\n**User**\n\nHi\n\n---\n\n**Cursor**\n\nUse tabs\n\n---\n", "a.md")
    assert [(who, text) for who, _, text in said(db)] == EXCHANGE


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("=" * 62 + "\nGuild: Bees\n", "a.txt", "Discord's export as text, a format that is not"),
        ("<!DOCTYPE html><html>", "messages.html", "HTML, a format that is not supported"),
        (b"SQLite format 3\0", "state.vscdb", "SQLite database, a format that is not supported"),
        ({"payload": {"kind": "x"}}, "a.json", "format is not supported"),
        ({"text": "Hi", "sender_ref": "a1"}, "a.json", "whether 'a1' is the speaker"),
        ({"text": "Hi", "meta": {"sent": "14 Marts 2025"}}, "a.json", "cannot read the time"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(load, content, name, cause):
    with pytest.raises(agidb.InputError, match=cause):
        load(content, name)


def test_chatgpt_keeps_its_memories_and_its_order(db, load):
    export = samples.chatgpt()
    export["mapping"]["call"]["message"]["recipient"] = "bio"
    export["mapping"]["a"]["message"]["create_time"] = T - 1
    export["mapping"]["a"]["message"]["content"]["parts"] = ["Lovely【3†source】【4:0†a.pdf】."]
    load([export])
    assert samples.current(db) == ["I live in Lisbon", "search('Lisbon')", "Lovely."]


def test_memory_files_and_dated_observations(db, load):
    file = {"path": "/diet.md", "content": "---\nname: diet\n---\n- No figs", "updated_at": T}
    load({"memory_files": [file]})
    observation = {"text": "Serviced", "timestamp": T + 60}
    load({"name": "Boiler", "entityType": "", "observations": [observation]}, "b.json")
    assert said(db) == [
        (None, "2025-03-14 09:30", "diet\n- No figs"),
        (None, "2025-03-14 09:31", "Boiler: Serviced"),
    ]


# The keys are those that the last release gave these files.
MISREAD = [
    ("a.txt", CHAT, CHAT.strip(), "import:7e13767c6fe042da/0b7b50c56d63dec7d166b51bb87e0303:1"),
    (
        "a.txt",
        f"{CHAT}15/03/2025, 10:00 - Otto: Hi\n",
        CHAT.strip(),
        "import:7e13767c6fe042da/0b7b50c56d63dec7d166b51bb87e0303:1",
    ),
    (
        "2025-03-14.json",
        SLACK_DAY,
        "I work at R&amp;D",
        "import:4165d328b2acb7b4/8db14f1d7cd0a09c2f7408534a50e562:1",
    ),
    (
        "a.json",
        {"text": "I live in Tartu", "author": {"name": "Otto"}},
        "I live in Tartu",
        "import:c5fc42941d665fb7/4b77565505bba69a8cb63288bf3a9bb3:1",
    ),
]


@pytest.mark.parametrize(("name", "content", "text", "key"), MISREAD)
def test_what_was_misread_is_superseded(db, load, name, content, text, key):
    db.observe("I live in Lisbon", at="2020-01-01")
    old = db.observe(text, key=key)
    assert load(zipped({name: content}), "export.zip").superseded == 1
    assert db.get(old).superseded_by
    assert [home for who, home in homes(db) if who == "user"] == ["Lisbon"]
    assert counts(load(zipped({name: content}), "export.zip"))[:2] == (0, 0)


@pytest.mark.parametrize(("name", "content", "text", "key"), MISREAD)
def test_what_was_misread_and_erased_stays_out(db, load, name, content, text, key):
    db.unlearn(ids=[db.observe(text, key=key)], erase=True)
    load(content, name)
    assert samples.current(db) in ([], ["Hi"])


def test_the_command_asks_who_you_are(tmp_path):
    def run(*more):
        options = ["--db", str(tmp_path / "store"), "--encoder", "lexical"]
        command = [
            sys.executable,
            "-m",
            "agidb",
            "import",
            str(tmp_path / "a.txt"),
            *options,
            *more,
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done.stdout + done.stderr

    save(tmp_path / "a.txt", CHAT)
    assert "'Otto', 'Ilse'" in run("--me", "Ben")
    assert not (tmp_path / "store").exists()
    assert "Speakers: Otto, Ilse. If one is you" in run()
    assert "1 superseded" in run("--me", "Ilse")
