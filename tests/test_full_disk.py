"""A real file system with no room left, where touching a hole of a mapped file is SIGBUS."""

import shutil
import subprocess
import sys

import pytest

# A small tmpfs that only this command's own mount namespace has.
ON_A_SMALL_DISK = [
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    'mount -t tmpfs -o size=12m tmpfs "$0" && exec "$@"',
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
    try:
        agidb.open(disk / "store", readonly=True)
    except agidb.StoreError as error:  # the first to open it needs room for the WAL's index
        assert "room" in str(error), error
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


def test_a_full_disk_refuses_changes_and_still_answers(tmp_path):
    command = [*ON_A_SMALL_DISK, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        pytest.skip("needs Linux's user and mount namespaces")
    output = subprocess.check_output([*command, sys.executable, "-c", SCRIPT, tmp_path], text=True)
    assert output == "True 1021\n"
