"""A repository's latest commits, as Git tells them."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from agidb._base.git import GitError, run_git
from agidb._base.secrets import masked
from agidb._code.bootstrap.seed import COMMIT, OVERVIEW, Seed

LATEST = "latest commit"

_MAX_FILES, _LONGEST_MESSAGE = 20, 8000
_MAX_SECONDS = 1 << 33  # a date past it is a broken clock's


class NoHistoryError(Exception):
    """The commits cannot be read. The message says why."""


def first_commit(root: Path) -> str:
    """Return the first commit or "". It names a repository wherever that is moved or cloned."""
    try:
        inside = _git(root, "rev-parse", "--show-prefix").strip()
        first = _git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--").split()
    except NoHistoryError:
        return ""
    return f"{first[-1]} {inside}"


def commits(root: Path, count: int) -> Iterator[Seed]:
    """Yield the latest commits, oldest first, without merges."""
    log = _git(
        root,
        *("log", f"--max-count={count}", "--no-merges", "--no-show-signature", "--no-renames"),
        *("--encoding=UTF-8", "--name-only", "--relative", "-z"),
        *("--format=%x00%x00%x00%H%n%at%n%aN%n%B", "--ignore-missing", "HEAD", "--"),
        *["."] * (not os.path.exists(root / ".git")),  # a part of a repository
    )
    for record in reversed(log.split("\0\0\0")[1:]):
        head, *listed = record.lstrip("\0").split("\0")
        commit, seconds, author, message = [*head.split("\n", 3), ""][:4]
        paths = [path.lstrip("\n") for path in listed if path.strip()]
        more = f" and {len(paths) - _MAX_FILES:,} more" * (len(paths) > _MAX_FILES)
        message = masked(message.strip())[:_LONGEST_MESSAGE]
        text = f"Commit {commit[:10]}: {message}\n\nFiles: {', '.join(paths[:_MAX_FILES])}{more}"
        is_dated = seconds.isdecimal() and int(seconds) < _MAX_SECONDS
        at = datetime.fromtimestamp(int(seconds), UTC) if is_dated else None
        # A rebase changes the hash and keeps these.
        place = f"{seconds} {author[:100]} {message.partition(chr(10))[0][:200]}"
        yield Seed(
            COMMIT, "", place, text, at, author.strip()[:200] or None, hook_key=f"git:{commit}"
        )


def latest(commit: Seed) -> Seed:
    """Return a note that says which commit is the last, as no commit's own text can."""
    named = commit.text.partition(":")[0].removeprefix("Commit ")
    text = f"The last commit, the latest and most recent change, is {named}."
    return Seed(OVERVIEW, "", LATEST, text, facts=(), stands_for=commit)


def _git(root: Path, *arguments: str) -> str:
    try:
        return run_git(root, *arguments)
    except GitError as error:
        raise NoHistoryError(str(error).partition("\n")[0].removeprefix("fatal: ")) from error
