"""The two promises: programs keep working, and stores keep opening."""

import re
import zipfile

import pytest
from frozen_store import FAMILY, FROZEN, SETTINGS, answers, like, opened, plain, unpack
from store_probes import execute, files_holding
from surface import SURFACES, frozen

SAMPLES = sorted(FROZEN.glob("*.zip"))
with_a_vault = pytest.mark.parametrize(
    "notes",
    [file for file in SAMPLES if zipfile.Path(file, "vault/").exists()],
    ids=lambda file: file.stem,
    indirect=True,
)


@pytest.mark.parametrize("name", SURFACES)
def test_the_surface_has_lost_nothing_and_all_of_it_is_frozen(name):
    present = set(SURFACES[name]())
    assert sorted(frozen(name) - present) == [], "released programs rely on these"
    assert sorted(present - frozen(name)) == [], (
        "run `python tests/support/surface.py` to freeze these"
    )


def test_the_current_format_is_frozen(db):
    assert (FROZEN / f"store-{db.stats().format}.zip").exists(), (
        "run `python tests/support/frozen_store.py`"
    )


@pytest.fixture(params=SAMPLES, ids=lambda file: file.stem)
def notes(request, tmp_path, clock):
    return unpack(request.param, tmp_path, clock)


def test_a_released_store_opens_whole(notes, tmp_path, clock):
    with opened(tmp_path / "store", clock) as db:
        assert like(answers(db, notes["times"]), notes["answers"]) == notes["answers"]
        assert like(plain(db.get(notes["trace"]["id"])), notes["trace"]) == notes["trace"]
        faulty = {finding.name for finding in db.doctor().findings if not finding.ok}
        assert faulty <= {"permissions"}  # a zip keeps no modes
        assert db.audit.verify().ok
        assert db.get(db.observe("It still takes writes")).text


def test_a_released_store_gets_the_tables_of_a_new_one(notes, tmp_path, clock):
    """So this fails if the schema of a frozen format is edited."""
    for name, settings in (("store", {}), ("new", SETTINGS)):
        with opened(tmp_path / name, clock, **settings) as db:
            db.observe("A first sync adds triggers")
            db.sync(tmp_path / f"vault of {name}")
    old, new = (
        {
            name: re.sub(r"--.*|\s", "", sql)
            for name, sql in execute(path, "SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL")
        }
        for path in (tmp_path / "store", tmp_path / "new")
    )
    assert old == new


def test_a_released_store_is_read_whole_without_being_changed(notes, tmp_path, clock):
    before = (tmp_path / "store" / "meta.sqlite").read_bytes()
    with opened(tmp_path / "store", clock, readonly=True) as db:
        assert like(answers(db, notes["times"]), notes["answers"]) == notes["answers"]
        assert db.check().ok
        assert db.export(tmp_path / "again.jsonl").path.exists()
    assert (tmp_path / "store" / "meta.sqlite").read_bytes() == before


def test_a_reader_follows_a_migration(notes, tmp_path, clock):
    def judge(claim, text):
        return False if "attic" in claim and "shed" in text else None

    with opened(tmp_path / "store", clock, readonly=True) as reader:
        assert reader.recall("tea").matches
        with opened(tmp_path / "store", clock, judge=judge) as writer:
            old = writer.observe("The ladder lives in the attic", at="2025-01-01")
            writer.observe("The ladder lives in the shed", at="2025-02-01")
            reader.stats()
            assert [m.id for m in reader.recall("ladder", k=2).matches if m.superseded] == [old]


def test_its_other_namespaces_can_be_restored_and_repaired(notes, tmp_path, clock):
    with opened(tmp_path / "store", clock, namespace="gone") as gone:
        assert not list(gone.between())
        gone.restore(notes["unlearned"])
        assert like(plain(list(gone.between())), notes["restored"]) == notes["restored"]
        assert gone.audit.verify().ok
    with opened(tmp_path / "store", clock, namespace="team") as team:
        team.restore(notes["named"])
        assert team.goals()[0].history[-1].reason == "Ines Varga accepted"
        assert team.concepts.get("Vee").name == "Ines Varga"
        assert (len(team.sensory.frames()), team.reindex().extracted) == (1, 2)
        assert team.check().ok


def assert_knows_the_same(db, notes):
    found = answers(db, notes["times"])
    for name in ("episodes", "facts", "goals", "beliefs", "pins", "procedures", "atoms", "seen"):
        assert like(found[name], notes["answers"][name]) == notes["answers"][name]


def test_a_released_export_imports_whole(notes, tmp_path, clock):
    for number, export in enumerate([*tmp_path.glob("export.*")]):
        with opened(tmp_path / f"new-{number}", clock, **SETTINGS) as db:
            assert db.import_from(export).skipped == ()
            assert_knows_the_same(db, notes)
    assert number == (tmp_path / "export.parquet").exists()


def texts(db):
    return [episode.text for episode in db.between()]


@with_a_vault
def test_a_released_vault_fills_a_new_device(notes, tmp_path, clock):
    with opened(tmp_path / "new", clock, **SETTINGS) as db:
        assert db.sync(tmp_path / "vault").skipped == ()
        found = answers(db, notes["times"])
    for name in ("episodes", "facts", "goals", "pins", "procedures", "seen"):
        assert like(found[name], notes["answers"][name]) == notes["answers"][name]


@with_a_vault
def test_a_released_store_goes_on_syncing(notes, tmp_path, clock):
    with opened(tmp_path / "store", clock) as db:
        report = db.sync(tmp_path / "vault")
        assert (report.received, report.unlearned, report.erased, report.skipped) == (0, 0, 0, ())
        assert_knows_the_same(db, notes)


@with_a_vault
def test_what_another_device_forgot_stays_out_until_it_restores_it(notes, tmp_path, clock):
    with (
        opened(tmp_path / "store", clock, namespace="family") as db,
        opened(tmp_path / "phone", clock, namespace="family") as phone,
    ):
        db.import_from(tmp_path / "before-forgetting.jsonl")
        assert texts(db) == FAMILY[:1]
        db.sync(tmp_path / "vault")
        assert phone.sync(tmp_path / "vault").erased == 0
        phone.restore(notes["unlearned_on_phone"])
        for device in (phone, db, phone):
            device.sync(tmp_path / "vault")
        assert texts(db) == texts(phone) == FAMILY[:2]


@with_a_vault
def test_what_a_release_unlearned_is_erased_when_its_time_is_up(notes, tmp_path, clock):
    clock.advance(days=31)
    with opened(tmp_path / "phone", clock, namespace="family") as phone:
        phone.retention.enforce()
        phone.sync(tmp_path / "vault")
        assert texts(phone) == FAMILY[:1]
        assert phone.audit.verify().ok
    for folder in ("phone", "vault"):
        assert not files_holding(tmp_path / folder, [b"plays the oboe", b"breeds newts"])
