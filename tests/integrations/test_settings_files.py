"""Editing one value of a settings file, against plain dicts."""

import json

import pytest
from assistants import scratch_home
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import agidb
from agidb.integrations.clients.files import KEPT_BACKUPS, InstallPlan
from agidb.integrations.clients.settings import SettingsFile
from agidb.integrations.clients.syntax import jsonc

TEXTS = st.text('a"\\/*,]}{ \né🙂', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    return scratch_home(tmp_path, monkeypatch)


@settings(max_examples=60)
@given(
    st.dictionaries(TEXTS, VALUES, min_size=1, max_size=4),
    VALUES,
    st.sampled_from([None, 2, "\t"]),
    st.sampled_from(["", ' // it\'s "a", }', " /* , */"]),
    st.booleans(),
)
def test_json_edits_keep_every_other_byte(data, value, indent, comment, trailing):
    text = json.dumps(data, indent=indent, ensure_ascii=False)
    text = f"{text[:-2]},\n}}" if trailing and indent else text
    text = text.replace("\n", f"{comment}\n")
    assert jsonc.load(text) == data
    grown = jsonc.put(text, ("agidb",), value)
    assert list(jsonc.load(grown).items()) == [*data.items(), ("agidb", value)]
    assert jsonc.remove(grown, ("agidb",)) == text
    for key in data:
        assert jsonc.load(jsonc.put(text, (key,), value)) == {**data, key: value}
        assert jsonc.load(jsonc.remove(text, (key,))) == {k: data[k] for k in data if k != key}


@pytest.mark.parametrize("suffix", ["json", "toml", "yaml"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(words=st.lists(st.text("a '\"\\$#:-{é🙂", max_size=8), max_size=3))
def test_any_text_stays_text(home, suffix, words):
    file = InstallPlan().file(home / f"settings.{suffix}")
    SettingsFile(file).put(("servers", "agidb", "args"), words)
    assert SettingsFile(file).get("servers") == {"agidb": {"args": words}}


def test_a_file_that_changes_meanwhile_is_not_overwritten(home):
    plan = InstallPlan()
    plan.file(home / "first").text = plan.file(home / "second").text = "ours"
    (home / "second").write_text("theirs")
    with pytest.raises(agidb.ConflictError, match="has just changed"):
        plan.commit(dry_run=False)
    assert [path.read_text() for path in home.iterdir()] == ["theirs"]


def test_the_first_backup_and_the_latest_are_kept(home):
    (home / "file").write_text("0")
    for number in range(1, 15):
        plan = InstallPlan()
        plan.file(home / "file").text = str(number)
        (change,) = plan.commit(dry_run=False)
    kept = [int(path.read_text()) for path in sorted(change.backup.parent.iterdir())]
    assert kept == [0, *range(15 - KEPT_BACKUPS, 14)]
