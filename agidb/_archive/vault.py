"""A namespace's folder in a vault: one file of JSON Lines for each device."""

import codecs
import hashlib
import os
import platform
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from agidb._archive import lines
from agidb._archive.files import replacing
from agidb._archive.layout import VERSION
from agidb._store import folder
from agidb.errors import InputError, LimitError

_MARK = "agidb-sync"
_HEADER = f'{{"type":"{_MARK}","version":{VERSION}}}\n'.encode()

# Only a purge changes another device's file. If that has grown meanwhile, Git keeps the lines of
# both sides, and the next purge takes the erased ones out again.
_ATTRIBUTES = b"*.jsonl merge=union -text\n"
_TAIL_BYTES = 1 << 16


def device_name(store: Path, salt: bytes) -> str:
    """It changes with the machine and the folder, so a copy of a store gets a file of its own."""
    place = ascii((platform.node(), str(store), store.stat().st_ino))
    return hashlib.blake2b(place.encode(), salt=salt, digest_size=8).hexdigest()


class Vault:
    def __init__(self, root: Path, namespace: str, device: str) -> None:
        readable = re.sub(r"[^a-z0-9]+", "-", namespace.lower())[:40].strip("-") or "namespace"
        self.folder = root / f"{readable}-{hashlib.sha256(namespace.encode()).hexdigest()[:8]}"
        self.own_file = self.folder / f"{device}.jsonl"

    def prepare(self) -> None:
        """Also clears what a crash left, which the store will send again."""
        attributes = self.folder / ".gitattributes"
        if any(path.is_symlink() for path in (self.folder, self.own_file, attributes)):
            raise InputError(f"{self.folder} is or holds a link; replace it with what it points to")
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if not attributes.exists():
            attributes.write_bytes(_ATTRIBUTES)
        for draft in self.folder.glob(".*.unfinished"):
            draft.unlink(missing_ok=True)
        if self.own_file.exists():
            self._drop_torn_end()

    def files(self) -> list[Path]:
        found = self.folder.glob("*.jsonl")
        return sorted(path for path in found if path.is_file() and not path.is_symlink())

    def other_users(self, user: str) -> list[str]:
        """Notes whom "I" stands for here, and returns the devices on which it is someone else.

        The note is a hash, since no erasure would reach a name in it.
        """
        own = self.own_file.with_suffix(".user")
        mark = digest_of(user.encode()).hex().encode()
        notes = (
            one for one in self.folder.glob("*.user") if one.is_file() and not one.is_symlink()
        )
        marks = {note: note.read_bytes().strip() for note in notes}
        if marks.pop(own, None) != mark:
            with replacing(own) as draft:
                draft.write_bytes(mark)
        return sorted(note.stem for note, other in marks.items() if other != mark)

    def lines_of(self, file: Path) -> Iterator[tuple[int, bytes]]:
        """But for headers, whose version is checked, and blank lines."""
        with file.open("rb") as opened:
            for number, raw in enumerate(iter(lambda: opened.readline(lines.MOST_LINE_BYTES), b"")):
                if len(raw) == lines.MOST_LINE_BYTES:
                    raise LimitError(f"{file}, line {number + 1}: over 64 MiB; remove that line")
                line = raw.removeprefix(codecs.BOM_UTF8).strip()
                if line.startswith(_HEADER[:20]) and line.endswith(b"}"):
                    header = lines.parsed(line)
                    lines.require_known_version(header if isinstance(header, dict) else {})
                elif line:
                    yield number + 1, line

    def append(self, new: Iterable[str]) -> int:
        count = 0
        self.own_file.touch(0o600)
        with self.own_file.open("ab") as file:
            if not file.tell():
                file.write(_HEADER)
            for line in new:
                file.write(f"{line}\n".encode())
                count += 1
            file.flush()
            folder.sync(file.fileno())
        return count

    def rewrite(self, file: Path, without: Collection[bytes]) -> None:
        """`without` has the lines' digests."""
        with replacing(file) as draft, draft.open("wb") as kept:
            kept.write(_HEADER)
            kept.writelines(
                line + b"\n" for _, line in self.lines_of(file) if digest_of(line) not in without
            )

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


def digest_of(line: bytes) -> bytes:
    return hashlib.blake2b(line, digest_size=16).digest()
