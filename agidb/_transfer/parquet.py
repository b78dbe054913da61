"""Records as Arrow tables, one for each type, and as one Parquet file with the columns of all."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from agidb._base.extras import import_extra
from agidb._store.fields import LABEL, Field
from agidb._transfer import jsonl
from agidb._transfer.format import FIELDS, ExportRecord, batches, checked
from agidb.errors import InputError

MAGIC = b"PAR1"

_ROWS_A_GROUP, _ROWS_READ_AT_ONCE = 16_384, 256
_EVERY_FIELD = {"type": LABEL} | {
    name: field for fields in FIELDS.values() for name, field in fields.items()
}


def table(type: str, records: Iterable[ExportRecord]) -> Any:
    arrow, schema = import_extra("pyarrow", "arrow", InputError), _schema(FIELDS[type])
    parts = [arrow.RecordBatch.from_pylist(b, schema) for b in batches(records, _ROWS_A_GROUP)]
    return arrow.Table.from_batches(parts, schema)


def write(file: IO[bytes], header: ExportRecord, records: Iterable[ExportRecord]) -> None:
    arrow, parquet = (
        import_extra("pyarrow", "arrow", InputError),
        import_extra("pyarrow.parquet", "arrow", InputError),
    )
    schema = _schema(_EVERY_FIELD).with_metadata({jsonl.MARK: json.dumps(header)})
    with parquet.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as out:
        for batch in batches(records, _ROWS_A_GROUP):
            out.write_batch(arrow.RecordBatch.from_pylist(batch, schema))


def read(path: Path, raw: IO[bytes]) -> Iterator[tuple[str, ExportRecord]]:
    """Yield the header, then each record, with its place."""
    arrow, parquet = (
        import_extra("pyarrow", "arrow", InputError),
        import_extra("pyarrow.parquet", "arrow", InputError),
    )
    place = "the header"
    try:
        file = parquet.ParquetFile(raw, page_checksum_verification=True)
        yield place, _header(file.schema_arrow.metadata or {})
        for number, row in enumerate(_rows(file, arrow), start=1):
            place = f"row {number}"
            if isinstance(row.get("metadata"), str):
                row["metadata"] = jsonl.parsed(row["metadata"])
            yield place, checked(row, _instant)
    except InputError as error:
        raise type(error)(f"{path}, {place}: {error}") from None
    except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path} is cut short or damaged ({error!s:.100}); copy or export it again"
        ) from None


def _header(metadata: Mapping[bytes, bytes]) -> ExportRecord:
    header = jsonl.parsed(metadata.get(jsonl.MARK.encode(), b"null"))
    if not isinstance(header, dict):
        raise InputError("agidb did not export this; save its messages as CSV or JSON Lines")
    jsonl.require_known_version(header)
    return header


def _rows(file: Any, arrow: Any) -> Iterator[dict[str, Any]]:
    """Yield the rows without their nulls, which are most of their columns."""
    for group in range(file.num_row_groups):  # one by one, or all of them stay in memory
        for batch in file.iter_batches(_ROWS_READ_AT_ONCE, [group], use_threads=False):
            columns = {}
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                if arrow.types.is_timestamp(column.type):
                    column = column.cast(arrow.timestamp("us", "UTC")).cast(arrow.int64())
                if column.null_count < len(column):
                    columns[name] = column.to_pylist()
            for at in range(len(batch)):
                yield {name: own[at] for name, own in columns.items() if own[at] is not None}


def _instant(name: str, value: object) -> int:
    if not isinstance(value, int):
        raise InputError(f"{name} must be a timestamp, not {type(value).__name__}")
    return jsonl.IN_UTC.instant(name, jsonl.IN_UTC.moment(value))


def _schema(fields: Mapping[str, Field]) -> Any:
    arrow = import_extra("pyarrow", "arrow", InputError)
    types = {
        "text": arrow.string(),
        "json": arrow.string(),
        "time": arrow.timestamp("us", "UTC"),
        "flag": arrow.bool_(),
        "count": arrow.int64(),
        "share": arrow.float64(),
        "number": arrow.float64(),
        "list": arrow.list_(arrow.string()),
    }
    return arrow.schema([(name, types[field.shape]) for name, field in fields.items()])
