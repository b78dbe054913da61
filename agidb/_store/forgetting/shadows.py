"""Moving rows to their shadow tables and back, and deleting them there."""

import json
from collections.abc import Collection, Iterator, Mapping

from agidb._store.kinds import KINDS
from agidb._store.store import AMONG, Transaction

Rows = Mapping[str, Collection[int]]
"""The seqs of some rows, by table."""

SHADOW = "forgotten_"

# Rows of these tables are chosen one by one.
ROOTS = ("episodes", "records", "frames", "traces", "mentions", "aliases", "predicates", "events")

_OF_EPISODE, _OF_RECORD = {"episode": "episodes"}, {"record": "records"}

# Parents first. A row goes with any row that one of these columns names, and returns with the last.
PARENTS: dict[str, dict[str, str]] = {
    "episodes": {},
    "versions": _OF_EPISODE,
    "media": _OF_EPISODE,
    "percepts": _OF_EPISODE,
    "claims": _OF_EPISODE,
    "mentions": _OF_EPISODE,
    "failed_extractions": _OF_EPISODE,
    "unrefined": _OF_EPISODE,
    "unextracted": _OF_EPISODE,
    "statements": _OF_EPISODE,
    "uses": _OF_EPISODE,
    "faded": _OF_EPISODE,
    "frames": _OF_EPISODE,
    "sentence_marks": _OF_EPISODE,
    "unmarked": _OF_EPISODE,
    "verdicts": dict.fromkeys(("earlier", "later", "question"), "episodes"),
    "dismissals": dict.fromkeys(("earlier", "later"), "episodes"),
    "aliases": {},
    "predicates": {},
    "records": {},  # they depend on each other, so callers work out which go and return
    "record_lines": _OF_RECORD,
    "imprints": _OF_RECORD,
    **{kind.table: _OF_RECORD for kind in KINDS},
    "evidence": _OF_RECORD | _OF_EPISODE,
    "events": _OF_RECORD | _OF_EPISODE,
    "traces": {},
    "trace_notes": {"trace": "traces"},
    "trace_candidates": {"trace": "traces"},
}

# Each goes with the last episode that names it in this column.
_LABELS = {"sessions": "session", "speakers": "speaker"}


def listed(values: Collection[int] | Collection[str]) -> str:
    """Return these values as the binding for `AMONG`."""
    return json.dumps(sorted(values))


def hide(transaction: Transaction, rows: Rows) -> None:
    """Move rows and their dependents to the shadow tables. Hidden ones stay hidden."""
    episodes = listed(rows["episodes"])
    if rows["episodes"]:
        _move(transaction, "mentioned_times", _at_slots_of(""), transaction.space, episodes)
    for table, condition, seqs in _choices(rows):
        _move(transaction, table, condition, seqs)
    for table, column in _LABELS.items():
        _move(
            transaction,
            table,
            f"seq IN (SELECT {column} FROM forgotten_episodes WHERE seq {AMONG})"
            f" AND NOT EXISTS (SELECT 1 FROM episodes WHERE {column} = {table}.seq)",
            episodes,
        )


def reveal_episodes(transaction: Transaction, seqs: Collection[int]) -> None:
    """Move episodes back. One whose key has been used again returns without it."""
    episodes = listed(seqs)
    for table, column in _LABELS.items():
        named = f"seq IN (SELECT {column} FROM forgotten_episodes WHERE seq {AMONG})"
        _move(transaction, SHADOW + table, named, episodes)
    transaction.run(
        f"UPDATE forgotten_episodes AS old SET key = NULL, fingerprint = NULL WHERE seq {AMONG} AND"
        " EXISTS (SELECT 1 FROM episodes WHERE space = old.space AND key = old.key)",
        episodes,
    )
    _move(transaction, "forgotten_episodes", f"seq {AMONG}", episodes)
    _move(transaction, "forgotten_mentioned_times", _at_slots_of(""), transaction.space, episodes)


def reveal_rest(transaction: Transaction, records: Collection[int]) -> None:
    """Move back these records, and each row that no unlearning holds and whose parents are back."""
    transaction.run(
        f"DELETE FROM forgotten_predicates WHERE {not_held('predicates')}"
        " AND (space, name) IN (SELECT space, name FROM predicates)"  # registered again since
    )
    for table, parents in list(PARENTS.items())[1:]:
        if table == "records":
            _move(transaction, "forgotten_records", f"seq {AMONG}", listed(records))
            continue
        conditions = [not_held(table)] * (table in ROOTS) + [
            f"({column} IS NULL OR {column} IN (SELECT seq FROM {parent}))"
            for column, parent in parents.items()
        ]
        _move(transaction, SHADOW + table, " AND ".join(conditions))


def delete(transaction: Transaction, rows: Rows) -> None:
    """Delete hidden rows and their dependents for good."""
    transaction.run(
        f"DELETE FROM forgotten_mentioned_times WHERE {_at_slots_of(SHADOW)}",
        *(transaction.space, listed(rows["episodes"])),
    )
    for table, condition, seqs in _choices(rows):
        transaction.run(f"DELETE FROM forgotten_{table} WHERE {condition}", seqs)
    for table, column in _LABELS.items():
        transaction.run(
            f"DELETE FROM forgotten_{table} WHERE seq NOT IN"
            f" (SELECT {column} FROM forgotten_episodes WHERE {column} IS NOT NULL)"
        )
    transaction.run(  # a type that a caller set, for a concept that is no more
        "DELETE FROM mentions WHERE episode IS NULL AND name IS NULL AND +space = ?1"
        " AND key NOT IN (SELECT key FROM concepts WHERE space = ?1)"
        " AND key NOT IN (SELECT key FROM forgotten_mentions WHERE space = ?1)",
        transaction.space,
    )


def not_held(table: str) -> str:
    return f"seq NOT IN (SELECT row FROM holds WHERE home = '{table}')"


def _at_slots_of(prefix: str) -> str:
    return (
        f"space = ? AND first_slot IN (SELECT first_slot FROM {prefix}episodes WHERE seq {AMONG})"
    )


def _choices(rows: Rows) -> Iterator[tuple[str, str, str]]:
    """Yield the table, condition and binding that select the rows' dependents, children first."""
    bound = {table: listed(rows[table]) for table in ROOTS if rows[table]}
    for table, parents in reversed(PARENTS.items()):
        for column, chosen in {"seq": table, **parents}.items():
            if chosen in bound:
                yield table, f"{column} {AMONG}", bound[chosen]


def _move(transaction: Transaction, source: str, condition: str, *bindings: object) -> None:
    """Move rows from a table to its shadow, or from a shadow to its table."""
    target = source.removeprefix(SHADOW) if source.startswith(SHADOW) else SHADOW + source
    transaction.run(f"INSERT INTO {target} SELECT * FROM {source} WHERE {condition}", *bindings)
    if transaction.connection.changes():
        transaction.run(f"DELETE FROM {source} WHERE {condition}", *bindings)
