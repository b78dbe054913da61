"""Marks the statements of the episodes that were stored without marks."""

from collections.abc import Callable

from agidb._context import Context
from agidb._encode.passages import split_passages
from agidb._encode.statements import marks_of
from agidb._store.tables import sentence_marks

_BATCH = 128  # episodes in one transaction


def mark_waiting(context: Context, checkpoint: Callable[[], None]) -> None:
    """Work through the queue, latest first. Without the store's encoder, it is left as it is."""
    while context.can_encode:
        checkpoint()
        with context.read_own() as snapshot:
            batch = sentence_marks.waiting(snapshot, _BATCH)
        if not batch:
            return
        marks = {
            seq: marks_of(text, speaker, split_passages(text), context.signer)
            for seq, speaker, text in batch
        }
        with context.write(moves_time=False) as transaction:
            sentence_marks.replace(transaction, marks)
