"""Which unlearnings, restores and erasures travel, and that nothing else goes."""

import json
import shutil
import tempfile
import warnings
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from archive_stories import knowledge, tell_everything
from click.testing import CliRunner
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from media_samples import toys
from store_probes import files_holding

import agidb
from agidb.cli import main

OSLO = "Bob lives in Oslo"


def texts(db):
    return sorted(episode.text for episode in db.between())


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def meet(vault):
    def meet(*devices):
        for db in devices * 2:
            assert db.sync(vault).skipped == ()

    return meet


@pytest.fixture
def pair(open_db, clock, meet):
    a, b = open_db("a", clock=clock), open_db("b", clock=clock)
    a.observe(OSLO, key="bob")
    meet(a, b)
    return a, b


def test_a_restore_travels_and_an_unlearning_after_it_does_too(pair, meet, vault):
    a, b = pair
    for _ in range(2):
        audit_id = a.unlearn(concept="Bob").audit_id
        a.sync(vault)
        assert (b.sync(vault).unlearned, texts(b)) == (1, [])
        assert a.restore(audit_id).synced
        a.sync(vault)
        assert b.sync(vault).restored == 1
        meet(a, b)
        assert texts(a) == texts(b) == [OSLO]
        assert b.facts.find("Bob")[0].object == "Oslo"
    assert not a.restore(a.unlearn(ids=[a.observe("Oops")]).audit_id).synced


def test_either_device_may_restore_and_one_that_never_had_it_gets_it(pair, open_db, clock, meet):
    a, b = pair
    a.unlearn(concept="Bob")
    late = open_db("late", clock=clock)
    meet(a, b, late)
    b.restore(next(one.id for one in b.audit.entries() if one.action == "unlearn"))
    meet(b, a, late)
    assert texts(a) == texts(late) == [OSLO]


def test_a_restore_undoes_only_its_own_unlearning(pair, meet):
    a, b = pair
    first, second = (db.unlearn(concept="Bob").audit_id for db in pair)
    a.restore(first)
    meet(a, b)
    assert texts(a) == texts(b) == []
    b.restore(second)
    meet(a, b)
    assert texts(a) == texts(b) == [OSLO]


def test_an_erasure_wins_over_a_restore(pair, meet, vault):
    a, b = pair
    audit_id = a.unlearn(concept="Bob").audit_id
    meet(a, b)
    a.restore(audit_id)
    b.unlearn(concept="Bob", erase=True)
    meet(a, b)
    assert not files_holding(vault.parent, [b"Oslo"])


def test_a_restore_outlasts_the_thirty_days_of_a_device_that_was_away(pair, meet, clock):
    a, b = pair
    audit_id = a.unlearn(concept="Bob").audit_id
    meet(a, b)
    a.restore(audit_id)
    clock.advance(days=31)
    assert b.retention.enforce().unlearnings_erased
    meet(b, a)
    assert texts(a) == texts(b) == [OSLO]
    assert b.facts.find("Bob")[0].object == "Oslo"


def test_an_unlearning_that_runs_out_leaves_every_file(pair, meet, clock, vault):
    a, b = pair
    a.unlearn(concept="Bob")
    meet(a, b)
    clock.advance(days=31)
    a.retention.enforce()
    meet(a, b)
    assert not files_holding(vault.parent, [b"Oslo"])


def test_everything_comes_back_on_every_device(open_db, clock, meet):
    a, b = open_db("a", clock=clock, media=toys()), open_db("b", clock=clock)
    tell_everything(a, clock)
    meet(a, b)
    before = knowledge(b)
    audit_id = a.unlearn(concept="Sarah Chen").audit_id
    meet(a, b)
    assert knowledge(b) != before
    a.restore(audit_id)
    meet(a, b)
    assert knowledge(b) == before
    assert b.check().ok


@pytest.mark.parametrize("version", [1, 2])
def test_an_export_from_before_a_restore_does_not_undo_it(pair, tmp_path, version):
    a, b = pair
    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    audit_id = a.unlearn(concept="Bob").audit_id
    a.export(old)
    if version == 1:  # whose tombstones name no unlearning
        *records, _ = map(json.loads, old.read_text().splitlines())
        lines = [{k: v for k, v in one.items() if k != "unlearning"} for one in records]
        old.write_text("".join(f"{json.dumps(one)}\n" for one in [*lines, {"type": "end"}]))
    assert b.import_from(old).unlearned == 1
    first, second = (b, a) if version == 1 else (a, b)
    first.restore(next(one.id for one in first.audit.entries() if one.action == "unlearn"))
    assert first.import_from(old).unlearned == 0
    assert texts(first) == [OSLO]
    if version == 2:
        first.export(new)
        assert second.import_from(new, dry_run=True).restored == 1
        assert second.import_from(new).skipped == ()
        assert texts(second) == [OSLO]
        assert audit_id in a.to_arrow("restores")["unlearning"].to_pylist()


