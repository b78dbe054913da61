"""What the calls that write a record have in common."""

from agidb._base import arguments
from agidb._base.masking import Masking
from agidb._floors.semantic.facts.extraction import CALLER
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import Kind, Origin
from agidb.errors import NotFoundError


def checked_origin(source: object, session_id: object, trace_id: object) -> Origin:
    return Origin(
        arguments.optional_label("source", source),
        arguments.optional_label("session_id", session_id),
        arguments.optional_label("trace_id", trace_id),
        CALLER,
    )


def masked_origin(origin: Origin, masking: Masking) -> Origin:
    return checked_origin(*map(masking.label, origin[:3]))


def found_record(snapshot: Snapshot, kind: Kind, id: object) -> int:
    checked = arguments.checked_label(f"a {kind}'s id", id)
    if seq := records.seq_of(snapshot, kind, checked):
        return seq
    raise NotFoundError(f"there is no {kind} {checked!r}; check the id and the namespace")
