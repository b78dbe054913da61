"""A store of the first release migrates whole or not at all, whatever interrupts it.

The default run samples the I/O calls. AGIDB_EVERY_FAULT=1 tries every one.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
from clocks import Clock
from faults import Disk, chosen
from frozen_store import RELEASE_1, opened, unpack
from store_probes import connect, plain_only

import agidb

pytestmark = [
    plain_only,
    pytest.mark.skipif(os.name != "posix", reason="the disk that is modelled is POSIX's"),
]

KILLED = """if True:
    import os, pathlib, signal, sys
    root, support, last = pathlib.Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    sys.path.append(support)
    import agidb, faults
    with faults.Disk(root, lambda n: n == last and os.kill(os.getpid(), signal.SIGKILL)).mounted():
        agidb.open(root / "store").close()
"""


def contents(store):
    """The format, every row of every table, and the signatures."""
    with closing(connect(store)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").get
        rows = {one: connection.execute(f"SELECT * FROM {one}").fetchall() for one in tables}
        version = connection.pragma("user_version")
    return version, rows, [file.read_bytes() for file in (store / "signatures").iterdir()]


class Migration:
    """The store before and after a migration that nothing interrupts, which test_frozen checks."""

    def __init__(self, folder):
        self.folder, self.clock = folder, Clock()
        unpack(RELEASE_1, folder / "sample", self.clock)
        self.before = contents(self.fresh() / "store")
        self.disk = Disk(root := self.fresh())
        self.run(self.disk)
        self.after = contents(root / "store")

    def fresh(self):
        shutil.rmtree(root := self.folder / "root", ignore_errors=True)
        shutil.copytree(self.folder / "sample" / "store", root / "store")
        return root

    def run(self, disk):
        with disk.mounted():
            opened(disk.root / "store", self.clock).close()

    def verify(self, root):
        with opened(root / "store", self.clock, readonly=True) as reader:
            assert reader.check().problems == ()
        assert contents(root / "store") in (self.before, self.after)
        with opened(root / "store", self.clock) as db:
            assert db.audit.verify().ok
        assert contents(root / "store") == self.after
        assert f"format = {self.after[0]}" in (root / "store" / "manifest.toml").read_text()


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    return Migration(tmp_path_factory.mktemp("migration"))


def test_it_changes_no_row_and_no_signature(migration):
    (old_format, old_rows, old_slots), (new_format, rows, slots) = migration.before, migration.after
    assert old_format == 1 < new_format
    assert slots == old_slots
    assert [one for one in old_rows if old_rows[one] != rows.get(one)] == ["unlearned_elsewhere"]
    assert [row[:2] for row in rows["tombstone_causes"]] == old_rows["unlearned_elsewhere"] != []


@pytest.mark.parametrize("failure", ["once", "from then on", "disk full"])
def test_a_failed_io(migration, failure):
    full = failure == "disk full"
    migration.run(sound := Disk(migration.fresh(), full=full))
    for step in chosen(sound.steps, failure):
        print("failing I/O", step, "of", sound.steps)
        disk = Disk(migration.fresh(), step.__eq__ if failure == "once" else step.__le__, full=full)
        with suppress(agidb.StoreError):
            migration.run(disk)
        migration.verify(disk.root)


@pytest.mark.parametrize("survival", [0.0, 0.5, 1.0], ids=["none", "half", "all"])
def test_a_loss_of_power(migration, survival):
    disk, root = migration.disk, migration.folder / "after"
    for step in chosen(len(disk.log), survival):
        print("losing power after change", step, "of", len(disk.log))
        chance = random.Random(step)
        shutil.rmtree(root, ignore_errors=True)
        disk.after_power_loss(step, lambda chance=chance: chance.random() < survival, root)
        migration.verify(root)


def test_a_kill(migration):
    support = Path(__file__).parents[1] / "support"
    for step in chosen(migration.disk.steps, "kill"):
        command = [sys.executable, "-c", KILLED, root := migration.fresh(), support, str(step)]
        assert subprocess.run(command).returncode == -signal.SIGKILL
        migration.verify(root)
