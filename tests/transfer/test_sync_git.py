"""Sync leaves the user's clone and other devices' files alone."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from store_probes import files_holding

import agidb

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(folder, *words, check=True):
    command = ["git", "-C", folder, "-c", "user.name=u", "-c", "user.email=u@localhost", *words]
    return subprocess.run(command, capture_output=True, text=True, check=check).stdout


def commit(folder, name, text):
    (folder / name).write_text(text)
    git(folder, "add", name)
    git(folder, "commit", "-m", f"Write {name}")


def texts(db):
    return sorted(episode.text for episode in db.between())


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def remote(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git(tmp_path, "init", "--bare", "--initial-branch=main", "bare.git")
    return tmp_path / "bare.git"


def clone(remote, name, *options):
    git(remote.parent, "clone", *options, remote, name)
    return remote.parent / name


@pytest.fixture
def clones(remote):
    """Two, of a repository that holds the user's notes."""
    first = clone(remote, "first")
    for name in ("notes.txt", "plans.txt"):
        commit(first, name, "start\n")
    git(first, "push", "origin", "main")
    return first, clone(remote, "second")


@pytest.fixture
def devices(open_db):
    a, b = open_db("a"), open_db("b")
    a.observe("One"), b.observe("Two")
    return a, b


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (["merge side"], "merge"),
        (["merge side", "add ."], "merge"),
        (["merge --squash side", "add ."], "squash merge"),
        (["rebase side"], "rebase"),
        (["rebase --apply side"], "rebase"),
        (["cherry-pick side", "add ."], "cherry-pick"),
        (["revert --no-commit HEAD"], "revert"),
        (["format-patch -1 side --output=../patch", "am ../patch"], "git am"),
        (["bisect start"], "bisection"),
        (["stash pop"], "conflict"),
        (["switch --detach"], "no branch"),
    ],
)
def test_unfinished_work_is_refused_untouched(devices, clones, steps, cause):
    (a, b), (mine, other) = devices, clones
    b.sync(other, push=True)
    git(mine, "switch", "-c", "side")
    commit(mine, "notes.txt", "side\n")
    git(mine, "switch", "main")
    (mine / "notes.txt").write_text("stashed\n")
    git(mine, "stash")
    commit(mine, "notes.txt", "main\n")
    for step in steps:
        git(mine, *step.split(), check=False)
    before = contents(mine)
    with pytest.raises(agidb.StoreError, match=cause):
        a.sync(mine, push=True)
    assert (contents(mine), texts(a), list(a.audit.entries())) == (before, ["One"], [])


@pytest.mark.parametrize("setting", ["merge.autoStash true", "branch.main.mergeOptions --squash"])
def test_work_in_progress_stays_as_it_is(devices, clones, remote, setting):
    (a, b), (mine, other) = devices, clones
    own = a.sync(mine, push=True).file.parent
    b.sync(other, push=True)
    a.observe("Three")
    git(mine, "config", *setting.split())
    (mine / "notes.txt").write_text("staged\n")
    (own / "todo.txt").write_text("staged\n")
    git(mine, "add", ".")
    for file in (mine / "notes.txt", mine / "plans.txt", own / ".other.jsonl.00.unfinished"):
        file.write_text("unstaged\n")
    before = [git(mine, *words.split()) for words in ("status -s", "diff", "diff --cached")]
    a.sync(mine, push=True)
    b.observe("Four"), b.sync(other, push=True)
    a.observe("Five"), a.sync(mine), b.observe("Six"), b.sync(other, push=True)
    a.sync(mine, push=True)
    assert len(texts(a)) == 6
    assert [git(mine, *words.split()) for words in ("status -s", "diff", "diff --cached")] == before
    assert "staged" not in git(remote, "log", "-p", "main")


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_clash_with_the_users_work_changes_none_of_it(devices, clones, is_committed):
    mine, other = clones
    commit(other, "notes.txt", "theirs\n")
    git(other, "push")
    (mine / "notes.txt").write_text("mine\n")
    if is_committed:
        git(mine, "commit", "-am", "Mine")
    before = git(mine, "status", "-s")
    with pytest.raises(agidb.StoreError, match=r"notes\.txt"):
        devices[0].sync(mine)
    assert ((mine / "notes.txt").read_text(), git(mine, "status", "-s")) == ("mine\n", before)


def test_the_variables_of_a_hook_are_ignored(devices, clones, remote, monkeypatch):
    mine, hooked = clones
    before = contents(hooked)
    places = {"DIR": ".git", "INDEX_FILE": ".git/index", "OBJECT_DIRECTORY": ".git/objects"}
    with monkeypatch.context() as patch:
        for name, place in (places | {"WORK_TREE": "."}).items():
            patch.setenv(f"GIT_{name}", str(hooked / place))
        file = devices[0].sync(mine, push=True).file
    assert contents(hooked) == before
    assert file.name in git(remote, "ls-tree", "-r", "main")


