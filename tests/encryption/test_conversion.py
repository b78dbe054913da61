"""Encrypting, decrypting and rotating happen whole or not at all."""

import os
import random
import shutil
from contextlib import suppress

import pytest
from faults import Disk, chosen
from store_probes import (
    STORY,
    answers,
    files_holding,
    flip,
    plain_only,
    signature_file,
    signature_of,
)

import agidb
from agidb import encryption

pytestmark = plain_only
posix = pytest.mark.skipif(os.name != "posix", reason="the disk that is modelled is POSIX's")

KEY = bytes(32)
CALLS = {"encrypt": encryption.encrypt, "decrypt": encryption.decrypt, "rotate": encryption.rotate}


def opened(path, **options):
    key = KEY if path.exists() and encryption.status(path).encrypted else None
    options |= {"encoder": "lexical", "timezone": "UTC", "clock": lambda: 1.75e9}
    return agidb.open(path, encryption_key=key, **options)


class Conversion:
    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        with opened(folder / "template" / "store") as db:
            doomed, *_ = db.observe_many(["An old note", *STORY])
            db.unlearn(ids=[doomed], reason="asked", erase=True)
            self.unlearning = db.unlearn(source="diary", reason="a mistake").audit_id
            self.answers, self.secrets = answers(db), [b"ylograph", *signature_of(db, 2)]
        if name != "encrypt":
            encryption.encrypt(db.path, KEY)
        self.before = encryption.status(db.path).data_key_id

    def fresh(self):
        shutil.rmtree(self.folder / "root", ignore_errors=True)
        return shutil.copytree(self.folder / "template", self.folder / "root")

    def run(self, disk):
        with disk.mounted():
            CALLS[self.name](disk.root / "store", KEY)

    def verify(self, root, *, acknowledged):
        path = root / "store"
        found = encryption.status(path)
        assert found.data_key_id != self.before or not acknowledged
        assert not (acknowledged and found.encrypted and files_holding(path, self.secrets))
        for readonly in (True, False):
            with opened(path, readonly=readonly) as db:
                assert (answers(db), db.check().problems) == (self.answers, ())
        assert bool(files_holding(path, self.secrets)) != found.encrypted
        assert not list(path.glob("next*"))


@pytest.fixture(scope="module", params=CALLS)
def conversion(request, tmp_path_factory):
    return Conversion(request.param, tmp_path_factory.mktemp(request.param))


def test_all_is_kept(conversion):
    CALLS[conversion.name]((root := conversion.fresh()) / "store", KEY)
    conversion.verify(root, acknowledged=True)
    with opened(root / "store") as db:
        db.restore(conversion.unlearning)
        assert len(list(db.between())) == len(STORY)
        assert db.doctor().ok


def test_an_open_store_is_not_converted(conversion):
    root = conversion.fresh()
    with opened(root / "store", readonly=True), pytest.raises(agidb.StoreError, match="elsewhere"):
        CALLS[conversion.name](root / "store", KEY)
    assert encryption.status(root / "store").data_key_id == conversion.before


def test_an_engine_that_missed_it_is_told_to_open_again(conversion):
    with opened(conversion.fresh() / "store") as db:
        db._context.store._pool.close_idle()  # as a fork does
        CALLS[conversion.name](db.path, KEY)
        with pytest.raises(agidb.EncryptionKeyError, match="open it again"):
            db.observe("A note")


def test_damage_is_not_given_a_good_seal(db):
    db.observe("A note")
    db.close()
    flip(signature_file(db), 0)
    with pytest.raises(agidb.DamagedStoreError, match="reindex --signatures"):
        encryption.encrypt(db.path, KEY)
    assert not encryption.status(db.path).encrypted
    assert signature_file(db).name == "000001.slots"


def test_an_erasure_removes_the_copy_of_a_conversion_that_was_killed(db):
    id = db.observe("The xylograph is in the vestry")
    (db.path / "next.sqlite").write_bytes(b"The xylograph is in the vestry")
    assert "encryption" in [finding.name for finding in db.doctor().findings if not finding.ok]
    assert db.unlearn(ids=[id], reason="asked", erase=True).complete
    assert not (db.path / "next.sqlite").exists()


def test_an_empty_store_converts(db):
    db.close()
    encryption.encrypt(db.path, KEY)
    with opened(db.path) as db:
        db.observe("A note")
        assert db.check().ok


@posix
@pytest.mark.parametrize("failure", ["once", "from then on", "disk full"])
def test_a_failed_io_leaves_one_store_or_the_other(conversion, failure):
    full = failure == "disk full"
    conversion.run(sound := Disk(conversion.fresh(), full=full))
    for step in chosen(sound.steps, failure):
        print("failing I/O", step, "of", sound.steps)
        fails, acknowledged = step.__eq__ if failure == "once" else step.__le__, False
        with suppress(agidb.StoreError):
            conversion.run(disk := Disk(conversion.fresh(), fails, full=full))
            acknowledged = True
        conversion.verify(disk.root, acknowledged=acknowledged)


@posix
@pytest.mark.parametrize("survival", [0.0, 0.5, 1.0], ids=["none", "half", "all, as after a kill"])
def test_a_loss_of_power_leaves_one_store_or_the_other(conversion, survival):
    conversion.run(disk := Disk(conversion.fresh()))
    commit = next(
        at
        for at, (kind, _, *details) in enumerate(disk.log)
        if kind == "names" and disk.root / "store" / "meta.sqlite" in details[0]
    )
    for step in [*chosen(len(disk.log), survival), commit, commit + 1, len(disk.log)]:
        print("losing power after change", step, "of", len(disk.log))
        chance, root = random.Random(step), conversion.folder / "after"
        shutil.rmtree(root, ignore_errors=True)
        disk.after_power_loss(step, lambda chance=chance: chance.random() < survival, root)
        conversion.verify(root, acknowledged=step == len(disk.log))
