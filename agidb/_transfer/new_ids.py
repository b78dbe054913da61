"""Giving an export's forgotten records new ids, so that they can be imported again on purpose.

The old ids stay forgotten on every device. A new id is derived from the old, so importing the
file a second time adds nothing.
"""

from collections.abc import Iterable, Iterator

from agidb._context import Context
from agidb._store.forgetting.derived_ids import derived_id
from agidb._store.transfer.export_rows import own_id
from agidb._store.transfer.finder import Finder, UnlearnedIds
from agidb._transfer.format import FIELDS, ExportRecord, batches
from agidb._transfer.survey import Placed

_BATCH_SIZE = 4096


def renewed(context: Context, incoming: Iterable[Placed]) -> Iterator[Placed]:
    unlearned = UnlearnedIds()
    for batch in batches(incoming, _BATCH_SIZE, lambda placed: placed[1]):
        with context.read_own() as snapshot:
            finder = Finder(snapshot, unlearned, readmit=True)
            records = [(place, _renewed(finder, record)) for place, record in batch]
        yield from records


def _renewed(finder: Finder, record: ExportRecord) -> ExportRecord:
    def free(id: str) -> str:
        while finder.is_forgotten(id):
            id = derived_id(id.partition("_")[0], id)
        return id

    if record["type"] == "tombstone":
        return record
    record = record.copy()
    for name, field in FIELDS[record["type"]].items():
        if field.holds_ids and (value := record[name]):
            record[name] = list(map(free, value)) if field.shape == "list" else free(value)
    while finder.is_forgotten(own_id(record)):  # it has no id, and is known by its words and time
        record["recorded_at" if record["type"] == "predicate" else "known_from"] += 1
    return record