def remove(db, clock, how, **options):
    if how == "expiry":
        db.retention.set(30, **options)
        clock.advance(days=31)
        db.retention.enforce()
        db.retention.set(None)
    else:
        db.retention.erase_namespace(reason="sold the laptop", **options)
    assert texts(db) == []


@pytest.mark.parametrize("how", ["expiry", "namespace"])
def test_what_one_device_removes_stays_on_the_others(pair, open_db, meet, clock, tmp_path, how):
    a, b = pair
    a.backup(tmp_path / "backup")
    remove(a, clock, how)
    late = open_db("late", clock=clock)
    meet(a, b, late)
    a.export(tmp_path / "a.jsonl")
    assert b.import_from(tmp_path / "a.jsonl").erased == 0
    assert (texts(a), texts(b), texts(late)) == ([], [OSLO], [OSLO])
    assert open_db("backup", clock=clock).import_from(tmp_path / "a.jsonl").erased == 1


@pytest.mark.parametrize("how", ["expiry", "namespace", "later", "by id"])
def test_it_goes_everywhere_when_asked(pair, meet, clock, vault, how):
    a, b = pair
    (episode,) = a.between()
    if how in ("later", "by id"):
        remove(a, clock, "expiry")
        meet(a, b)
    if how == "by id":
        a.unlearn(ids=[episode.id], erase=True)
    else:
        remove(a, clock, how, everywhere=True)
    meet(a, b)
    assert not files_holding(vault.parent, [b"Oslo"])


def test_an_unlearning_still_travels_after_its_record_has_expired(pair, meet, clock):
    a, b = pair
    a.unlearn(concept="Bob")
    remove(a, clock, "namespace")
    meet(a, b)
    assert texts(b) == []


@pytest.mark.parametrize("how", ["expiry", "namespace", "erase", "unlearn"])
@pytest.mark.parametrize("name", ["notes.md", "chat.jsonl", "export.jsonl"])
def test_a_forgotten_file_can_be_imported_on_purpose(open_db, meet, clock, tmp_path, how, name):
    a, b, file = open_db("a", clock=clock), open_db("b", clock=clock), tmp_path / name
    if name == "export.jsonl":
        a.assert_belief("Bob is a Norwegian", evidence=[a.observe(OSLO)])
        a.concepts.add_alias("Bob", "Bobby")
        a.export(file)
    else:
        file.write_text(OSLO if name == "notes.md" else json.dumps({"id": "1", "text": OSLO}))
        a.import_from(file)
    meet(a, b)
    if how in ("erase", "unlearn"):
        a.unlearn(concept="Bob", erase=how == "erase")
    else:
        remove(a, clock, how)
    meet(a, b)
    refused = a.import_from(file)
    assert refused.added == 0
    assert "--include-forgotten" in refused.skipped[0]
    assert ("restore" in refused.skipped[0]) == (how == "unlearn")
    would = a.import_from(file, include_forgotten=True, dry_run=True).added
    assert a.import_from(file, include_forgotten=True).added == would > 0
    assert a.import_from(file, include_forgotten=True).added == a.import_from(file).added == 0
    meet(a, b)
    for db in (a, b):
        assert [one.text for one in db.between() if not one.superseded_by] == [OSLO]
        assert db.facts.find("Bobby" if name == "export.jsonl" else "Bob")[0].object == "Oslo"
        assert db.check().ok


def test_the_command_imports_it_on_purpose(db, tmp_path):
    (tmp_path / "notes.md").write_text(OSLO)
    for words in (
        ["import", str(tmp_path / "notes.md")],
        ["retention", "erase-namespace", "--namespace", "default", "--reason", "test"],
        ["import", str(tmp_path / "notes.md"), "--include-forgotten"],
    ):
        assert CliRunner().invoke(main, ["--db", str(db.path), *words]).exit_code == 0
    assert texts(db) == [OSLO]


def test_what_a_change_ends_without_naming_it_stays_ended_elsewhere(pair, meet):
    a, b = pair
    a.observe_many(["I have two cats", "I have three cats", "I prefer dark mode"])
    a.observe("I switched to light mode")
    meet(a, b)
    assert [one.object for one in b.facts.find("I", "has")] == ["three cats"]
    assert knowledge(b)["facts"] == knowledge(a)["facts"]


DEVICE, PICK = st.integers(0, 2), st.integers(0, 50)
SKEWS = (timedelta(0), timedelta(hours=30), timedelta(days=-2))


