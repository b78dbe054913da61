"""Sync through a folder and through Git."""

import json
import shutil
import subprocess
import warnings
from contextlib import ExitStack, suppress
from itertools import count

import pytest
from archive_stories import knowledge, tell_everything
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from media_samples import toys
from store_probes import files_holding

import agidb
from agidb import SyncWarning
from agidb.cli import main

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def clones(tmp_path, monkeypatch):
    """Two, of an empty bare repository, for a user who has never set Git up."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git(tmp_path, "init", "--bare", "bare.git")
    folders = [tmp_path / "clone; a", tmp_path / "clone $(b)"]
    for folder in folders:
        git(tmp_path, "clone", "bare.git", folder)
    return folders


def git(folder, *words):
    done = subprocess.run(["git", "-C", folder, *words], capture_output=True, text=True, check=True)
    return done.stdout


def texts(db):
    return sorted(episode.text for episode in db.between())


def test_a_new_device_learns_everything_and_sends_nothing_back(open_db, clock, vault):
    a, b = open_db("a", clock=clock, media=toys()), open_db("b", clock=clock)
    times = tell_everything(a, clock)
    assert a.sync(vault).sent
    report = b.sync(vault)
    assert (report.skipped, report.sent) == ((), 1)  # its salt
    b.consolidate()
    for known_at in times[:3]:
        assert knowledge(b, known_at) == knowledge(a, known_at)
    assert [atom.id for atom in b.semantic.atoms()] == [atom.id for atom in a.semantic.atoms()]
    a.sync(vault)
    for db in (a, b):
        report = db.sync(vault)
        assert (report.received, report.sent, report.purged) == (0, 0, 0)
        assert db.check().ok


def _pick(items, number):
    items = sorted(items, key=lambda one: one.provenance.recorded_at)
    return items[number % len(items)].id if items else "ep_0"


CITIES = ("Oslo", "Lima", "Kyoto", "Perth")
STEPS = {
    "observe": lambda db, n: db.observe(f"Bob lives in {CITIES[n]}", at="2025-01-01"),
    "hedge": lambda db, n: db.observe(f"I think Zed likes {CITIES[n]}"),
    "key": lambda db, n: db.observe(f"Note {n % 2}", key="note", at="2025-01-01"),
    "supersede": lambda db, n: db.supersede(_pick(db.between(), n), f"Version {n}", reason="new"),
    "retract": lambda db, n: db.facts.retract(_pick(db.facts.find(), n), reason=f"wrong {n}"),
    "correct": lambda db, n: db.facts.correct(_pick(db.facts.find(), n), object="Rome", reason="x"),
    "goal": lambda db, n: db.set_goal(f"Goal {n}"),
    "revise": lambda db, n: db.revise_goal(
        _pick(db.goals(), 0), state=("paused", "active", "completed", "abandoned")[n]
    ),
    "pin": lambda db, n: db.pins.set("style", f"Style {n}"),
    "procedure": lambda db, n: db.procedures.add("deploy", trigger="deploy", steps=[f"Step {n}"]),
    "type": lambda db, n: db.concepts.set_type("Bob", ("person", "dog", "ship", "robot")[n]),
    "alias": lambda db, n: db.concepts.add_alias(CITIES[n], "Saz"),
    "predicate": lambda db, n: db.facts.register_predicate("drives", wordings=[CITIES[n]]),
    "unlearn": lambda db, n: db.unlearn(ids=[_pick(db.between(), n)], erase=n > 1),
    "erase": lambda db, n: db.unlearn(concept=CITIES[n], erase=True),
}
_A_STEP = st.tuples(
    st.integers(0, 2), st.sampled_from([*STEPS, *["sync"] * 8, "supersede"]), st.integers(0, 3)
)


@settings(max_examples=settings.default.max_examples // 2, phases=[Phase.generate])
@given(
    st.lists(_A_STEP, min_size=20, max_size=30),
    st.permutations([0, 3600.0001, -86_400.0002]),
    st.permutations(range(3)),
)
def test_devices_converge_in_any_order(tmp_path_factory, steps, skews, order):
    folder, ticks = tmp_path_factory.mktemp("devices"), count(1_750_000_000)
    vault = folder / "vault"
    with ExitStack() as stack:
        *devices, late = (
            stack.enter_context(
                agidb.open(
                    folder / str(number),
                    encoder="lexical",
                    timezone="UTC",
                    clock=lambda skew=skew: next(ticks) + skew,
                )
            )
            for number, skew in enumerate([*skews, 0])
        )
        for name in ("observe", "goal"):
            STEPS[name](devices[0], 0)
        for db in devices:
            db.sync(vault)
        for device, name, number in steps:
            if name == "sync":
                devices[device].sync(vault)
            else:
                with suppress(agidb.NotFoundError, agidb.ConflictError):
                    STEPS[name](devices[device], number)
        for device in order * 3:
            devices[device].sync(vault)
        assert late.sync(vault).skipped == ()
        for db in devices:
            assert knowledge(db) == knowledge(late)
            assert db.check().ok


def test_of_two_successors_the_later_holds_everywhere(open_db, vault):
    a, b = open_db("a"), open_db("b")
    first = a.observe("The wifi password is heron")
    a.sync(vault), b.sync(vault)
    a.supersede(first, "The wifi password is egret")
    last = b.supersede(first, "The wifi password is crane")
    a.sync(vault), b.sync(vault), a.sync(vault)
    for db in (a, b):
        assert [one.id for one in db.between() if not one.superseded_by] == [last]
        assert db.recall("wifi password").matches[0].episode_id == last


def test_what_two_devices_stored_under_one_key_is_recalled_once(open_db, vault):
    a, b = open_db("a"), open_db("b")
    ids = [db.observe("Bob lives in Oslo", key="k") for db in (a, b)]
    a.sync(vault), b.sync(vault), a.sync(vault)
    for db in (a, b):
        assert db.observe("Bob lives in Oslo", key="k") == ids[1] == db.get(ids[0]).superseded_by


def test_an_erasure_reaches_every_store_and_every_file(open_db, clock, vault):
    a, b = open_db("a", clock=clock, media=toys()), open_db("b", clock=clock)
    tell_everything(a, clock)
    a.facts.register_predicate("mentors", wordings=["learns from Sarah Chen"])
    a.facts.retract(a.facts.history("I", "lives_in")[0].id, reason="Sarah Chen said so")
    a.sync(vault), b.sync(vault)
    older = {file: file.read_bytes() for file in vault.rglob("*.jsonl")}
    b.unlearn(concept="Sarah Chen", erase=True)
    assert b.sync(vault).purged
    assert not files_holding(vault, [b"Sarah", b"sarah"])

    for file, data in older.items():  # as a file-sharing service might
        file.with_stem(f"{file.stem} (conflicted copy)").write_bytes(data)
    assert a.sync(vault).erased
    assert knowledge(a)["facts"] == knowledge(b)["facts"]
    a.close(), b.close()
    assert not files_holding(vault.parent, [b"Sarah", b"sarah"])


def test_a_new_vault_and_another_user_are_pointed_out(open_db, vault):
    a, b = open_db("a"), open_db("b", user="Maya")
    assert "new vault" in CliRunner().invoke(main, ["--db", str(a.path), "sync", str(vault)]).output
    for db in (b, a):
        with pytest.warns(SyncWarning, match="same user"):
            assert not db.sync(vault).created
    assert not files_holding(vault, [b"Maya", b"maya"])
    with warnings.catch_warnings(action="error"):
        open_db("b", user="user").sync(vault), a.sync(vault)


def test_copies_are_audited_and_idle_syncs_are_not(open_db, vault, tmp_path):
    db = open_db()
    db.observe("One")
    audit_id = db.export(tmp_path / "a.jsonl").audit_id
    db.sync(vault), db.sync(vault)
    assert open_db(readonly=True).export(tmp_path / "b.jsonl").audit_id is None
    CliRunner().invoke(main, ["--db", str(db.path), "export", str(tmp_path / "c.csv")])
    entries = db.audit.entries()
    assert [entry.action for entry in entries] == ["export", "sync", "export"]
    assert (entries[0].id, entries[0].counts["episodes"]) == (audit_id, 1)


def test_a_half_written_line_waits_and_is_sent_again(open_db, vault):
    a, b = open_db("a"), open_db("b")
    a.observe("One")
    a.pins.set("style", "Be brief")
    file = a.sync(vault).file
    whole = file.read_bytes()
    file.write_bytes(whole[:-20])
    (place,) = b.sync(vault).skipped
    assert place.startswith(f"{file.name}, line 3")
    assert (texts(b), a.sync(vault).sent, file.read_bytes()) == (["One"], 1, whole)
    assert (b.sync(vault).skipped, b.pins.get("style").text) == ((), "Be brief")


def test_copies_and_namespaces_have_files_of_their_own(open_db, vault, tmp_path):
    a = open_db("a")
    a.observe("One")
    a.backup(tmp_path / "copy")
    private = open_db("a", namespace="private")
    assert len({db.sync(vault).file for db in (a, a, open_db("copy"), private)}) == 3
    assert texts(private) == []


def test_what_cannot_be_a_vault_is_refused(db, vault):
    with pytest.raises(agidb.InputError, match="no Git remote"):
        db.sync(vault, push=True)
    with pytest.raises(agidb.InputError, match="inside the store"):
        db.sync(db.path)
    db.sync(vault).file.write_text('{"type":"agidb-sync","version":3}\n')
    with pytest.raises(agidb.InputError, match="upgrade agidb"):
        db.sync(vault)


@needs_git
def test_git_pushes_only_when_asked_or_configured(open_db, clones, tmp_path):
    a, b = open_db("a"), open_db("b")
    a.observe("One"), b.observe("Two")
    (clones[0] / "notes.txt").write_text("not agidb's")
    assert not a.sync(clones[0]).pushed
    assert not git(tmp_path / "bare.git", "branch")
    b.sync(clones[1])
    assert a.sync(clones[0], push=True).pushed
    git(clones[1], "config", "agidb.push", "true")
    assert not b.sync(clones[1], push=False).pushed
    assert b.sync(clones[1]).pushed
    a.sync(clones[0])
    assert texts(a) == texts(b) == ["One", "Two"]
    assert git(clones[0], "status", "--porcelain") == "?? notes.txt\n"


@needs_git
def test_git_never_conflicts_when_a_file_is_purged_while_it_grows(open_db, clones):
    a, b = open_db("a"), open_db("b")
    a.observe("Quillon keeps bees")
    a.sync(clones[0], push=True), b.sync(clones[1], push=True)
    a.observe("It rains")
    a.sync(clones[0])
    b.unlearn(concept="Quillon", erase=True)
    words = ["--db", str(b.path), "sync", str(clones[1]), "--push"]
    assert "Git history keeps erased text" in CliRunner().invoke(main, words).output
    a.sync(clones[0], push=True)
    assert json.loads(CliRunner().invoke(main, [*words, "--json"]).output)["received"] >= 1
    assert texts(a) == texts(b) == ["It rains"]
    for clone in clones:
        assert not files_holding(next(clone.glob("default-*")), [b"Quillon", b"quillon"])
