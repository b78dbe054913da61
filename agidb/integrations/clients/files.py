"""Changing users' files: planned in memory, then backed up and replaced in one step each."""

import difflib
import io
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import agidb
from agidb._base.atomic_write import replace_file
from agidb._base.secrets import masked
from agidb._base.text_files import detect_encoding
from agidb.integrations import private

MAX_BYTES = 1 << 26
KEPT_BACKUPS = 10


@dataclass(frozen=True, slots=True)
class FileChange:
    path: Path
    action: Literal["create", "update", "delete"]
    diff: str
    """With secrets masked."""
    backup: Path | None


class PlannedFile:
    """A planned edit. `text` is the new content, with "\\n" line ends, or None to delete it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.mode = 0o666
        """If it is new."""
        self.is_generated = False
        """Then it gets no backup, in which memories would outlast their erasure."""
        self._target = Path(os.path.realpath(path))  # so that a link stays a link
        self._saved = _bytes_of(self._target)
        self._encoding, self._newline, self._before = _decoded(path, self._saved)
        self.text = self._before

    def original(self) -> str | None:
        """Return the text before agidb's first edit. None if agidb made it, or never saw it."""
        first = next(iter(self._backups()), None)
        if first is None or first.suffix == ".none":
            return None
        return _decoded(first, first.read_bytes())[2]

    def discard(self) -> None:
        """Delete a file that holds nothing of the user's, unless it was there before."""
        if self.original() is None and not self.path.is_symlink():
            self.text = None

    def check(self) -> None:
        if self._saved is not None and not os.access(self._target, os.W_OK):
            raise agidb.InputError(
                f"{self.path} is read-only; make it writable, or edit it by hand"
            )
        if _bytes_of(self._target) != self._saved:
            raise agidb.ConflictError(f"another program has just changed {self.path}; try again")

    @property
    def changed(self) -> bool:
        return self.text != self._before

    def commit(self, dry_run: bool) -> FileChange:
        backup = None if dry_run else self._write()
        before, after = ((text or "").splitlines() for text in (self._before, self.text))
        lines = difflib.unified_diff(
            before, after, str(self.path), str(self.path), lineterm="", n=2
        )
        diff = masked("\n".join(lines))
        if self.text is None:
            return FileChange(self.path, "delete", diff, backup)
        return FileChange(self.path, "create" if self._saved is None else "update", diff, backup)

    def _write(self) -> Path | None:
        backup = None if self.is_generated else self._back_up()
        self.check()
        if self.text is None:
            self._target.unlink()
            return backup
        text = self.text.replace("\n", self._newline)
        data = text.encode(self._encoding, "surrogateescape")
        self._target.parent.mkdir(parents=True, exist_ok=True)
        like = None if self._saved is None else self._target.stat()
        replace_file(self._target, data, self.mode, like)
        return backup

    def _back_up(self) -> Path | None:
        """Back up outside the project, lest it be committed. The first is kept for good."""
        earlier = self._backups()
        number = int(earlier[-1].stem) + 1 if earlier else 0
        backup = self._backup_folder() / f"{number:04}.{'none' if self._saved is None else 'bak'}"
        private.save(backup, self._saved or b"")
        for old in earlier[1 : 2 - KEPT_BACKUPS]:
            old.unlink()
        return None if self._saved is None else backup

    def _backups(self) -> list[Path]:
        found = self._backup_folder().glob("[0-9]*")
        return sorted((one for one in found if one.stem.isdigit()), key=lambda one: int(one.stem))

    def _backup_folder(self) -> Path:
        name = f"{self._target.name.lstrip('.')}-{private.digest(self._target)}"
        return private.place("backups", name)


class InstallPlan:
    """Files that change together: if one is refused, none is written."""

    def __init__(self) -> None:
        self._files: dict[str, PlannedFile] = {}
        self.notes: list[str] = []
        """What was left undone, and why."""
        self.tidy_below: Path | None = None
        """The project in which folders that are left empty go too."""

    def file(self, path: Path) -> PlannedFile:
        """Return a file's edit. Two names of one file, as CLAUDE.md and AGENTS.md, share it."""
        real = os.path.realpath(path)
        if real not in self._files:
            self._files[real] = PlannedFile(path)
        return self._files[real]

    def commit(self, dry_run: bool) -> tuple[FileChange, ...]:
        changed = [file for file in self._files.values() if file.changed]
        for file in changed:
            file.check()
        changes = tuple(file.commit(dry_run) for file in changed)
        if self.tidy_below and not dry_run:
            for file in changed:
                _tidy(file.path, self.tidy_below)
        return changes


def _tidy(path: Path, root: Path) -> None:
    with suppress(OSError):  # at the first that is not empty
        for folder in path.parents:
            if root not in folder.parents or ".git" in folder.parts:
                return
            folder.rmdir()


def _bytes_of(path: Path) -> bytes | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        size = path.stat().st_size
        if not path.is_file():
            raise agidb.InputError(f"{path} is not a file; move it away")
        if size > MAX_BYTES:
            raise agidb.LimitError(f"{path} is over the limit of 64 MiB; edit it by hand")
        return path.read_bytes()
    return None


def _decoded(path: Path, saved: bytes | None) -> tuple[str, str, str | None]:
    """Return a file's encoding, line end and text. Bytes that are not UTF-8 pass through."""
    if saved is None:
        return "utf-8", "\n", None
    encoding = detect_encoding(io.BytesIO(saved))
    try:
        text = saved.decode(encoding, "surrogateescape")
    except UnicodeError:
        raise agidb.InputError(f"{path} is damaged {encoding} text; save it again") from None
    for newline in ("\r\n", "\r"):  # mixed line ends stay as they are
        lines = text.split(newline)
        if len(lines) > 1 and not any("\n" in line for line in lines):
            return encoding, newline, "\n".join(lines)
    return encoding, "\n", text
