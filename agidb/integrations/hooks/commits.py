"""Remembering Git commits, and refreshing what memory says of the files that they touched."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import agidb
from agidb._base.git import GitError, run_git
from agidb.integrations.hooks import failures
from agidb.integrations.hooks.events import SHARED_NAMESPACE, Event, ProjectMemory
from agidb.integrations.hooks.safe_writes import headline, observe_once, safe
from agidb.integrations.project import repository_of

SOURCE = "git"

_SEEDED = "bootstrap"
_MADE = re.compile(r"^(\w+) HEAD@\{(\d+)\} (?:commit|cherry-pick|revert)", re.MULTILINE)
_KEEPING_REFS = ("refs/heads", "refs/tags")
_LATEST_MOVES = 10  # of HEAD
_MAX_FILES, _MAX_COMMITS = 50, 100
_SUBJECT_CHARACTERS, _PATH_CHARACTERS = 120, 300


def git(folder: Path, *arguments: str) -> str:
    # A hook is about the repository that ran it, which may be named by these alone.
    named = {name: os.environ[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if name in os.environ}
    try:
        return run_git(folder, *arguments, variables=named)
    except GitError as error:
        cause = str(error).partition("\n")[0]
        raise agidb.InputError(f"git {arguments[0]} failed in {folder}: {cause}") from None


def just_made(named: str | None) -> Event | None:
    """Return the commit's event: by default HEAD as of now, or None during a rebase."""
    if named:
        return Event({"commit": named})
    own, commit = git(Path.cwd(), "rev-parse", "--absolute-git-dir", "HEAD").splitlines()
    if any(Path(own, name).exists() for name in ("rebase-merge", "rebase-apply/rebasing")):
        return None
    return Event({"commit": commit})


def record(memory: ProjectMemory, event: Event) -> None:
    item = _item(memory.folder, event.required("commit"))
    with memory.write() as db:
        _store(db, memory, [item])


def catch_up(db: "agidb.Engine", memory: ProjectMemory, start: datetime, end: datetime) -> None:
    """Store the commits that were made here in a stretch of time, where Git's hook has not."""
    if not repository_of(memory.folder):
        return
    try:
        log = git(
            memory.folder,
            *("log", "--walk-reflogs", f"--max-count={_MAX_COMMITS}", "--no-show-signature"),
            *("--date=unix", "--format=%H %gd %gs", "--ignore-missing", "HEAD", "--"),
        )
        made = [
            commit
            for commit, seconds in reversed(_MADE.findall(log))
            if start.timestamp() <= int(seconds) <= end.timestamp()
        ]
        if made:
            _store(db, memory, [_item(memory.folder, commit) for commit in made])
    except agidb.Error as error:  # the conversation is still worth keeping
        failures.note_failure("commit", error)


def _item(folder: Path, revision: str) -> dict[str, Any]:
    shown = git(
        folder,
        *("log", "-1", "-z", "--root", "--name-only", "--no-show-signature", "--encoding=UTF-8"),
        *("--format=%H%x00%cI%x00%an%x00%B", "--end-of-options", revision, "--"),
    )
    commit, at, author, message, *names = shown.split("\0")
    files = [safe(name.strip("\n"), _PATH_CHARACTERS) for name in names if name.strip()]
    return {
        "text": message.strip() or f"Commit {commit[:12]}",
        "at": at,
        "speaker": headline(author, _SUBJECT_CHARACTERS) or None,
        "source": SOURCE,
        "metadata": {"commit": commit, "files": files[:_MAX_FILES]},
        "key": f"{SOURCE}:{commit}",
    }


def _store(db: "agidb.Engine", memory: ProjectMemory, items: list[dict[str, Any]]) -> None:
    made = [item["metadata"]["commit"] for item in items]
    observe_once(db, items)
    _retire_amended(db, memory.folder)
    _refresh(db, memory.folder, made)
    shared = replace(memory, namespace=SHARED_NAMESPACE)  # where a plain `bootstrap` writes
    if shared != memory:
        with shared.read(shared=False) as other:
            is_seeded = _is_seeded(other)
        if is_seeded:
            with shared.write() as other:
                _refresh(other, memory.folder, made)


def _is_seeded(db: "agidb.Engine") -> bool:
    return any(db.between(source=_SEEDED))


def _refresh(db: "agidb.Engine", folder: Path, made: list[str]) -> None:
    """Bring what `bootstrap` stored up to date for the files that some commits touched."""
    if _is_seeded(db):
        listing = ("diff-tree", "-r", "-m", "-z", "--root", "--name-only", "--no-commit-id")
        touched = {path for one in made for path in git(folder, *listing, one).split("\0") if path}
        root = git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")
        db.code.bootstrap(root, commits=1, changed=touched)


def _retire_amended(db: "agidb.Engine", folder: Path) -> None:
    """Supersede each commit that was lately amended, unless a branch or a tag still has it.

    All are looked at, since the hooks of two quick commits may finish in either order. A note
    takes the old one's place, because the new one is stored under a key of its own.
    """
    for old, new in _amended(folder):
        versions = [*db.between(source=SOURCE, where={"commit": old})] or [
            one
            for one in db.between(source=_SEEDED, where={_SEEDED: "commit"})
            if one.text.startswith(f"Commit {old[:10]}:")
        ]
        current = [one for one in versions if not one.superseded_by]
        if current and not git(folder, "for-each-ref", "--contains", old, *_KEEPING_REFS):
            note = f"Commit {old[:10]} was amended, and is now {new[:10]}."
            with suppress(agidb.ConflictError):  # the other hook got there first
                db.supersede(
                    current[0].id, note, reason="amended", facts=[], metadata={"amended": old}
                )


def _amended(folder: Path) -> list[tuple[str, str]]:
    """Return each old commit and its new one, oldest first."""
    log = git(
        folder,
        *("log", "--walk-reflogs", f"--max-count={_LATEST_MOVES}", "--no-show-signature"),
        *("--format=%H %gs", "--ignore-missing", "HEAD", "--"),
    )
    moves = [line.partition(" ") for line in reversed(log.split("\n")) if line]
    head = moves[-1][0] if moves else None  # which an amendment that was undone leaves in place
    return [
        (old, new)
        for (old, _, _), (new, _, action) in pairwise(moves)
        if action.startswith("commit (amend)") and old not in (new, head)
    ]


def made_between(db: "agidb.Engine", start: datetime, end: datetime) -> list[str]:
    """Return the recorded commits of a stretch of time, as a session lists them."""
    found = (
        one
        for one in db.between(start, end)
        if one.provenance.source == SOURCE and "commit" in one.metadata and not one.superseded_by
    )
    return [
        headline(f"{one.metadata['commit']!s:.7} {one.text.splitlines()[0]}", _SUBJECT_CHARACTERS)
        for one in islice(found, _MAX_COMMITS)
    ]
