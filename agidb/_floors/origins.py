"""Checking and masking a record's origin: its source, session and trace."""

from agidb._base import arguments
from agidb._base.masking import Masking
from agidb._store.tables.claims import CALLER
from agidb._store.tables.records import Origin


def checked_origin(source: object, session_id: object, trace_id: object) -> Origin:
    return Origin(
        arguments.optional_label("source", source),
        arguments.optional_label("session_id", session_id),
        arguments.optional_label("trace_id", trace_id),
        CALLER,
    )


def masked_origin(origin: Origin, masking: Masking) -> Origin:
    return checked_origin(*map(masking.label, origin[:3]))
