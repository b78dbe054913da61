"""What opens an encrypted store, what does not, and what each refusal says."""

import os
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import apsw
import apsw.bestpractice
import pytest
from assistants import run
from store_probes import files_holding, plain_only

import agidb
from agidb import encryption

pytestmark = plain_only

KEY, OTHER, SPARE = (bytes([n]) * 32 for n in (1, 2, 3))
PHRASE = "a kayak in Łódź"
NOTE = "The xylograph is in the vestry"


@pytest.fixture
def store(open_db):
    with open_db(encryption_key=KEY) as db:
        db.observe(NOTE)
    return db.path


def opens(path, key):
    try:
        with agidb.open(path, encryption_key=key, readonly=True) as db:
            return db.recall("xylograph").matches[0].text == NOTE
    except agidb.EncryptionKeyError:
        return False


@pytest.mark.parametrize("kind", ["bytes", "passphrase", "file", "passphrase file", "variable"])
def test_each_kind_of_key_opens_its_store_and_no_other_does(open_db, tmp_path, monkeypatch, kind):
    file = encryption.create_key(tmp_path / "keys" / "a.key")
    if kind == "passphrase file":
        file.write_text(f"passphrase: {PHRASE}\r\n", "utf-16")
    if kind == "variable":
        monkeypatch.setenv("AGIDB_KEY_FILE", str(file))
    key = {"bytes": KEY, "passphrase": PHRASE, "variable": None}.get(kind, file)
    with open_db(encryption_key=key) as db:
        db.observe(NOTE)
    assert opens(db.path, key)
    assert opens(db.path, PHRASE) == kind.startswith("passphrase")
    assert not opens(db.path, OTHER)
    assert not files_holding(db.path, [b"ylograph", KEY, KEY.hex().encode(), PHRASE.encode()])


@pytest.mark.parametrize("readonly", [False, True])
@pytest.mark.parametrize(
    ("key", "says"),
    [(None, "no key was given"), (OTHER, "key does not open"), (PHRASE, "its current key")],
)
def test_a_missing_or_wrong_key_is_not_damage_and_changes_nothing(store, key, says, readonly):
    before = {file: file.read_bytes() for file in store.rglob("*") if file.is_file()}
    with pytest.raises(agidb.EncryptionKeyError, match=says) as raised:
        agidb.open(store, encryption_key=key, readonly=readonly)
    assert PHRASE not in str(raised.value)
    assert {file: file.read_bytes() for file in store.rglob("*") if file.is_file()} == before


def test_a_key_for_a_plain_store_is_refused(db):
    with pytest.raises(agidb.EncryptionKeyError, match="not encrypted; run `agidb encrypt`"):
        agidb.open(db.path, encryption_key=KEY)


@pytest.mark.parametrize("key", [b"short", b"", "", "too short", 7, __file__])
def test_a_bad_key_creates_nothing(open_db, tmp_path, key):
    with pytest.raises(agidb.InputError):
        open_db(encryption_key=key)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("content", [None, b"", b"5a" * 31, b"\xff" * 40])
def test_a_bad_key_file_creates_nothing(open_db, tmp_path, content):
    if content is not None:
        (tmp_path / "a.key").write_bytes(content)
    with pytest.raises(agidb.EncryptionKeyError, match="key file"):
        open_db(encryption_key=tmp_path / "a.key")
    assert not (tmp_path / "memory.agidb").exists()


def test_a_key_given_in_place_of_its_path_is_not_repeated(store):
    said = run("stats", "--db", store, "--key-file", KEY.hex(), status=1).stderr
    assert "a key, not a path" in said
    assert KEY.hex() not in said


def test_a_key_file_is_private_never_overwritten_and_never_in_a_store(store, tmp_path):
    file = encryption.create_key(tmp_path / "a.key")
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(agidb.InputError, match="never overwritten"):
        encryption.create_key(file)
    with pytest.raises(agidb.InputError, match="inside the store"):
        encryption.create_key(store / "signatures" / "a.key")
    with pytest.raises(agidb.InputError, match="inside the store"):
        agidb.open(store, encryption_key=file.rename(store / "a.key"))


@pytest.mark.parametrize("damage", ["lost", "cut", "altered"])
def test_damaged_keys_are_not_called_a_wrong_key(store, damage):
    file = store / "keys.json"
    text = file.read_text()
    file.write_text(text[:50] if damage == "cut" else text.replace('"salt": "', '"salt": "00'))
    if damage == "lost":
        file.unlink()
    for key in (KEY, None):
        with pytest.raises(agidb.DamagedStoreError, match=r"keys\.json.*backup"):
            agidb.open(store, encryption_key=key)


def test_a_key_changes_under_an_open_engine_and_rewrites_no_data(store, open_db, tmp_path):
    db, signatures = open_db(encryption_key=KEY), store / "signatures" / "000001.slots"
    earlier, before = db.backup(tmp_path / "earlier").path, signatures.read_bytes()
    encryption.change_key(store, KEY, new_key=OTHER)
    assert signatures.read_bytes() == before
    later = db.backup(tmp_path / "later").path
    assert [opens(path, KEY) for path in (store, earlier, later)] == [False, True, False]
    assert [opens(path, OTHER) for path in (store, earlier, later)] == [True, False, True]


