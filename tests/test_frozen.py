"""The two promises: programs keep working, and stores keep opening."""

import json
import shutil

import pytest
from frozen_store import FROZEN, answers, opened, plain
from surface import SURFACES, frozen


@pytest.mark.parametrize("name", SURFACES)
def test_the_surface_has_lost_nothing_and_all_of_it_is_frozen(name):
    present = set(SURFACES[name]())
    assert sorted(frozen(name) - present) == [], "released programs rely on these"
    assert sorted(present - frozen(name)) == [], (
        "run `python tests/support/surface.py` to freeze these"
    )


def like(found, expected):
    """`found`, without the fields that have been added since."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: like(found[key], expected[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        return list(map(like, found, expected))
    return pytest.approx(found) if isinstance(found, float) else found


def test_the_current_format_is_frozen(db):
    assert (FROZEN / f"store-{db.stats().format}.zip").exists(), (
        "run `python tests/support/frozen_store.py`"
    )


@pytest.fixture(params=sorted(FROZEN.glob("store-*.zip")), ids=lambda file: file.stem)
def notes(request, tmp_path, clock):
    shutil.unpack_archive(request.param, tmp_path)
    notes = json.loads((tmp_path / "notes.json").read_text("utf-8"))
    clock.set(notes["now"])
    return notes


def test_a_released_store_opens_whole(notes, tmp_path, clock):
    with opened(tmp_path / "store", clock) as db:
        assert like(answers(db, notes["times"]), notes["answers"]) == notes["answers"]
        assert like(plain(db.get(notes["trace"]["id"])), notes["trace"]) == notes["trace"]
        faulty = {finding.name for finding in db.doctor().findings if not finding.ok}
        assert faulty <= {"permissions"}  # a zip keeps no modes
        assert db.get(db.observe("It still takes writes")).text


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


def test_a_released_export_imports_whole(notes, tmp_path, clock):
    with opened(
        tmp_path / "new", clock, encoder="lexical", timezone="Europe/Lisbon", user="Maya"
    ) as db:
        assert db.import_from(tmp_path / "export.jsonl").skipped == ()
        found = answers(db, notes["times"])
    for name in ("episodes", "facts", "goals", "beliefs", "pins", "procedures", "atoms", "seen"):
        assert like(found[name], notes["answers"][name]) == notes["answers"][name]
