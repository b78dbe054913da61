"""A sync that compares only what is new leaves nothing for one that compares everything."""

import random
import shutil
from contextlib import suppress

import pytest
from archive_stories import knowledge
from media_samples import picture, toys
from store_probes import files_holding

import agidb
from agidb._store.transfer import export_rows
from agidb._transfer import jsonl
from agidb._transfer.sync import _SYNCED, Sync

CITIES = ("Oslo", "Lima", "Kyoto", "Perth")


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def whole_comparisons(monkeypatch):
    """Gains an item with each."""
    made, compare_all = [], Sync._compare_all
    monkeypatch.setattr(Sync, "_compare_all", lambda sync: (made.append(1), compare_all(sync)))
    return made


def changes(report):
    names = ("received", "sent", "unlearned", "erased", "restored", "purged", "skipped")
    return {name: value for name in names if (value := getattr(report, name))}


def settle(vault, *devices):
    for db in devices * 3:
        db.sync(vault)


def _id(items, number):
    items = list(items)
    return items[number % len(items)].id if items else "ep_0"


def _restore(db, number):
    entries = [one for one in db.audit.entries() if one.action == "unlearn"]
    db.restore(_id(entries, number))


def _import(db, number):
    for file in sorted(db.path.parent.glob("export-*.jsonl"))[number : number + 1]:
        db.import_from(file, include_forgotten=number > 1)


def _import_quickly(db, number):
    file = db.path.with_name(f"notes-{number}.txt")
    file.write_text(f"Zed works in {CITIES[number]}.")
    db.import_from(file, refine=False)


def _consolidate(db, number):
    for source in "abcde":
        db.observe(f"The office in {CITIES[number]} closes on Fridays", source=source)
    db.consolidate()


GROWING = (
    lambda db, n: db.observe(f"Bob lives in {CITIES[n]}", at="2025-01-01"),
    lambda db, n: db.observe(f"I think Zed likes {CITIES[n]}", speaker="Ana", session_id="s"),
    lambda db, n: db.observe(f"Note {n}", key="note"),
    lambda db, n: db.observe_multimodal(text="A door", image=picture(n)),
    lambda db, n: db.supersede(_id(db.between(), n), f"Version {n}", reason="new"),
    lambda db, n: db.set_goal(f"Goal {n}", criteria=["done"]),
    lambda db, n: db.revise_goal(_id(db.goals(), n), description=f"Aim {n}", reason="why"),
    lambda db, n: db.assert_belief(f"{CITIES[n]} is sunny", evidence=[_id(db.between(), -1)]),
    lambda db, n: db.revise_belief(_id(db.what_do_i_believe(), n), confidence=0.6, reason="so"),
    lambda db, n: db.pins.set("style", f"Style {n}"),
    lambda db, n: db.procedures.add("deploy", trigger="deploy", steps=[f"Step {n}"]),
    lambda db, n: db.concepts.set_type("Bob", ("person", "dog", "ship", "robot")[n]),
)
CHANGING = (
    lambda db, n: db.facts.retract(_id(db.facts.find(), n), reason=f"wrong {n}"),
    lambda db, n: db.facts.correct(_id(db.facts.find(), n), object="Rome", reason="typo"),
    lambda db, n: db.concepts.add_alias("Bob", f"Bobby{n % 2}"),
    lambda db, n: db.concepts.split(f"Bobby{n % 2}"),
    lambda db, n: db.facts.register_predicate("drives", wordings=[CITIES[n]]),
    lambda db, n: db.dismiss_update(_id(db.between(), n), _id(db.between(), -1)),
    lambda db, n: db.unlearn(ids=[_id(db.between(), n)], erase=n > 2),
    lambda db, n: db.unlearn(concept=CITIES[n], erase=True),
    lambda db, n: db.export(db.path.with_name(f"export-{len(list(db.between()))}.jsonl")),
    lambda db, n: db.refine(),
    lambda db, n: db.reindex(all_facts=True),
    *(_restore, _import, _import_quickly, _consolidate),
)