@pytest.mark.parametrize("is_first_push", [False, True])
def test_a_push_publishes_no_commit_or_tag_of_the_users(devices, remote, is_first_push):
    (a, b), mine, other = devices, clone(remote, "mine"), clone(remote, "other")
    if not is_first_push:
        b.sync(other, push=True), a.sync(mine)
    commit(mine, "diary.txt", "private\n")
    git(mine, "tag", "-a", "-m", "private", "draft", "HEAD" if is_first_push else "origin/main")
    git(mine, "config", "push.followTags", "true")
    for text in ("Three", "Four"):
        a.observe(text), a.sync(mine, push=True), b.sync(other, push=True)
    a.sync(mine, push=True)
    assert texts(a) == texts(b) == ["Four", "One", "Three", "Two"]
    assert "diary" not in git(remote, "log", "--all", "--stat")
    assert not git(remote, "tag")
    tip = git(mine, "rev-parse", "HEAD")
    a.sync(mine, push=True)
    assert git(mine, "rev-parse", "HEAD") == tip
    git(mine, "push")
    assert git(remote, "show", "main:diary.txt") == "private\n"


def test_the_upstream_is_followed_whatever_its_name(devices, clones, remote):
    (a, b), mine = devices, clone(remote, "mine", "--origin", "home")
    git(mine, "branch", "-m", "master")
    git(mine, "remote", "add", "origin", "nowhere")
    a.sync(mine, push=True), b.sync(clones[1], push=True), a.sync(mine)
    assert texts(a) == texts(b) == ["One", "Two"]
    assert git(remote, "branch").split() == ["*", "main"]


@pytest.mark.parametrize("names", [("main", "master"), ("master", "main"), ("notes", "devel")])
def test_clones_of_an_empty_remote_meet(devices, remote, names):
    folders = []
    for name in names:
        git(remote, "symbolic-ref", "HEAD", f"refs/heads/{name}")
        folders.append(clone(remote, name))
    for _ in range(2):
        for db, folder in zip(devices, folders, strict=True):
            db.sync(folder, push=True)
    assert [texts(db) for db in devices] == [["One", "Two"]] * 2
    assert git(remote, "branch").split() == [names[0]]


def test_devices_on_two_default_branches_are_told_how_to_meet(devices, remote):
    (a, b), first, second = devices, clone(remote, "first"), clone(remote, "second")
    a.sync(first), b.sync(second)
    git(first, "push"), git(second, "push", "-u", "origin", "main:master")
    for db, folder in ((a, first), (b, second)):
        with pytest.raises(agidb.StoreError, match="--set-upstream-to origin/main"):
            db.sync(folder, push=True)
    git(second, "branch", "--set-upstream-to", "origin/main")
    b.sync(second, push=True), a.sync(first)
    assert texts(a) == texts(b) == ["One", "Two"]


def test_a_branch_made_for_memories_is_pushed_under_its_name(devices, clones, remote):
    git(clones[0], "switch", "-c", "memories")
    before = git(remote, "rev-parse", "main")
    file = devices[0].sync(clones[0], push=True).file
    assert file.name in git(remote, "ls-tree", "-r", "memories")
    assert git(remote, "rev-parse", "main") == before


@pytest.fixture
def erasing(devices, tmp_path):
    """A shared folder in which the first device's file holds what the second has just erased."""
    a, b = devices
    a.observe("Quillon keeps bees")
    file = a.sync(tmp_path / "vault").file
    b.sync(tmp_path / "vault")
    b.unlearn(concept="Quillon", erase=True)
    return tmp_path / "vault", file


def test_a_device_may_sync_while_another_has_a_draft(devices, erasing, open_db, monkeypatch):
    (a, b), (vault, file), replace = devices, erasing, Path.replace
    b.sync(vault)
    a.unlearn(ids=[next(one.id for one in a.between() if one.text == "One")], erase=True)

    def interrupted(draft, target):
        monkeypatch.setattr(Path, "replace", replace)
        b.observe("Three"), b.sync(vault)
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    a.sync(vault)
    late = open_db("late")
    assert (late.sync(vault).skipped, texts(late)) == ((), ["Three", "Two"])
    assert all(line.strip() for line in file.read_bytes().splitlines())


def test_a_line_appended_during_a_purge_stays(devices, erasing, open_db):
    (a, b), (vault, file) = devices, erasing
    a.observe("Last words")
    elsewhere = a.sync(vault.with_name("elsewhere")).file.read_bytes().splitlines(keepends=True)
    with file.open("ab") as appending:
        assert b.sync(vault).purged
        appending.writelines(line for line in elsewhere if b"Last words" in line)
    late = open_db("late")
    assert (late.sync(vault).skipped, texts(late)) == ((), ["Last words", "One", "Two"])
    assert not files_holding(vault, [b"Quillon", b"quillon"])


def test_drafts_lose_erased_text_and_go_once_abandoned(devices, erasing):
    vault, file = erasing
    live, old = (file.with_name(f".{file.name}.{name}.unfinished") for name in ("live", "old"))
    before = file.read_bytes()
    devices[1].sync(vault)
    for draft in (live, old):
        draft.write_bytes(before)
    os.utime(old, (0, 0))
    devices[1].sync(vault)
    assert (live.exists(), old.exists()) == (True, False)
    assert not files_holding(vault, [b"Quillon", b"quillon"])
    devices[0].sync(vault)
    assert not live.exists()