class Devices(RuleBasedStateMachine):
    """Three devices whose clocks disagree and jump. Nothing goes that nobody asked to remove."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.now, self.jumps = datetime(2026, 1, 1, tzinfo=UTC), [timedelta(0)] * 3
        self.stores = [
            agidb.open(
                self.folder / str(number),
                encoder="lexical",
                timezone="UTC",
                clock=lambda number=number: self.now + SKEWS[number] + self.jumps[number],
            )
            for number in range(3)
        ]
        self.said, self.erased, self.unlearnings = {}, set(), []
        self.unlearned = defaultdict(int)  # how many unlearnings of it have not been restored
        self.had, self.may_drop = [set(), set(), set()], [set(), set(), set()]
        self.ever_unlearned, self.lagged = set(), {}
        self.quiet = warnings.catch_warnings(action="ignore")
        self.quiet.__enter__()
        for device in range(3):
            self.observe(device)
        self.stores[1].retention.set(30)

    def live(self, device):
        return {one.id for one in self.stores[device].between()}

    def picked(self, device, pick):
        ids = [id for id in self.said if id in self.live(device)]
        return ids[pick % len(ids)] if ids else None

    @rule(device=DEVICE)
    def observe(self, device):
        self.now += timedelta(seconds=1)
        id = self.stores[device].observe(f"Note number {len(self.said)}")
        self.said[id] = self.now
        if self.jumps[device] < timedelta(0):
            self.lagged[id] = device

    @rule(devices=st.lists(DEVICE, min_size=1, max_size=3))
    def sync(self, devices):
        for device in devices:
            self.stores[device].sync(self.folder / "vault")

    @rule(device=DEVICE, pick=PICK, erase=st.sampled_from([False, False, True]))
    def forget(self, device, pick, erase):
        if id := self.picked(device, pick):
            audit_id = self.stores[device].unlearn(ids=[id], erase=erase).audit_id
            if erase:
                self.erased.add(id)
            else:
                self.unlearned[id] += 1
                self.ever_unlearned.add(id)
                self.unlearnings.append((device, audit_id, id, self.now))

    @rule(pick=PICK)
    def restore(self, pick):
        if self.unlearnings:
            device, audit_id, id, at = self.unlearnings.pop(pick % len(self.unlearnings))
            try:
                self.stores[device].restore(audit_id)
                self.unlearned[id] -= 1
            except agidb.ConflictError:
                is_old = self.now - at > timedelta(days=25)
                assert is_old or id in self.erased | self.may_drop[device] or self.unlearned[id] > 1

    @rule(device=DEVICE)
    def maintain(self, device):
        self.stores[device].recall("note")
        self.stores[device].consolidate()

    @rule(device=DEVICE, years=st.sampled_from([-20, 10]))
    def jump(self, device, years):
        self.jumps[device] = timedelta(days=365 * years)
        self.maintain(device)

    @rule(days=st.sampled_from([1, 10, 40]))
    def wait_and_put_the_clocks_right(self, days):
        self.jumps = [timedelta(0)] * 3
        for store in self.stores:
            if not all(one.ok for one in store.doctor().findings):
                assert store.doctor(repair=True).ok
        self.now += timedelta(days=days)

    @rule()
    def remove_the_namespace_from_one(self):
        self.may_drop[2] |= set(self.said)
        self.stores[2].retention.erase_namespace(reason="test")

    @invariant()
    def nothing_goes_unasked(self):
        # Only the device that wrote under a lagging clock knows that the record is younger.
        self.may_drop[1] |= {id for id, device in self.lagged.items() if device != 1}
        self.may_drop[1] |= {id for id, at in self.said.items() if (self.now - at).days >= 25}
        for device in range(3):
            live = self.live(device)
            asked = self.erased | self.ever_unlearned | self.may_drop[device]
            assert self.had[device] - live <= asked
            self.had[device] |= live

    def teardown(self):
        try:
            self.wait_and_put_the_clocks_right(8)
            self.sync([0, 1, 2] * 3)
            self.nothing_goes_unasked()
            gone = self.erased | {id for id, count in self.unlearned.items() if count}
            anywhere = set().union(*map(self.live, range(3)))
            assert anywhere.isdisjoint(gone)
            assert self.had[0] - gone - self.may_drop[1] - self.may_drop[2] <= anywhere
            assert self.had[0] - gone - self.ever_unlearned <= anywhere
            for device in range(3):
                assert anywhere - self.may_drop[device] <= self.live(device)
                assert self.stores[device].check().ok
        finally:
            self.quiet.__exit__(None, None, None)
            for store in self.stores:
                store.close()
            shutil.rmtree(self.folder)


TestDevices = Devices.TestCase
TestDevices.settings = settings(stateful_step_count=25, phases=[Phase.generate])
