"""Comparing the texts with the digests that their slots were given when they were signed."""

from collections.abc import Iterator
from contextlib import suppress

from agidb._context import Context
from agidb._floors.episodic.index_entries import digest_of
from agidb._store.forgetting import reach
from agidb._store.index import placements
from agidb._store.integrity import RESTORE
from agidb._store.store import Snapshot
from agidb.errors import DamagedStoreError

_MAX_NAMED = 5


def text_problems(context: Context) -> Iterator[str]:
    """SQLite's pages have no checksums, and a repair must not index a text that has decayed."""
    # A damaged signature file is another finding's.
    with suppress(DamagedStoreError), context.read(signatures=True) as snapshot:
        if changed := list(_changed(snapshot)):
            live = reach.among(snapshot, "episodes", "id", "seq", changed[:_MAX_NAMED])
            ids = "".join(f", {id}" for (id,) in live)
            yield (
                f"{len(changed)} episode(s) no longer say what was stored{ids}; {RESTORE}, "
                "erase them, or accept them as they are with `agidb reindex --signatures`"
            )


def _changed(snapshot: Snapshot) -> Iterator[int]:
    for held in placements.batches(snapshot):
        block, starts = placements.mapped(snapshot.slots, held), placements.starts_of(held)
        rows, seqs = block.rows[starts], held["episode"].tolist()
        trusted = block.intact()[starts] & (rows["episode"] == seqs) & (rows["digest"] != 0)
        sources = placements.sources(snapshot, seqs)
        for seq, digest, is_trusted in zip(seqs, rows["digest"].tolist(), trusted, strict=True):
            said = sources[seq]
            if is_trusted and digest != digest_of(said.text, said.speaker, said.media_hashes):
                yield seq
