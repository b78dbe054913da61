"""A namespace's folder in a vault: one file of JSON Lines for each device.

A file is named by a hash of the machine and the store's folder. Only its own device rewrites it.
Other devices blank its erased lines in place, so that they can sync meanwhile.
"""

import codecs
import hashlib
import os
import platform
import re
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from agidb._base.atomic_write import sync
from agidb._base.key_files import Secret
from agidb._transfer import jsonl
from agidb._transfer.extents import Extent, appended, grown
from agidb._transfer.files import replacing
from agidb._transfer.format import VERSION
from agidb._transfer.line_cipher import LineCipher
from agidb.errors import EncryptionKeyError, InputError, LimitError, StoreError

_MARK = "agidb-sync"
_HEADER = f'{{"type":"{_MARK}","version":{VERSION}}}\n'.encode()

# Only a purge changes another device's file. If that has grown meanwhile, Git keeps the lines of
# both sides, and the next purge takes the erased ones out again.
_ATTRIBUTES = b"*.jsonl merge=union -text\n"
_TAIL_BYTES = 1 << 16
_DRAFTS = ".*.unfinished"
_ABANDONED_AFTER_S = 86_400
_NOTHING = Extent()

Extents = dict[str, Extent]
"""By `name_of` each file."""


def device_name(store: Path, salt: bytes) -> str:
    """Name this device by machine and folder, so that a copy of a store gets its own file."""
    place = ascii((platform.node(), str(store), store.stat().st_ino))
    return hashlib.blake2b(place.encode(), salt=salt, digest_size=8).hexdigest()


class Vault:
    def __init__(
        self, root: Path, namespace: str, device: str, secret: Secret | None, plain: bool
    ) -> None:
        readable = re.sub(r"[^a-z0-9]+", "-", namespace.lower())[:40].strip("-") or "namespace"
        self.folder = root / f"{readable}-{hashlib.sha256(namespace.encode()).hexdigest()[:8]}"
        self.own_file = self.folder / f"{device}.jsonl"
        self.cipher = LineCipher(secret, plain, self.folder.name, device)
        self.unreadable: set[Path] = set()
        """The files in which `lines_of` has met lines that do not fit this device's key."""

    def prepare(self) -> None:
        """Make the folder, and clear what a crash left, which the store will send again."""
        attributes = self.folder / ".gitattributes"
        if any(path.is_symlink() for path in (self.folder, self.own_file, attributes)):
            raise InputError(f"{self.folder} is or holds a link; replace it with what it points to")
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if not attributes.exists():
            attributes.write_bytes(_ATTRIBUTES)
        for draft in self._plain_files(_DRAFTS):
            with suppress(FileNotFoundError, PermissionError):  # its owner is at work on it
                is_own = draft.name.startswith(f".{self.own_file.stem}.")
                if is_own or time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                    draft.unlink()
        if self.own_file.exists():
            self._drop_torn_end()

    def files(self) -> list[Path]:
        return self._plain_files("*.jsonl")

    def other_users(self, user: str) -> list[str]:
        """Note whom "I" stands for here, and return the devices on which it is someone else.

        The note is a hash, since no erasure would reach a name in it.
        """
        own = self.own_file.with_suffix(".user")
        mark = digest_of(user.encode()).hex().encode()
        notes = self._plain_files("*.user")
        marks = {note: self.cipher.unseal(note.read_bytes().strip()) for note in notes}
        if marks.pop(own, None) != mark:
            _replace_own(own, [self.cipher.seal(mark)])
        return sorted(note.stem for note, other in marks.items() if other not in (mark, None))

    def require_fitting_key(self) -> None:
        """Refuse to join a vault of which this device can read nothing."""
        files = self.files()
        if self.own_file in files or any(any(self.lines_of(file)) for file in files):
            return
        if self.unreadable:
            raise EncryptionKeyError(
                f"{self.folder} is encrypted with another key, or only one of it and this store is "
                "encrypted; give every device the same key, or sync with --plain (plain=True)"
            )

    def extents(self, known: Extents | None = None) -> Extents | None:
        """Measure the files, unless one is unfinished or they have not just grown since `known`."""
        files = {name_of(file): file for file in self.files()}
        if self._plain_files(_DRAFTS) or (known is not None and known.keys() != files.keys()):
            return None
        found = {}
        for name, file in files.items():
            if not (extent := grown(file, known[name] if known else _NOTHING)):
                return None
            found[name] = extent
        return found

    def extents_after_append(self, before: Extents, count: int) -> Extents | None:
        """Measure this device's file again, unless it has gained other than `count` lines."""
        old = before.get(name := name_of(self.own_file), _NOTHING)
        new = appended(self.own_file, old)
        expected = (old.lines or 1) + count  # the first is the header
        return before | {name: new} if new and new.lines == expected else None

    def lines_of(self, file: Path, after: Extent = _NOTHING) -> Iterator[tuple[int, bytes]]:
        """Yield a file's lines with their numbers, but for headers and blank lines."""
        with file.open("rb") as opened:
            opened.seek(after.size)
            for number, raw in _raw_lines(file, opened, after.lines + 1):
                if stored := _content(raw):
                    if line := self.cipher.unseal(stored):
                        yield number, line
                    elif stored.endswith(b"}"):  # or else it is torn
                        self.unreadable.add(file)

    def append(self, new: Iterable[str]) -> int:
        count = 0
        self.own_file.touch(0o600)
        with self.own_file.open("ab") as file:
            if not file.tell():
                file.write(_HEADER)
            for line in new:
                file.write(self.cipher.seal(line.encode()) + b"\n")
                count += 1
            file.flush()
            sync(file.fileno())
        return count

    def rewrite(self, file: Path, without: Collection[bytes]) -> None:
        """Take the lines with these digests out of a file.

        A line is overwritten with spaces where it stands, since replacing the file would lose what
        its device appends meanwhile. That device closes the gaps when it next appends.
        """
        if not os.access(file, os.W_OK):
            with replacing(file) as copy:
                shutil.copyfile(file, copy)
        self._blank(file, lambda line: digest_of(line) in without)

    def purge_unread(self, is_erased: Callable[[bytes], bool]) -> None:
        """Blank erased lines in other devices' drafts, and plain ones in an encrypted vault."""
        for draft in (*self._plain_files(_DRAFTS), *self.unreadable):
            with suppress(FileNotFoundError, PermissionError):  # finished, or left to `prepare`
                self._blank(draft, is_erased)

    def _blank(self, file: Path, is_unwanted: Callable[[bytes], bool]) -> None:
        _blank(file, lambda line: is_unwanted(self.cipher.unseal(line) or line))

    def close_gaps(self) -> None:
        if not self.own_file.exists():
            return
        with self.own_file.open("rb") as file:
            has_gaps = any(map(bytes.isspace, file))
        if has_gaps or self.own_file in self.unreadable:  # those lines are being sent again
            _replace_own(self.own_file, chain([_HEADER], self._whole_lines(self.own_file)))

    def _whole_lines(self, file: Path) -> Iterator[bytes]:
        with file.open("rb") as opened:
            for _, raw in _raw_lines(file, opened):
                # A line that ends otherwise is being blanked by another device just now.
                if (line := _content(raw)).endswith(b"}") and self.cipher.unseal(line):
                    yield line + b"\n"

    def _plain_files(self, pattern: str) -> list[Path]:
        found = self.folder.glob(pattern)
        return sorted(path for path in found if path.is_file() and not path.is_symlink())

    def _drop_torn_end(self) -> None:
        with self.own_file.open("rb+") as file:
            end = size = file.seek(0, os.SEEK_END)
            while end:
                start = file.seek(max(end - _TAIL_BYTES, 0))
                whole = file.read(end - start).rfind(b"\n") + 1
                end = start + whole
                if whole:
                    break
            if end < size:
                file.truncate(end)


