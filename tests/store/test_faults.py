"""Each I/O of each kind of change fails in turn, or is the last before the power goes.

The default run samples them. AGIDB_EVERY_FAULT=1 tries every one.
"""

import os
import random
import shutil
from contextlib import ExitStack, suppress
from unittest import mock

import pytest
from faults import Disk, chosen
from store_probes import STORY, answers, execute, files_holding, signature_of

import agidb
from agidb._store import migrations

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the disk that is modelled is POSIX's")

STORE = "memory.agidb"
REPEATS = ["Sam likes green tea", "Sam likes green tea a lot", "Sam really likes green tea"]
BATCH = [{"text": f"The kayak has {n} oars", "session_id": "b", "key": str(n)} for n in range(3)]


def opened(root, name=STORE, **options):
    return agidb.open(
        root / name, encoder="lexical", timezone="UTC", clock=lambda: 1.75e9, **options
    )


def add_table(connection):
    connection.execute("CREATE TABLE added AS SELECT text FROM episodes")


def erase(db):
    if any(episode.provenance.source == "secret" for episode in db.between()):
        db.unlearn(source="secret", reason="asked", erase=True)
    else:  # committed, and to be finished
        db.doctor(repair=True)


def back_up(db):
    if not (copy := db.path.with_name("copy")).exists():
        db.backup(copy)


def consolidated(db):
    return execute(db.path, "SELECT count(*), count(DISTINCT cluster) FROM statements")


# Each can be run again after a failure. Opening is part of each, and is all that migrating is.
CHANGES = {
    "create": lambda db: db.observe_many(BATCH),
    "write": lambda db: db.observe_many(BATCH),
    "consolidate": lambda db: db.consolidate(),
    "compact": lambda db: db.compact(),
    "erase": erase,
    "reindex": lambda db: db.reindex(signatures=True),
    "backup": back_up,
    "migrate": lambda db: None,
}
SHOWS = {
    "consolidate": consolidated,
    "compact": lambda db: execute(db.path, "SELECT slots FROM state"),
    "reindex": lambda db: execute(db.path, "SELECT slots FROM state"),
    "backup": lambda db: db.path.with_name("copy").exists(),
    "migrate": lambda db: execute(db.path, "SELECT count(*) FROM added"),
}


class Trial:
    """One change, with the store as it is before and as it must be after."""

    def __init__(self, name, folder):
        self.name, self.folder, self.template = name, folder, folder / "template"
        self.template.mkdir()
        with opened(self.template) as db:
            if name != "create":
                doomed, *_ = db.observe_many(["An old note", *STORY, *REPEATS])
                self.secrets = [b"ylograph", b"uixwright", *signature_of(db, 2)]
                db.unlearn(ids=[doomed], reason="asked", erase=True)
                db.unlearn(source="diary", reason="a mistake")
            self.before = answers(db)
        if name == "create":
            shutil.rmtree(db.path)

    def rehearse(self):
        self.disk = Disk(root := self.fresh())
        self.run(self.disk)
        with opened(root) as db:
            self.after = self.state(db)

    def fresh(self):
        shutil.rmtree(self.folder / "root", ignore_errors=True)
        return shutil.copytree(self.template, self.folder / "root")

    def run(self, disk):
        with disk.mounted(), opened(disk.root) as db:
            CHANGES[self.name](db)
            self.acknowledged_at = len(disk.log)

    def state(self, db):
        return answers(db), SHOWS.get(self.name, lambda db: None)(db)

    def verify(self, root, *, acknowledged):
        """The store is sound, has all of the change or none, and can still take it."""
        if acknowledged and self.name == "erase":
            assert not files_holding(root, self.secrets)
        with opened(root) as db:
            assert db.check().problems == ()
            if not acknowledged:
                assert answers(db) in (self.before, self.after[0])
                CHANGES[self.name](db)
            assert self.state(db) == self.after
            assert db.audit.verify().ok
        if self.name == "erase":
            assert not files_holding(root, self.secrets)
        if self.name == "backup":
            with opened(root, "copy", create=False) as copy:
                assert (copy.check().problems, answers(copy)) == ((), self.before)


@pytest.fixture(scope="module", params=CHANGES)
def trial(request, tmp_path_factory):
    trial = Trial(request.param, tmp_path_factory.mktemp(request.param))
    with ExitStack() as stack:
        if trial.name == "migrate":
            stack.enter_context(
                mock.patch.object(migrations, "STEPS", [*migrations.STEPS, add_table])
            )
        trial.rehearse()
        yield trial


@pytest.mark.filterwarnings("ignore:the backup .* was not audited")
@pytest.mark.parametrize("failure", ["once", "from then on", "disk full"])
def test_a_failed_io_is_a_clear_error_and_leaves_a_sound_store(trial, failure):
    full, refused = failure == "disk full", 0
    trial.run(sound := Disk(trial.fresh(), full=full))
    for step in chosen(sound.steps, failure):
        disk = Disk(trial.fresh(), step.__eq__ if failure == "once" else step.__le__, full=full)
        print("failing I/O", step, "of", sound.steps)
        acknowledged = False
        with suppress(agidb.StoreError, agidb.BatchError, agidb.ErasureWarning):
            trial.run(disk)
            acknowledged = True
        refused += not acknowledged
        trial.verify(disk.root, acknowledged=acknowledged)
    assert refused or not os.environ.get("AGIDB_EVERY_FAULT")  # a sample may hit only the closing


@pytest.mark.parametrize("survival", [0.0, 0.5, 1.0], ids=["none", "half", "all, as after a kill"])
def test_a_loss_of_power_keeps_what_was_acknowledged(trial, survival):
    trial.run(disk := Disk(trial.fresh()))
    for step in [*chosen(len(disk.log), survival), trial.acknowledged_at]:
        print("losing power after change", step, "of", len(disk.log))
        chance, root = random.Random(step), trial.folder / "after"
        shutil.rmtree(root, ignore_errors=True)
        disk.after_power_loss(step, lambda chance=chance: chance.random() < survival, root)
        trial.verify(root, acknowledged=step >= trial.acknowledged_at)


@pytest.mark.parametrize("unsynced", ["signatures", "database"])
def test_the_model_notices_a_missing_sync(tmp_path, monkeypatch, unsynced):
    trial = Trial("write", tmp_path)
    trial.rehearse()
    if unsynced == "signatures":
        monkeypatch.setattr("agidb._store.index.slot_files.sync", lambda descriptor: None)
    else:
        monkeypatch.setattr("agidb._store.connections._SETTINGS", "PRAGMA synchronous = NORMAL")
    trial.run(disk := Disk(trial.fresh()))
    disk.after_power_loss(trial.acknowledged_at, lambda: False, tmp_path / "after")
    with pytest.raises(AssertionError):
        trial.verify(tmp_path / "after", acknowledged=True)
