"""Threads, processes, forks and crashes on one store."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

import agidb

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and SIGKILL")


@pytest.fixture
def start():
    """Runs a script, which finds its arguments in `argv`, with pipes to talk through."""
    with ExitStack() as processes:

        def start(script, *arguments):
            source = f"import os, agidb.engine\nfrom sys import argv\nif True:{script}"
            command = [sys.executable, "-u", "-c", source, *arguments]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = processes.enter_context(subprocess.Popen(command, **pipes))
            processes.callback(process.kill)
            return process

        yield start


def together(count, work):
    barrier = threading.Barrier(count)

    def run(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def texts(db):
    return sorted(episode.text for episode in db.between())


def test_processes_race_to_create_a_store_and_lose_no_note(start, open_db, tmp_path):
    script = """
        print("ready")
        input()
        with agidb.open(argv[1], encoder="lexical") as db:
            print(db.observe("shared", key="once"))
            for n in range(50):
                db.observe(f"{argv[2]} {n}", session_id="both")
    """
    writers = [start(script, tmp_path / "memory.agidb", name) for name in "ab"]
    for writer in writers:
        assert writer.stdout.readline() == "ready\n"
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert len({writer.communicate()[0] for writer in writers}) == 1
    db = open_db()
    assert texts(db) == sorted(["shared", *(f"{name} {n}" for name in "ab" for n in range(50))])
    assert db.check().ok


def test_eight_processes_write_recall_unlearn_and_compact_together(start, db):
    script = """
        db, name = agidb.open(argv[1]), argv[2]
        print("ready")
        input()
        for n in range(5):
            notes = [f"{name} {fate} {n}" for fate in ("keeps", "drops")]
            kept, dropped = db.observe_many(
                {"text": note, "source": note, "session_id": "all"} for note in notes
            )
            report = db.unlearn(ids=[dropped], reason="asked", erase=n % 2 == 0)
            if n == int(name) % 5:
                db.compact()
            assert db.recall(notes[0], source=notes[0]).matches[0].episode_id == kept
            assert dropped not in [match.episode_id for match in db.recall(notes[1]).matches]
            if n == 1:
                db.restore(report.audit_id)
    """
    workers = [start(script, db.path, str(number)) for number in range(8)]
    for worker in workers:
        assert worker.stdout.readline() == "ready\n"
    for worker in workers:
        print(file=worker.stdin, flush=True)
    while any(worker.poll() is None for worker in workers):
        assert all("pending" in problem for problem in db.check().problems)
        with suppress(subprocess.TimeoutExpired):
            next((w for w in workers if w.poll() is None), workers[0]).wait(0.2)
    assert [worker.returncode for worker in workers] == [0] * 8
    kept = [f"{name} keeps {n}" for name in range(8) for n in range(5)]
    assert texts(db) == sorted([*kept, *(f"{name} drops 1" for name in range(8))])
    db.compact()
    assert [finding for finding in db.doctor().findings if not finding.ok] == []
    assert db.audit.verify().entries == 8 * (5 + 1 + 1) + 1


def test_a_reader_sees_another_process_without_reopening(start, db, open_db):
    db.observe("Lunch is at noon")
    reader = open_db(readonly=True)
    assert len(reader.recall("gate code").matches) == 1
    script = """
        agidb.open(argv[1], extractor=None).observe_many(["x"] * 1100 + ["the gate code changed"])
    """
    assert start(script, db.path).wait() == 0
    assert reader.recall("gate code").matches[0].text == "the gate code changed"


@pytest.mark.parametrize("attempt", range(3))
def test_threads_race_to_create_a_store(open_db, attempt):
    together(4, lambda number: open_db().observe(f"note {number}"))
    assert len(texts(open_db())) == 4


def test_threads_share_an_engine_and_read_their_own_writes(db):
    def work(number):
        for n in range(10):
            if number == 0:
                db.reindex(signatures=True)
            elif number == 1:
                assert db.check().problems == ()
                db.stats()
            else:
                id = db.observe(f"note {number} {n}", source=f"{number} {n}", session_id="all")
                assert db.recall("note", source=f"{number} {n}").matches[0].episode_id == id

    together(5, work)
    assert len(texts(db)) == 30
    assert db.check().ok


def test_one_of_several_racing_successors_wins(db):
    old = db.observe("Rent is 900")

    def supersede(number):
        try:
            return db.supersede(old, f"Rent is 95{number}")
        except agidb.ConflictError:
            return None

    assert list(filter(None, together(4, supersede))) == [db.get(old).superseded_by]
    assert len(texts(db)) == 2


def test_recall_takes_no_write_lock_and_sees_no_unfinished_write(open_db):
    reader, seen = open_db(), []
    reader.observe("committed")

    def entropy(count):  # called with the write lock held, between the rows of a batch
        seen.append([match.text for match in reader.recall("pending").matches])
        return os.urandom(count)

    open_db(entropy=entropy, extractor=None).observe_many(["pending 1", "pending 2"])
    assert seen == [["committed"]] * 2


@posix
def test_a_forked_child_must_open_its_own_engine(start, open_db, tmp_path):
    script = """
        db = agidb.open(argv[1], encoder="lexical")
        db.observe("before")
        if not os.fork():
            try:
                db.observe("inherited")
            except agidb.StoreError as error:
                print(error)
            db.close()
            with agidb.open(argv[1]) as own:
                own.observe("child")
            os._exit(0)
        os.wait()
        db.observe("parent")
    """
    assert "before a fork" in start(script, tmp_path / "memory.agidb").communicate()[0]
    assert texts(open_db()) == ["before", "child", "parent"]


@posix
def test_a_child_forked_in_the_middle_of_a_call_is_refused(start, open_db, tmp_path):
    script = """
        def entropy(count):  # called with the write lock held
            if not os.fork():
                try:
                    agidb.open(argv[1])
                except agidb.StoreError as error:
                    print(error)
                os._exit(0)
            os.wait()
            return os.urandom(count)
        agidb.open(argv[1], encoder="lexical", entropy=entropy).observe("parent")
    """
    assert "spawn" in start(script, tmp_path / "memory.agidb").communicate()[0]
    assert texts(open_db()) == ["parent"]


@posix
def test_a_killed_writer_loses_nothing_that_it_acknowledged(start, open_db, tmp_path):
    script = """
        db = agidb.open(argv[1], encoder="lexical")
        while True:
            print(*db.observe_many([{"text": "one of three", "session_id": "s"}] * 3))
    """
    writer = start(script, tmp_path / "memory.agidb")
    acknowledged = {id for _ in range(8) for id in writer.stdout.readline().split()}
    writer.kill()
    writer.wait()
    db = open_db()
    stored = {episode.id for episode in db.between()}
    assert len(acknowledged) == 24
    assert acknowledged <= stored
    assert len(stored) % 3 == 0
    assert db.check().ok


@posix
def test_writers_killed_amid_erasures_and_compactions_lose_and_revive_nothing(start, open_db, db):
    script = """
        db = agidb.open(argv[1])
        while True:
            kept, dropped = db.observe_many(["a note to keep", "a note to drop"])
            print("kept", kept)
            db.unlearn(ids=[dropped], reason="asked", erase=True)
            print("dropped", dropped)
            db.compact()
    """
    said = {"kept": set(), "dropped": set()}
    for lines, delay in ((3, 0.0), (3, 0.01), (4, 0.0), (4, 0.01)):
        writer = start(script, db.path)
        heard = [writer.stdout.readline() for _ in range(lines)]
        time.sleep(delay)  # only to move the moment of death; any moment must pass
        writer.kill()
        for line in [*heard, *writer.stdout]:
            if line.endswith("\n"):
                said[line.split()[0]].add(line.split()[1])
        stored = {episode.id for episode in open_db().between()}
        assert said["kept"] <= stored
        assert said["dropped"].isdisjoint(stored)
        assert db.check().ok
    assert len(said["kept"]) >= 8


@posix
@pytest.mark.parametrize(
    ("dies_after", "call"),
    [
        ("SlotFile.sync", 'observe_many([{"text": "lost kayak", "session_id": "s"}] * 2)'),
        ("SignatureDraft.add", "reindex(signatures=True)"),
        ("SignatureDraft.commit", "reindex(signatures=True)"),
    ],
)
def test_death_between_the_signatures_and_the_commit_is_harmless(start, db, dies_after, call):
    db.observe("first", session_id="s")
    script = f"""
        from agidb._store.index.drafts import SignatureDraft, SlotFile
        real = {dies_after}
        {dies_after} = lambda *args: (real(*args), os.kill(os.getpid(), 9))
        agidb.open(argv[1]).{call}
    """
    assert start(script, db.path).wait() == -signal.SIGKILL
    db.observe("second", session_id="other")
    assert {match.text for match in db.recall("lost kayak").matches} == {"first", "second"}
    assert db.check().ok
    db.reindex(signatures=True)
    assert db.check().ok
    assert [file.name for file in (db.path / "signatures").iterdir()] == ["000002.slots"]