@pytest.mark.parametrize("seed", range(4))
def test_comparing_everything_finds_nothing_more(
    open_db, clock, tmp_path, monkeypatch, whole_comparisons, seed
):
    """With an odd seed, each device has its own copy of the vault, whose files come late."""
    chance, checked = random.Random(seed), 0
    devices = [open_db(name, clock=clock, media=toys()) for name in "abc"]
    vaults = [tmp_path / f"vault-{number * (seed % 2)}" for number in range(3)]
    for _ in range(150):
        clock.advance(seconds=1, days=31 * (chance.random() < 0.01))
        db, vault = chance.choice(list(zip(devices, vaults, strict=True)))
        if chance.random() < 0.5:
            step = chance.choice(CHANGING if chance.random() < 0.25 else GROWING)
            with suppress(agidb.NotFoundError, agidb.ConflictError, agidb.InputError):
                step(db, chance.randrange(4))
        before = len(whole_comparisons)
        own = db.sync(vault).file
        if len(whole_comparisons) == before:
            with monkeypatch.context() as forced:
                forced.setattr(Sync, "_compare_new", lambda sync: False)
                assert not changes(db.sync(vault))
            checked += 1
        for other in set(chance.sample(vaults, 2)) - {vault}:
            (other / own.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(own, other / own.parent.name / own.name)
    assert checked > 20


def test_a_new_record_and_an_idle_sync_read_nothing_old(open_db, vault, monkeypatch):
    a, b = open_db("a"), open_db("b")
    a.observe_many(f"Bob has lived in town {number}" for number in range(30))
    a.unlearn(ids=[a.observe("A secret")], erase=True)
    settle(vault, a, b)
    handled, line_of, record_of = [], jsonl.line_of, jsonl.record_of
    monkeypatch.setattr(jsonl, "line_of", lambda one: handled.append(one) or line_of(one))
    monkeypatch.setattr(jsonl, "record_of", lambda one: handled.append(one) or record_of(one))
    a.observe("One more note")
    assert [changes(db.sync(vault)) for db in (a, b, a, b)] == [
        {"sent": 1},
        {"received": 1},
        {},
        {},
    ]
    assert {record["text"] for record in handled} == {"One more note"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda file, old: file.unlink(),
        lambda file, old: file.write_bytes(old),
        lambda file, old: file.write_bytes(file.read_bytes().replace(b"Second", b"Secon\\")),
    ],
)
def test_what_a_file_loses_is_sent_again_by_another_device(open_db, vault, damage):
    a, b = open_db("a"), open_db("b")
    a.observe("First")
    file = a.sync(vault).file
    old = file.read_bytes()
    a.observe("Second")
    settle(vault, a, b)
    damage(file, old)
    b.sync(vault)
    late = open_db("late")
    late.sync(vault)
    assert knowledge(late) == knowledge(a)


def test_erased_text_is_purged_when_a_file_gains_it_again(open_db, vault):
    a, b = open_db("a"), open_db("b")
    id = a.observe("Quillon keeps bees")
    file = a.sync(vault).file
    old = file.read_bytes()
    b.sync(vault), b.unlearn(ids=[id], erase=True)
    settle(vault, b, a)
    with file.open("ab") as opened:
        opened.write(old)
    assert b.sync(vault).purged
    assert not files_holding(vault, [b"Quillon"])


def test_a_correction_holds_once_its_episode_has_arrived(open_db, vault):
    a, b = open_db("a"), open_db("b")
    a.observe("Bob lives in Oslo")
    a.facts.correct(a.facts.find("Bob")[0].id, object="Rome", reason="typo")
    file = a.sync(vault).file
    lines = file.read_bytes().splitlines(keepends=True)
    (correction,) = (one.id for one in a.between() if "Rome" in one.text)
    named = [f'"{field}":"{correction}"'.encode() for field in ("id", "episode_id")]
    lines.sort(key=(is_late := lambda line: any(name in line for name in named)))
    file.write_bytes(b"".join(line for line in lines if not is_late(line)))
    settle(vault, b)
    file.write_bytes(b"".join(lines))
    b.sync(vault)
    assert b.facts.history("Bob", "lives_in") == a.facts.history("Bob", "lives_in")


def test_a_fact_that_is_retracted_during_a_sync_is_sent_by_the_next(open_db, vault, monkeypatch):
    a, b = open_db("a"), open_db("b")
    settle(vault, a, b)
    a.observe("Bob lives in Oslo")
    with monkeypatch.context() as patched:
        fact = a.facts.find("Bob")[0].id
        retract = lambda _: open_db("a").facts.retract(fact, reason="wrong")  # noqa: E731
        patched.setattr("agidb._transfer.vault.sync", retract)
        a.sync(vault)
    assert a.sync(vault).sent
    b.sync(vault)
    assert not b.facts.find("Bob")


def test_every_table_that_is_sent_is_watched(db, vault):
    db.observe("One")
    db.sync(vault)
    read = set()
    with db._context.read_own() as snapshot:
        watched = snapshot.column("SELECT tbl_name FROM sqlite_schema WHERE type = 'trigger'")
        snapshot.connection.authorizer = lambda action, table, column, *_: (
            read.add(table if column else None) or 0
        )
        for type in set(_SYNCED) & export_rows._QUERIES.keys():
            list(export_rows.rows(snapshot, type))
        snapshot.connection.authorizer = None
    # Names never change, and a predicate's events come with its row.
    assert read - set(watched) == {None, "speakers", "sessions", "events"}


def test_a_new_key_has_everything_sent_again(open_db, vault):
    old, new = b"k" * 32, b"o" * 32
    with open_db("a", encryption_key=old) as a:
        a.observe("One")
        settle(vault, a)
    agidb.encryption.change_key(a.path, old, new_key=new)
    assert open_db("a", encryption_key=new).sync(vault).sent == 1
    assert open_db("b", encryption_key=new).sync(vault).received == 1
