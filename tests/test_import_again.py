"""Importing a source again, after edits, unlearning and interruptions."""

from functools import partial

import import_samples as samples
import pytest
from hypothesis import given
from hypothesis import strategies as st
from import_samples import counts, current, lines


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
