"""A real file system with no room left, where touching a hole of a mapped file is SIGBUS."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from frozen_store import RELEASE_1, like, opened, unpack
from store_probes import plain_only

import agidb

# A small tmpfs that only this command's own mount namespace has.
ON_A_SMALL_DISK = [
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    'mount -t tmpfs -o size=12m,nr_inodes=64 tmpfs "$0" && exec "$@"',
]

SCRIPT = """if True:
    import contextlib, pathlib, sys, agidb
    disk = pathlib.Path(sys.argv[1])
    db = agidb.open(disk / "store", encoder="lexical")
    ids = db.observe_many({"text": f"note {n} of 3 May", "session_id": "s"} for n in range(1030))
    db.unlearn(ids=ids[:10], reason="asked", erase=True)
    db.close()
    def fill():
        with open(disk / "filler", "wb", 0) as filler, contextlib.suppress(OSError):
            while True:
                filler.write(bytes(4096))
    fill()
    with agidb.open(disk / "store", readonly=True) as reader:
        assert reader.check().ok
    (disk / "filler").unlink()
    db = agidb.open(disk / "store")
    fill()
    for name, change in {
        "observe": lambda: db.observe("lost " * 5000),
        "unlearn": lambda: db.unlearn(ids=ids[10:20], reason="asked", erase=True),
        "compact": db.compact,
        "reindex": lambda: db.reindex(signatures=True),
        "backup": lambda: db.backup(disk / "copy"),
    }.items():
        try:
            change()
        except agidb.StoreError as error:
            assert "room" in str(error), error
        else:
            sys.exit(f"{name} found room")
        reader = agidb.open(disk / "store", readonly=True)
        assert reader.recall("note 1029", since="2020-01-01").matches[0].episode_id == ids[-1]
        assert reader.check().ok
        reader.close()
    assert db.doctor().ok
    (disk / "filler").unlink()
    assert [path.name for path in disk.iterdir()] == ["store"]
    assert db.compact().slots_freed == 10
    db.observe("kept")
    print(db.doctor().ok, db.stats().counts["episodes"])
"""


# Puts the store on the small disk, spoils the disk, and runs commands on it.
READING = """if True:
    import contextlib, itertools, pathlib, shutil, subprocess, sys
    from agidb.cli import main
    disk, original, outside = map(pathlib.Path, sys.argv[1:4])
    store, plight = shutil.copytree(original, disk / "store"), sys.argv[4]
    with contextlib.suppress(OSError):
        for n in itertools.count() if plight == "no inodes" else []:
            (disk / str(n)).touch()
        with open(disk / "filler", "wb", 0) as filler:
            while plight == "full":
                filler.write(bytes(4096))
    if plight == "read-only":
        subprocess.check_call(["mount", "-o", "remount,ro", disk])
    for command in [
        *(["recall", "last words"], ["stats"], ["check"], ["doctor"], ["audit"]),
        *(["export", f"{outside}/out.jsonl"], ["backup", f"{outside}/backup"]),
    ]:
        sys.argv = ["agidb", *command, "--db", str(store)]
        try:
            main()
        except SystemExit as end:
            assert not end.code, command
"""


def on_a_small_disk(folder, script, *arguments):
    folder.mkdir()
    command = [*ON_A_SMALL_DISK, folder]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        pytest.skip("needs Linux's user and mount namespaces")
    command += [sys.executable, "-c", script, folder, *arguments]
    return subprocess.check_output(command, text=True)


def test_a_full_disk_refuses_changes_and_still_answers(tmp_path):
    assert on_a_small_disk(tmp_path / "disk", SCRIPT) == "True 1021\n"


@pytest.mark.parametrize("plight", ["full", "no inodes", "read-only"])
@pytest.mark.parametrize(
    "state",
    ["closed", "crashed", "log without its index", pytest.param("format 1", marks=plain_only)],
)
def test_a_store_that_cannot_be_written_can_be_read_out(tmp_path, open_db, state, plight):
    original = tmp_path / "original"
    if state == "format 1":
        with zipfile.ZipFile(Path(__file__).parents[1] / "frozen" / "store-1.zip") as frozen:
            frozen.extractall(tmp_path)
        (tmp_path / "store").rename(original)
        for path in [original, *original.rglob("*")]:
            path.chmod(0o700)
    else:
        db = open_db()
        db.observe_many(["The first words", "The last words"])
        if state == "closed":
            db.close()
        shutil.copytree(db.path, original)
        if state == "log without its index":
            (original / "meta.sqlite-shm").unlink()
    shown = on_a_small_disk(tmp_path / "disk", READING, original, tmp_path, plight)
    with agidb.open(original) as db, agidb.open(tmp_path / "backup") as backup:
        texts = [episode.text for episode in db.between()]
        assert [episode.text for episode in backup.between()] == texts
        assert backup.check().ok
    assert any(text in shown for text in texts)
    (imported := open_db("imported")).import_from(tmp_path / "out.jsonl")
    assert texts[-1] in [episode.text for episode in imported.between()]


@plain_only
def test_a_store_of_the_first_release_is_read_whole_from_a_read_only_disk(tmp_path, clock):
    script = """if True:
        import json, pathlib, subprocess, sys
        disk, outside, support = map(pathlib.Path, sys.argv[1:])
        sys.path.append(str(support))
        from frozen_store import RELEASE_1, Clock, answers, opened, unpack
        notes = unpack(RELEASE_1, disk, clock := Clock())
        subprocess.check_call(["mount", "-o", "remount,ro", disk])
        for namespace in ("gone", "family", "default"):
            with opened(disk / "store", clock, readonly=True, namespace=namespace) as db:
                db.export(outside / f"{namespace}.jsonl")
        with opened(disk / "store", clock, readonly=True) as db:
            assert db.check().ok and db.audit.verify().ok and db.stats().format == 1
            print(json.dumps(answers(db, notes["times"])))
    """
    notes = unpack(RELEASE_1, tmp_path, clock)
    support = Path(__file__).parents[1] / "support"
    found = json.loads(on_a_small_disk(tmp_path / "disk", script, tmp_path, support))
    assert like(found, notes["answers"]) == notes["answers"]
    for namespace in ("gone", "family", "default"):
        with opened(tmp_path / "store", clock, namespace=namespace) as migrated:
            migrated.export(expected := tmp_path / f"{namespace}-migrated.jsonl")
        assert records_in(tmp_path / f"{namespace}.jsonl") == records_in(expected)


def records_in(export):
    """The lines between the header and the checksum."""
    return export.read_bytes().splitlines()[1:-1]


def test_a_read_only_mount_follows_a_writer_and_is_never_written_under_a_read(tmp_path):
    script = """if True:
        import pathlib, subprocess, sys, agidb
        from agidb._store import locks
        disk = pathlib.Path(sys.argv[1])
        with agidb.open(disk / "store", encoder="lexical") as db:
            db.observe("first")
        (disk / "view").mkdir()
        subprocess.check_call(["mount", "--bind", disk / "store", disk / "view"])
        subprocess.check_call(["mount", "-o", "remount,bind,ro", disk / "view"])
        reader = agidb.open(disk / "view", readonly=True)
        with agidb.open(disk / "store") as db:
            db.observe("second")
            print(len([*reader.between()]))
        def intrude(*_):
            locks.BUSY_TIMEOUT_S = 0.01
            try:
                agidb.open(disk / "store")
            except agidb.StoreError as error:
                print("locked" in str(error))
        reader.export(disk / "out.jsonl", progress=intrude)
    """
    assert on_a_small_disk(tmp_path / "disk", script).split()[:2] == ["2", "True"]
