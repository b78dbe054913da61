"""No byte that agidb writes for an encrypted store gives away a text, a term or a signature."""

import json
import os
import tempfile
from contextlib import suppress

import numpy as np
import pytest
from assistants import Transcript, git, repository, run, scratch_home
from faults import Disk
from store_probes import STORY, OtherEncoder, plain_only

import agidb
from agidb.integrations.hooks import capture
from agidb.integrations.project import namespace_of

pytest.importorskip("tree_sitter_python")
pytestmark = [
    plain_only,
    pytest.mark.skipif(os.name != "posix", reason="the disk that is modelled is POSIX's"),
]

WORDS = [b"ylograph", b"uixwright", b"marmalade", b"quince_jelly", b"gooseberr", b"damson"]


def use_the_store(db, site, home):
    """Use each part of the engine. Return the signatures that it made."""
    db.observe_many([*STORY, *({"text": f"xylograph {n}", "facts": []} for n in range(1024))])
    with db._context.read(signatures=True) as snapshot:
        slots = np.array([0, 1, 1030], np.uint32)
        prefixes, details = snapshot.slots.signatures(slots)
        digests = snapshot.slots.rows(slots)["digest"]
    db.set_goal("Find Quixwright")
    db.assert_belief("Quixwright hides things")
    db.procedures.add("search", trigger="a lost xylograph", steps=["ask Quixwright"])
    db.pins.set("boss", "Report to Quixwright")
    db.sense("Quixwright walked in")
    db.recall("who is Quixwright?", trace=True)
    db.code.index(site)
    db.unlearn(source="diary", reason="the xylograph", erase=True)
    db.compact()
    db.backup(home / "backup")
    with suppress(ZeroDivisionError, agidb.EncoderError):  # which leaves an unfinished generation
        db.reindex(encoder=OtherEncoder(lambda words: 1 / ("1020" not in words)))
    return [one.tobytes()[:32] for one in (*prefixes, *details, *digests)]


def use_the_hooks(chat, site, flags, monkeypatch):
    def hook(name, event=None):
        return run("hook", name, "--wait", "--encoder", "lexical", *flags, input=event)

    run("integrate", "install", "claude-code", *flags)
    run("integrate", "install", "aider", "--project", *flags)
    hook("capture", chat.event(last_assistant_message="The gooseberries are ripe."))
    hook("commit")
    assert "Quixwright" in hook("start", chat.event("SessionStart")).stdout
    monkeypatch.setattr(capture, "capture", lambda *_: int("a damson"))
    assert "damson" in hook("capture", chat.event()).stderr


@pytest.mark.parametrize("encrypted", [True, False], ids=["encrypted", "plain, as a control"])
def test_every_byte_that_is_written(tmp_path, monkeypatch, encrypted):
    home = scratch_home(tmp_path, monkeypatch)
    site, key = repository(home / "site"), agidb.encryption.create_key(home / "a.key")
    (site / "jam.py").write_text("def quince_jelly():\n    pass\n")
    git(site, "add", "-A")
    git(site, "commit", "-m", "Add the xylograph")
    chat = Transcript(home, site)
    chat.user("Please order more marmalade")
    monkeypatch.chdir(site)
    (home / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home / "tmp"))
    inputs = {*home.rglob("*")}
    options = {"encoder": "lexical", "encryption_key": key if encrypted else None}

    with Disk(home).mounted() as disk:
        with agidb.open("~/.agidb/memory.agidb", namespace=namespace_of(site), **options) as db:
            needles = [*WORDS, *use_the_store(db, site, home)]
        use_the_hooks(chat, site, ["--key-file", key] * encrypted, monkeypatch)
        if encrypted:
            run("key", "rotate", "--key-file", key)

    written = [details[1] for kind, _, *details in disk.log if kind == "write"]
    made = [file for file in {*home.rglob("*")} - inputs if file.is_file()]
    everything = b"".join([*written, *(os.fsencode(one) + one.read_bytes() for one in made)])
    assert {".aider.agidb.md", "taken", "capture.json"} <= {file.name for file in made}
    assert [one for one in needles if one in everything] == ([] if encrypted else needles)
    assert key.read_bytes().strip() not in everything
    assert bytes.fromhex(key.read_text()) not in everything


def test_assistants_are_given_the_path_even_from_the_variable(tmp_path, monkeypatch):
    home = scratch_home(tmp_path, monkeypatch)
    monkeypatch.setenv("AGIDB_KEY_FILE", agidb.encryption.create_key("a.key").name)
    run("integrate", "install", "claude-code")
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["agidb"]
    assert server["args"][server["args"].index("--key-file") + 1] == str(home / "a.key")
    assert "--key-file" in (home / ".claude" / "settings.json").read_text()
