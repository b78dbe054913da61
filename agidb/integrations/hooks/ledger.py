"""What has been captured. The store cannot tell: an erased turn leaves no trace there."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

import agidb
from agidb.integrations import private
from agidb.integrations.hooks.events import ProjectMemory

_PATIENCE_S = 600
_ANCHOR_BYTES = 512


class Ledger:
    """A place in one transcript, and the steps of all a project's transcripts that were taken."""

    def __init__(self, folder: Path, transcript: Path | None) -> None:
        self.folder, self._transcript = folder, transcript
        self._place = folder / f"{private.digest(transcript)}.json"
        self._taken_file = folder / "taken"
        self._taken_file.touch(0o600)
        self._taken = set(self._taken_file.read_bytes().split())
        try:
            offset, anchor, ahead = json.loads(self._place.read_bytes())
        except (FileNotFoundError, ValueError):
            offset, anchor, ahead = 0, None, []
        self.offset: int = offset if anchor == self._anchor(offset) else 0
        """Where to read on. A transcript that was rewritten is read again from its start."""
        self.ahead: list[int] = ahead
        """The checksums of replies that were stored before the transcript had them."""

    def has(self, id: str) -> bool:
        return private.digest(id).encode() in self._taken

    def advance(self, offset: int, ids: Iterable[str]) -> None:
        new = [private.digest(id).encode() for id in ids]
        self._taken.update(new)
        with self._taken_file.open("ab") as file:
            file.write(b"".join(b"\n" + one for one in new))
        if self._transcript:
            self.offset = offset
            place = [offset, self._anchor(offset), self.ahead]
            private.save(self._place, json.dumps(place).encode())

    def _anchor(self, offset: int) -> list[int]:
        if self._transcript is None:
            return []
        with self._transcript.open("rb") as file:
            file.seek(max(0, offset - _ANCHOR_BYTES))
            before = file.read(min(offset, _ANCHOR_BYTES))
        return [len(before), zlib.crc32(before)]


@contextmanager
def ledger_of(memory: ProjectMemory, transcript: Path | None) -> Iterator[Ledger]:
    """Lock and yield a project's ledger: a session's last Stop and its end come close together."""
    folder = private.place("hooks", "captured", private.digest(memory.store, memory.namespace))
    private.make_folder(folder)
    try:
        with filelock.FileLock(folder / "lock", timeout=_PATIENCE_S, mode=0o600):
            yield Ledger(folder, transcript)
    except filelock.Timeout:
        raise agidb.StoreError(
            f"another capture has run for {_PATIENCE_S} s; the next one will take these turns"
        ) from None
