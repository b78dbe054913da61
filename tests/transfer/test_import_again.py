"""Importing a source again, after edits, unlearning and interruptions."""

import os
from functools import partial

import import_samples as samples
import pytest
from hypothesis import given
from hypothesis import strategies as st
from import_samples import counts, current, lines

import agidb


def table(texts):
    return "Date,Speaker,Text\n" + "".join(f"2025-03-14,Ana,{text}\n" for text in texts)


def plain(texts):
    return lines({"text": text} for text in texts)


def keyed(texts):
    return lines({"text": text, "key": str(number)} for number, text in enumerate(texts))


def chat(texts):
    return {"messages": [{"role": "user", "content": text} for text in texts]}


def note(texts):
    return "---\ndate: 2025-03-14\nauthor: Ana\n---\n" + "\n\n".join(texts)


KINDS = {"a.csv": table, "a.jsonl": plain, "k.jsonl": keyed, "c.json": chat, "a.md": note}
BEES, DRUMS = "The bees swarmed on Monday", "Someone next door plays drums"
LISBON, PORTO = "Ana lives in Lisbon", "Ana lives in Porto"


@pytest.fixture
def db(tmp_path):
    with samples.store_in(tmp_path) as db:
        yield db


@pytest.fixture
def load(db, tmp_path):
    return partial(samples.saved_and_imported, db, tmp_path)


@pytest.fixture(params=KINDS)
def write(load, request):
    name = request.param
    return lambda *texts, **keywords: counts(load(KINDS[name](texts), name, **keywords))


def test_an_edit_supersedes_and_so_does_its_undoing(db, write):
    write(BEES, LISBON, DRUMS)
    for text in (PORTO, LISBON, PORTO, LISBON):
        assert write(BEES, text, DRUMS, dry_run=True) == (0, 1, 2, 0)
        assert write(BEES, text, DRUMS) == (0, 1, 2, 0)
        assert write(BEES, text, DRUMS) == (0, 0, 3, 0)
        assert sorted(current(db)) == sorted([BEES, text, DRUMS])
        assert [fact.object for fact in db.facts.find("Ana", "lives_in")] == [text.split()[-1]]


@pytest.mark.parametrize("erase", [False, True])
def test_what_was_unlearned_stays_gone_when_the_rest_is_edited(db, write, erase):
    write(LISBON, BEES, DRUMS)
    bees = next(one for one in db.between() if one.text == BEES)
    db.unlearn(ids=[bees.id], reason="test", erase=erase)
    assert write(PORTO, BEES, DRUMS) == (0, 1, 1, 1)
    assert sorted(current(db)) == [PORTO, DRUMS]


def test_an_erased_version_does_not_return_with_an_undone_edit(db, write):
    write(BEES, LISBON)
    write(BEES, PORTO)
    db.unlearn(ids=[one.id for one in db.between() if one.superseded_by], reason="t", erase=True)
    assert write(BEES, PORTO) == (0, 0, 2, 0)
    assert write(BEES, LISBON) == (0, 0, 1, 1)


def test_the_users_own_correction_outlasts_an_unchanged_source(db, write):
    write(LISBON)
    db.supersede(next(db.between()).id, PORTO)
    assert write(LISBON) == (0, 0, 1, 0)
    assert current(db) == [PORTO]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.md"])
def test_an_inserted_line_is_not_taken_for_the_edit(db, load, name):
    load(KINDS[name]([BEES, LISBON]), name)
    assert counts(load(KINDS[name]([BEES, DRUMS, PORTO]), name)) == (1, 1, 1, 0)
    assert [one.text for one in db.between() if one.supersedes] == [PORTO]


def test_other_files_and_files_written_afresh_supersede_nothing(load):
    load(table([BEES, LISBON]), "one/a.csv")
    assert counts(load(table([BEES, PORTO]), "two/a.csv")) == (1, 0, 1, 0)
    load(plain([BEES]))
    assert counts(load(plain([DRUMS]))) == (1, 0, 0, 0)


def test_a_note_that_is_wholly_rewritten_is_still_that_note(db, load):
    load(BEES, "a.txt")
    assert counts(load(DRUMS, "a.txt")) == (0, 1, 0, 0)
    assert current(db) == [DRUMS]


def test_an_interrupted_import_resumes(db, load):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    content = plain(["yes"] * 510)
    with pytest.raises(KeyboardInterrupt):
        load(content, progress=interrupt)
    assert counts(load(content)) == (10, 0, 500, 0)


