"""Giving back the space of what has been erased."""

from functools import partial

from agidb._context import Context
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._forgetting import Forgetting, Retention
from agidb._kernel.slots import SEGMENT_SLOTS
from agidb._maintenance.signature_rewrite import Rewrite
from agidb._store import folder, maintenance
from agidb._store.index import drafts, placements
from agidb._store.index.placements import Held
from agidb._store.index.signatures import remove_files, remove_other_generations
from agidb._store.index.slot_files import Block
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import audit, events
from agidb.errors import DamagedStoreError
from agidb.types.maintenance import CompactReport
from agidb.types.self_model import EventKind

_KIND = "compact"
_WASTED_SHARE = 0.25
_MIN_FREE_BYTES = 1 << 22
_LOG_TIMEOUT_S = 2.0


def worth_compacting(snapshot: Snapshot) -> bool:
    """Whether a quarter of the slots or of the database is waste, and that is some megabytes."""
    erased, (free, total) = (
        placements.erased_slots(snapshot),
        maintenance.free_and_total_bytes(snapshot),
    )
    return erased >= max(SEGMENT_SLOTS, _WASTED_SHARE * snapshot.slot_count) or free >= max(
        _MIN_FREE_BYTES, _WASTED_SHARE * total
    )


def compact(context: Context) -> CompactReport:
    """Compact every namespace, after enforcing the retention of the engine's own."""
    store = context.store
    store.require_writable()
    before = folder.size_in_bytes(store.path)
    Retention(context, Forgetting(context, Vocabulary(context.signer))).enforce()
    with context.write() as transaction:
        remove_files(drafts.left_behind(store.path, _KIND))
        remove_other_generations(store.path, transaction.generation)
        if not (wasteful := placements.erased_slots(transaction)):
            _record(transaction, 0, 0)
    freed, signed = _close_gaps(context) if wasteful else (0, 0)
    maintenance.release_free_pages(store)
    truncated = store.truncate_log(_LOG_TIMEOUT_S)
    return CompactReport(before, folder.size_in_bytes(store.path), freed, signed, truncated)


def copy_of_signatures(context: Context) -> Rewrite:
    """Return a rewrite that signs again only the slots that are damaged or out of date."""
    return Rewrite(context, context.signer, _KIND, [partial(current_slots, context)])


def current_slots(context: Context, snapshot: Snapshot, held: Held) -> Block | None:
    try:
        slots = context.store.signature_file(snapshot.generation).slots(snapshot.slot_count)
    except (DamagedStoreError, FileNotFoundError):
        return None
    return placements.mapped(slots, held)


def _close_gaps(context: Context) -> tuple[int, int]:
    rewrite = copy_of_signatures(context)
    with rewrite.finished() as transaction:
        if freed := placements.erased_slots(transaction):  # unless another compaction came first
            rewrite.draft.commit(transaction)
        signed = rewrite.signed if freed else 0
        _record(transaction, freed, signed)
    return freed, signed


def _record(transaction: Transaction, freed: int, signed: int) -> None:
    audit.append(transaction, "compact", counts={"slots_freed": freed, "signed": signed})
    events.log(transaction, EventKind.COMPACTED)
