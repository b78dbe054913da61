"""Copying a store while it is in use."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from agidb._base.warn import warn
from agidb._context import Context
from agidb._encode.model_catalog import hashes_of
from agidb._maintenance.signature_rewrite import Rewrite, SlotSource
from agidb._store import maintenance
from agidb._store.folder import checked_path, size_in_bytes
from agidb._store.forgetting import scrub
from agidb._store.index import placements
from agidb._store.manifest import update_manifest
from agidb._store.store import Store
from agidb._store.tables import audit
from agidb._store.tables.deferred import Deferred
from agidb.errors import DamagedStoreError, StoreError, UpkeepWarning
from agidb.types.maintenance import BackupReport


def back_up(context: Context, path: object) -> BackupReport:
    """Copy one snapshot of every namespace. The copy appears whole or not at all."""
    context.store.require_open()
    target = checked_path(path)
    with maintenance.staged(target, context.store) as folder:
        episodes = _copy(context, folder)
    audit_id = log_copy(context, "backup", target, {"episodes": episodes})
    return BackupReport(target, episodes, size_in_bytes(target), audit_id)


def _copy(context: Context, folder: Path) -> int:
    slot_sources: list[SlotSource] = []
    with ExitStack() as reading:
        try:
            snapshot = reading.enter_context(context.read(signatures=True))
            slot_sources.append(lambda _, held: placements.mapped(snapshot.slots, held))
        except DamagedStoreError:  # so the copy's signatures come from the text
            snapshot = reading.enter_context(context.read())
        maintenance.copy_database(snapshot, folder, context.store)
    # The map outlives its snapshot. A slot that is erased meanwhile is signed from the copy's text.
    with closing(Store(folder, readonly=False, new_settings=None, key=context.store.keys)) as copy:
        own = replace(context, store=copy, deferred=Deferred())  # what waits is the original's
        rewrite = Rewrite(own, context.signer, "backup", slot_sources)
        with rewrite.finished() as transaction:
            rewrite.draft.commit(transaction)
        scrub.finish(copy, 0)
        maintenance.release_free_pages(copy)
        update_manifest(copy, hashes_of)
        copy.truncate_log(0)
    return rewrite.draft.episodes


def log_copy(context: Context, action: str, target: Path, counts: Mapping[str, int]) -> str | None:
    """Audit a backup or an export, which stands even if the store has no room for the entry."""
    if context.store.readonly:
        return None
    try:
        with context.write(moves_time=False) as transaction:
            return audit.append(transaction, action, counts=counts)[1]
    except StoreError as error:
        message = f"the {action} at {target} is complete, but was not audited: {error}"
        warn(message, UpkeepWarning)
        return None