def _raw_lines(file: Path, opened: BinaryIO, first: int = 1) -> Iterator[tuple[int, bytes]]:
    for number, raw in enumerate(iter(lambda: opened.readline(jsonl.MAX_LINE_BYTES), b""), first):
        if len(raw) == jsonl.MAX_LINE_BYTES:
            raise LimitError(f"{file}, line {number}: over 64 MiB; remove that line")
        yield number, raw


def _content(raw: bytes) -> bytes:
    """Return a line's record, or nothing for a header, whose version is checked."""
    line = raw.removeprefix(codecs.BOM_UTF8).strip()
    if line.startswith(_HEADER[:20]) and line.endswith(b"}"):
        header = jsonl.parsed(line)
        jsonl.require_known_version(header if isinstance(header, dict) else {})
        return b""
    return line


def _blank(file: Path, is_unwanted: Callable[[bytes], bool]) -> None:
    """Overwrite unwanted lines with spaces, until the file at that path has none."""
    while True:  # its device may replace it meanwhile
        with file.open("rb+") as opened:
            places = [
                (opened.tell() - len(raw), len(raw.removesuffix(b"\n")))
                for _, raw in _raw_lines(file, opened)
                if (line := _content(raw)) and is_unwanted(line)
            ]
            if not places:
                return
            for start, size in places:
                opened.seek(start)
                opened.write(b" " * size)
            opened.flush()
            sync(opened.fileno())


def _replace_own(file: Path, content: Iterable[bytes]) -> None:
    """Replace a file of this device's. If another device is in the way, the next sync does it."""
    try:
        with replacing(file) as draft, draft.open("rb+") as opened:
            opened.writelines(content)
    except StoreError as error:
        # A device whose clock is far ahead removed the draft, or on Windows has the file open.
        in_the_way = (FileNotFoundError, *[PermissionError] * (os.name == "nt"))
        if not isinstance(error.__cause__, in_the_way):
            raise


def name_of(file: Path) -> str:
    """Hash a file's name, since that of a conflicted copy may hold a person's."""
    return digest_of(os.fsencode(file.name)).hex()


def digest_of(line: bytes) -> bytes:
    return hashlib.blake2b(line, digest_size=16).digest()
