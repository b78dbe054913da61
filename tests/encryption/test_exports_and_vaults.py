"""What leaves an encrypted store is encrypted too, unless it is asked for in the clear."""

import shutil
import subprocess

import pyrage
import pytest
from click.testing import CliRunner
from store_probes import files_holding

import agidb
from agidb.cli import main

KEY, OTHER, PHRASE = b"k" * 32, b"o" * 32, "seven herons in a ditch"
TEXT = "Quillon lives in Oslo"


def texts(db):
    return sorted(episode.text for episode in db.between())


@pytest.fixture
def db(open_db):
    db = open_db(encryption_key=KEY)
    db.observe(TEXT)
    return db


@pytest.mark.parametrize("name", ["all.jsonl", "all.jsonl.age", "all.parquet"])
def test_an_export_opens_only_with_its_key(db, open_db, tmp_path, name):
    db.observe_many(f"Note {number} {'x' * 2000}" for number in range(60))  # more than a pipe holds
    report = db.export(tmp_path / name)
    assert report.encrypted
    assert report.path.read_bytes().startswith(b"age-encryption.org/v1")
    other = open_db("other", encryption_key=OTHER)
    with pytest.raises(agidb.EncryptionKeyError, match="exported with"):
        other.import_from(report.path)
    assert other.import_from(report.path, export_key=KEY).added == 61
    assert db.import_from(report.path).already_stored == 61
    assert not files_holding(tmp_path, [b"Quillon"])


def test_a_passphrase_opens_an_export_as_age_does(open_db, tmp_path):
    db = open_db(encryption_key=PHRASE)
    db.observe(TEXT)
    path = db.export(tmp_path / "episodes.csv").path
    assert TEXT in pyrage.passphrase.decrypt(path.read_bytes(), PHRASE).decode("utf-8-sig")
    assert db.import_from(db.export(tmp_path / "all.jsonl").path).already_stored == 1


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:-9] + b"123456789"])
def test_a_damaged_export_stores_nothing(db, open_db, tmp_path, damage):
    db.observe_many(f"Note {number} {'x' * 2000}" for number in range(60))
    path = db.export(tmp_path / "all.jsonl").path
    path.write_bytes(damage(path.read_bytes()))
    other = open_db("other", encryption_key=KEY)
    with pytest.raises(agidb.EncryptionKeyError, match="copy or export"):
        other.import_from(path)
    assert texts(other) == []


def test_plain_text_is_written_only_on_request(db, tmp_path):
    with pytest.raises(agidb.InputError, match="--plain"):
        db.export(tmp_path / "all.db")
    with pytest.raises(agidb.InputError, match="not be encrypted"):
        db.export(tmp_path / "all.jsonl.age", plain=True)
    assert not db.export(tmp_path / "all.jsonl", plain=True).encrypted
    assert TEXT in (tmp_path / "all.jsonl").read_text()
    db.sync(tmp_path / "vault", plain=True)
    assert files_holding(tmp_path / "vault", [b"Quillon"])


@pytest.mark.skipif(not shutil.which("age"), reason="needs the age program")
def test_the_age_program_opens_an_export(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key").write_text(KEY.hex())
    db.observe_many(f"Note {number} {'x' * 2000}" for number in range(60))  # several of its chunks
    for line in ("export memories.jsonl.age", "key identity age.key"):
        done = CliRunner().invoke(main, f"--db memory.agidb --key-file key {line}".split())
        assert done.exit_code == 0, done.output
    with (tmp_path / "opened.jsonl").open("wb") as opened:
        command = ["age", "--decrypt", "-i", "age.key", "memories.jsonl.age"]
        subprocess.run(command, stdout=opened, check=True)
    assert TEXT in (tmp_path / "opened.jsonl").read_text()
    assert db.import_from("opened.jsonl").already_stored == 61


def test_the_command_writes_an_identity_for_age(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AGIDB_KEY_FILE", raising=False)
    (tmp_path / "key").write_text(KEY.hex())
    for line in (
        "--db memory.agidb --key-file key export all.jsonl",
        "--key-file key key identity age.key",
        "--db plain --encoder lexical import all.jsonl --export-key-file key",
    ):
        assert CliRunner().invoke(main, line.split()).exit_code == 0, line
    identity = pyrage.x25519.Identity.from_str((tmp_path / "age.key").read_text().strip())
    assert TEXT.encode() in pyrage.decrypt((tmp_path / "all.jsonl").read_bytes(), [identity])
    with agidb.open("plain") as plain, pytest.raises(agidb.EncryptionKeyError, match="export_key"):
        plain.import_from("all.jsonl")


def test_a_vault_shows_nothing_and_honours_erasure(db, open_db, tmp_path):
    vault, other = tmp_path / "vault", open_db("other", encryption_key=KEY)
    db.observe("Marta keeps bees")
    db.sync(vault), other.sync(vault)
    assert texts(other) == texts(db)
    assert not files_holding(vault, [b"Quillon", b"Marta", b"ep_"])
    before = set(db.sync(vault).file.read_bytes().splitlines())
    other.unlearn(concept="Quillon", erase=True)
    purged = other.sync(vault).purged
    report = db.sync(vault)
    assert len(before - set(report.file.read_bytes().splitlines())) == purged > 0
    assert texts(db) == ["Marta keeps bees"]
    assert db.sync(vault).sent == other.sync(vault).sent == 0


def test_a_device_with_another_key_or_none_is_refused(db, open_db, tmp_path, monkeypatch):
    monkeypatch.delenv("AGIDB_KEY_FILE", raising=False)
    db.sync(vault := tmp_path / "vault")
    before = sorted(vault.rglob("*"))
    for key in (OTHER, None):
        stranger = open_db(f"stranger {bool(key)}", encryption_key=key)
        stranger.observe("Marta keeps bees")
        with pytest.raises(agidb.EncryptionKeyError, match="same key"):
            stranger.sync(vault)
    assert sorted(vault.rglob("*")) == before


def test_a_plain_vault_becomes_encrypted_device_by_device(db, open_db, tmp_path):
    vault, other = tmp_path / "vault", open_db("other", encryption_key=KEY)
    other.observe("Marta keeps bees")
    db.sync(vault, plain=True), other.sync(vault, plain=True)
    with pytest.warns(agidb.SyncWarning, match="not encrypted"):
        assert db.sync(vault).skipped
    assert texts(db) == [TEXT]  # a plain line could be anyone's
    assert other.sync(vault).skipped == db.sync(vault).skipped == ()
    assert texts(db) == texts(other) == ["Marta keeps bees", TEXT]
    assert not files_holding(vault, [b"Quillon", b"Marta"])
