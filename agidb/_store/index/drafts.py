"""The next generation of the signature file, while it is being written."""

import os
from pathlib import Path

import numpy as np

from agidb._base.atomic_write import sync_folder
from agidb._store.index import dead_slots, placements
from agidb._store.index.placements import Held
from agidb._store.index.signatures import SignatureFile, remove_other_generations, unfinished
from agidb._store.index.slot_files import Block, SlotFile
from agidb._store.store import Snapshot, Transaction
from agidb.errors import DamagedStoreError


def left_behind(folder: Path, kind: str) -> list[Path]:
    """Return the unfinished signature files of this kind."""
    return [path for path in unfinished(folder) if path.name.startswith(f"{kind}-")]


class SignatureDraft:
    """A new signature file, with the held episodes end to end and no slot of an erased one.

    It is named under the write lock, before any snapshot that fills it. So an erasure that it may
    have missed comes later, finds the name, and removes it.
    """

    def __init__(self, transaction: Transaction, kind: str) -> None:
        folder = transaction.signatures.path.parent
        folder.mkdir(mode=0o700, exist_ok=True)
        remove_other_generations(folder.parent, transaction.generation)
        self.path = folder / f"{transaction.new_id(kind).replace('_', '-')}.unfinished"
        self.file = transaction.signatures.open(os.O_RDWR | os.O_CREAT | os.O_EXCL, self.path)
        self._generation = transaction.generation
        self.last_seq = self.episodes = self.slots = 0
        self._last_slots: dict[int, int] = {}

    def add(self, held: Held, block: Block) -> None:
        """Append episodes. `block` has their slots, whose numbers and links are set here."""
        starts, rows = placements.starts_of(held), block.rows
        rows["first"] = np.repeat(starts + self.slots, held["passages"])
        earlier_links = {}
        for start, (session, passages) in zip(
            starts.tolist(), held[["session", "passages"]].tolist(), strict=True
        ):
            if not session:
                continue
            previous = self._last_slots.get(session)
            first = self._last_slots[session] = self.slots + start
            if previous is not None:
                rows["previous"][start : start + passages] = previous
                if previous < self.slots:
                    earlier_links[previous] = first
                else:
                    rows["next"][previous - self.slots] = first
        self.file.append(self.slots, block, earlier_links)
        self.last_seq = int(held["episode"][-1])
        self.episodes += len(held)
        self.slots += len(rows)

    def is_stale(self, transaction: Transaction) -> bool:
        """Whether an erasure has removed the file's name or one of its episodes.

        So it is after another rewrite, which may have refined slots that were copied here.
        """
        if transaction.generation != self._generation:
            return True
        held = placements.count_through(transaction, self.last_seq)
        return held != self.episodes or not self.path.exists()

    def commit(self, transaction: Transaction) -> None:
        """Make it the next generation once the transaction commits. It needs every held episode."""
        placements.close_gaps(transaction, self._last_slots)
        if transaction.slot_count != self.slots:
            raise DamagedStoreError(
                "the count of slots disagrees with the episodes; restore the store from a backup"
            )
        transaction.generation += 1
        self.file.assign(transaction.generation)
        self.file.sync()
        self.file.close()  # Windows renames no file that is open
        os.replace(self.path, SignatureFile(self.path.parents[1], transaction.generation).path)
        sync_folder(self.path.parent)


class AbandonedDraft:
    """An earlier draft, whose end may be torn, as a source of slots to copy."""

    def __init__(self, file: SlotFile) -> None:
        self.file = file
        episodes = [rows["episode"] for rows in file.rows_by_segment()]
        self._episodes, self._firsts = np.unique(
            np.concatenate([*episodes, [0]]), return_index=True
        )

    def __len__(self) -> int:
        return len(self._episodes) - 1

    def slots_of(self, _: Snapshot, held: Held) -> Block:
        """Read these episodes' slots. For one that it lacks, it gives those of another."""
        firsts = self._firsts.take(self._episodes.searchsorted(held["episode"]), mode="clip")
        return self.file.read(dead_slots.slots_of(firsts, held["passages"]))
