"""The files that a session changed, named from the repository's top to hold in any worktree.

A file counts if an editing tool changed it, if a command such as `sed -i` or `mv` named it, or if
it changed in a Git repository while another command ran.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path, PurePath

from agidb._base.git import GitError, run_git
from agidb._base.transcripts.notes import changed_files
from agidb._base.transcripts.shell import parts_of
from agidb._base.transcripts.steps import Edit, Run, Step
from agidb.integrations.hooks.safe_writes import headline
from agidb.integrations.project import repository_of

_MAX_PATH_CHARACTERS, _MAX_UNNAMED_FILES = 1000, 30
_BUILT = {"__pycache__", "node_modules", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


def changed_by(steps: Sequence[Step], folder: Path) -> list[str]:
    repository = repository_of(folder)
    root = repository.root if repository else folder
    paths = []
    for step in steps:
        for path in changed_files(step, str(folder)):
            # What the shell writes elsewhere is scratch, such as a log.
            if (inside := _within(root, path)) or isinstance(step.what, Edit):
                paths.append(inside or PurePath(path).as_posix())
    if repository:
        paths += [*_written_meanwhile(steps, root)][:_MAX_UNNAMED_FILES]
    return [headline(path, _MAX_PATH_CHARACTERS) for path in dict.fromkeys(paths)]


def _written_meanwhile(steps: Sequence[Step], root: Path) -> Iterator[str]:
    """Yield uncommitted files that were saved while a program ran, such as a formatter."""
    spans = [
        (before.at.timestamp(), step.at.timestamp())
        for before, step in pairwise(steps)
        if isinstance(step.what, Run) and before.at and step.at
        if not all(part.is_routine for part in parts_of(step.what.command))
    ]
    listed = ""
    with suppress(GitError):  # without Git, only the files that commands name are known
        listed = run_git(root, "ls-files", "-zmo", "--exclude-standard") if spans else ""
    for name in filter(None, listed.split("\0")):
        with suppress(OSError):
            saved = (root / name).lstat().st_mtime
            if any(start < saved <= end for start, end in spans) and not _BUILT & {
                *name.split("/")
            }:
                yield name


def _within(root: Path, path: str) -> str | None:
    with suppress(OSError, ValueError, RuntimeError):
        return Path(path).resolve().relative_to(root).as_posix()
    return None