def test_a_recovery_key_replaces_a_lost_key(store):
    assert encryption.set_recovery_key(store, KEY, recovery_key=SPARE).has_recovery_key
    with pytest.raises(agidb.InputError, match="must differ"):
        encryption.change_key(store, KEY, new_key=SPARE)
    with pytest.raises(agidb.EncryptionKeyError, match="cannot remove itself"):
        encryption.set_recovery_key(store, SPARE, recovery_key=None)
    encryption.change_key(store, SPARE, new_key=OTHER)
    assert [opens(store, key) for key in (KEY, OTHER, SPARE)] == [False, True, True]
    encryption.set_recovery_key(store, OTHER, recovery_key=None)
    assert not opens(store, SPARE)


def test_a_rotation_keeps_both_keys_and_retires_the_data_key(store):
    before = encryption.set_recovery_key(store, KEY, recovery_key=SPARE)
    old_keys = (store / "keys.json").read_bytes()
    for key, recovery in ((KEY, None), (KEY, OTHER), (SPARE, SPARE)):
        with pytest.raises(agidb.EncryptionKeyError, match="give both"):
            encryption.rotate(store, key, recovery_key=recovery)
    assert encryption.rotate(store, KEY, recovery_key=SPARE).data_key_id != before.data_key_id
    assert opens(store, KEY)
    assert opens(store, SPARE)
    (store / "keys.json").write_bytes(old_keys)
    with pytest.raises(agidb.DamagedStoreError):
        opens(store, KEY)


def test_racing_creators_agree_on_one_data_key(tmp_path):
    def write(number):
        with agidb.open(tmp_path / "new", encoder="lexical", encryption_key=KEY) as db:
            db.observe(f"note {number}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    with agidb.open(tmp_path / "new", encryption_key=KEY) as db:
        assert (len(list(db.between())), db.check().problems) == (4, ())


def test_a_hosts_hooks_and_vfs_do_not_get_past_the_key(open_db, monkeypatch):
    monkeypatch.setattr(apsw, "connection_hooks", [apsw.bestpractice.connection_wal])
    usual = apsw.vfs_names()[0]
    apsw.set_default_vfs(usual.removeprefix("multipleciphers-"))
    try:
        with open_db(encryption_key=KEY) as db:
            db.observe(NOTE)
    finally:
        apsw.set_default_vfs(usual)
    assert not files_holding(db.path, [b"ylograph"])
    assert opens(db.path, KEY)


def test_the_keychain_holds_the_key_and_the_file_only_its_name(open_db, tmp_path, monkeypatch):
    class LockedError(Exception):
        pass

    def refuse(*_):
        raise LockedError

    held, keyring = {}, types.ModuleType("keyring")
    keyring.set_password = lambda service, name, key: held.update({name: key})
    keyring.get_password = lambda service, name: held.get(name)
    keyring.errors = types.SimpleNamespace(KeyringError=LockedError)
    monkeypatch.setitem(sys.modules, "keyring", keyring)
    file = encryption.create_key(tmp_path / "a.key", keychain=True)
    with open_db(encryption_key=file) as db:
        db.observe(NOTE)
    _, key = held.popitem()
    assert key not in file.read_text()
    assert opens(db.path, bytes.fromhex(key))
    with pytest.raises(agidb.EncryptionKeyError, match="keychain lacks"):
        open_db(encryption_key=file)
    keyring.set_password = refuse
    with pytest.raises(agidb.EncryptionKeyError, match="plain key file"):
        encryption.create_key(tmp_path / "b.key", keychain=True)
    assert not (tmp_path / "b.key").exists()


def test_the_commands_from_a_plain_store_and_back(db, tmp_path):
    db.observe(NOTE)
    db.close()
    first, second, spare = (tmp_path / f"{name}.key" for name in ("first", "second", "spare"))
    for file in (first, second, spare):
        run("key", "create", file)

    def said(*words, **options):
        return run("--db", db.path, *words, **options).output

    assert "agidb key create" in said("encrypt", status=1)
    assert "earlier backups" in said("encrypt", "--key-file", first)
    assert "encrypted already" in said("encrypt", "--key-file", first, status=1)
    assert "--key-file" in said("recall", "xylograph", status=1)
    said("key", "recovery", spare, "--key-file", first)
    said("key", "change", "--passphrase", "--key-file", first, input=f"{PHRASE}\n" * 2)
    assert "with a passphrase and a recovery key" in said("key", "status")
    said("key", "change", second, "--key-file", spare)
    said("key", "rotate", "--key-file", second, "--recovery-file", spare)
    assert NOTE in said("recall", "xylograph", "--key-file", second)
    assert "on, with a key and a recovery key" in said("doctor", "--key-file", second)
    if os.name == "posix":
        second.chmod(0o644)
        assert "chmod 600" in said("doctor", "--key-file", second, status=1)
    said("decrypt", "--key-file", spare)
    assert NOTE in said("recall", "xylograph")
    assert "off; `agidb encrypt`" in said("doctor")


def test_a_usual_key_file_loads_no_detector_of_encodings(open_db, tmp_path, monkeypatch):
    key = agidb.encryption.create_key(tmp_path / "key")
    monkeypatch.setitem(sys.modules, "chardet", None)
    assert open_db(encryption_key=key).check().ok