@given(st.lists(st.lists(st.sampled_from([BEES, DRUMS, LISBON, PORTO]), max_size=4), max_size=4))
def test_after_any_edits_a_second_import_changes_nothing(tmp_path_factory, versions):
    with samples.store_in(folder := tmp_path_factory.mktemp("edits")) as db:
        for texts in versions:
            path = samples.save(folder / "a.csv", table(texts))
            foreseen = counts(db.import_from(path, dry_run=True))
            assert counts(db.import_from(path)) == foreseen
            assert counts(db.import_from(path)) == (0, 0, len(texts), 0)
            assert all(current(db).count(text) >= texts.count(text) for text in texts)


ALLERGY = "Allergic to penicillin"
RESAVED = [
    ("a.csv", "Date,Text\n2025-03-14 09:30:15,{}\n", "Date,Text\n3/14/25 9:30,{}\n"),
    ("a.csv", "Date,Text\n2025-03-14,{}\n", "Date,Text,Tag\n2025-03-14,{},health\n"),
    ("a.md", "# Health\n\n- {}\n", "# Medical\n\n* {}\n"),
]


@pytest.mark.parametrize("erase", [False, True])
@pytest.mark.parametrize(("name", "before", "after"), RESAVED)
def test_forgotten_words_stay_gone_in_another_setting(db, load, name, before, after, erase):
    load(before.format(ALLERGY), name)
    db.unlearn(concept="penicillin", erase=erase)
    (reason,) = load(after.format(ALLERGY), name).skipped
    assert "--include-forgotten" in reason
    assert ("agidb restore" in reason) != erase
    assert current(db) == []


def test_forgotten_words_stay_gone_on_another_device(db, load, tmp_path):
    name, before, after = RESAVED[0]
    load(before.format(ALLERGY), name)
    db.unlearn(concept="penicillin", erase=True)
    db.sync(tmp_path / "vault")
    (tmp_path / "other").mkdir()
    with samples.store_in(tmp_path / "other") as other:
        other.sync(tmp_path / "vault")
        report = samples.saved_and_imported(other, tmp_path, after.format(ALLERGY), name)
        assert counts(report) == (0, 0, 0, 1)


def test_a_forgotten_ok_does_not_bar_others(db, load):
    load("Date,Text\n2025-03-14,ok\n", "a.csv")
    db.unlearn(source="a.csv", erase=True)
    assert counts(load("Date,Text\n2025-03-14,ok\n2025-03-15,ok\n", "a.csv")) == (1, 0, 0, 1)


def test_a_repeat_that_was_kept_can_still_be_edited(db, load):
    load(f"Date,Text\n2025-03-14,{BEES}\n2025-03-15,{BEES}\n", "a.csv")
    db.unlearn(ids=[next(db.between()).id], erase=True, repeats=False)
    tagged = f"Date,Text,Tag\n2025-03-14,{BEES},x\n2025-03-15,{BEES},x\n"
    assert counts(load(tagged, "a.csv")) == (0, 1, 0, 1)
    assert {one.at.day for one in db.between()} == {15}


def test_rows_whose_times_all_change_supersede_and_are_forgotten_together(db, load):
    content = f"Date,Text\n03/04/2025,{LISBON}\n05/06/2025,{BEES}\n07/08/2025,ok\n"
    load(content, "a.csv", day_first=False)
    assert counts(load(content, "a.csv", day_first=True)) == (0, 3, 0, 0)
    assert [one.at.month for one in db.between() if one.supersedes] == [4, 6, 8]
    db.unlearn(ids=[one.id for one in db.between() if one.supersedes and one.text == BEES])
    assert BEES not in [one.text for one in db.between()]


def test_twins_from_two_devices_are_erased_together(db, load, tmp_path):
    vault = tmp_path / "vault"
    load(content := f"{ALLERGY}\n\n{BEES}", "n.md")
    (tmp_path / "other").mkdir()
    with samples.store_in(tmp_path / "other") as other:
        os.utime(copy := samples.save(tmp_path / "other" / "n.md", content), (1e9, 1e9))
        other.import_from(copy)
        for device in (db, other, db):
            device.sync(vault)
        (top,) = (one.id for one in db.between() if one.text == ALLERGY and one.supersedes)
        db.unlearn(ids=[top], erase=True)
        for device in (db, other):
            device.sync(vault)
            assert current(device) == [BEES]
    assert not any("penicillin" in file.read_text("utf-8") for file in vault.rglob("*.jsonl"))


def test_a_folder_of_agidbs_own_files_names_the_right_command(db, tmp_path):
    db.observe(BEES)
    db.sync(tmp_path / "vault")
    (tmp_path / "saved").mkdir()
    db.export(tmp_path / "saved" / "all.jsonl")
    for folder, advice in (("vault", "agidb sync"), ("saved", "name that file")):
        with pytest.raises(agidb.InputError, match=advice):
            db.import_from(tmp_path / folder)
