"""Reading the audit log, and verifying its chain of hashes and its HMACs."""

import hmac
import json
import re
from collections.abc import Iterable
from dataclasses import replace

from agidb._base import arguments
from agidb._context import Context
from agidb._store.audit_key import AuditKey
from agidb._store.tables import audit
from agidb._store.tables.audit import GENESIS, EntryRow
from agidb._store.transfer import imported
from agidb.errors import DamagedStoreError, InputError
from agidb.types.forgetting import AuditEntry, AuditReport

_HEAD = re.compile(r"([0-9]{1,18}):([0-9a-f]{64})")
_MAX_PROBLEMS = 20
_LAST_POSITION = 2**63 - 1


class Audit:
    """The permanent log of the namespace that the engine writes.

    A call that affects the whole store, such as `compact`, is logged in the namespace of the engine
    that made it. An export or a sync is logged without its path, and a run of syncs that change
    nothing leaves one entry at most.
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    def entries(self, *, after: int = 0) -> list[AuditEntry]:
        """Return the log's entries, oldest first.

        Args:
            after: Keep only the entries after this `position`.
        """
        start = arguments.checked_count("after", after, 0, _LAST_POSITION)
        with self._context.read_own() as snapshot:
            return [
                self._entry(row)
                for space in snapshot.space_numbers
                for row in audit.entries(snapshot, space, start)
            ]

    def head(self) -> str:
        """Return a short text that stands for the whole log as it is now."""
        with self._context.read_own() as snapshot:
            heads = [audit.head(snapshot, space) for space in snapshot.space_numbers]
        return "{}:{}".format(*heads[0] if heads else (0, GENESIS))

    def verify(self, head: str | None = None) -> AuditReport:
        """Check every entry's hash, and its signature if the engine has an audit key.

        Args:
            head: An earlier result of `head`. The log must still start with all that it held then.
                That vouches for those entries, so they need no signature by the present key.
        """
        trusted = (0, GENESIS) if head is None else _parsed_head(head)
        key = self._context.store.audit_key
        with self._context.read_own() as snapshot:
            rows = (r for space in snapshot.space_numbers for r in audit.entries(snapshot, space))
            name = self._context.namespace
            report = verify_chain(rows, name, key, trusted)
            if snapshot.spaces or (name == "default" and not imported.all_namespaces(snapshot)):
                return report
        absent = f"the store has no namespace {name!r}, and so no log to verify; check the name"
        return replace(report, problems=(absent, *report.problems))

    def _entry(self, row: EntryRow) -> AuditEntry:
        try:
            at = self._context.calendar.moment(row.at)
            counts, ids = dict(json.loads(row.counts)), tuple(json.loads(row.ids))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise DamagedStoreError(
                f"audit entry {row.position} cannot be read; run `agidb audit --verify`"
            ) from error
        return AuditEntry(
            row.id, row.position, at, row.action, row.reason, counts, ids, row.key_id, row.hash
        )


def verify_chain(
    rows: Iterable[EntryRow],
    namespace: str,
    key: AuditKey | None,
    trusted: tuple[int, str] = (0, GENESIS),
    *,
    require_hmacs: bool = True,
) -> AuditReport:
    """Check one namespace's entries in order. Those up to `trusted` need no HMAC by this key."""
    problems: list[str] = []
    no_hmac: list[int] = []
    count, last = 0, (0, GENESIS)
    met = last == trusted
    for row in rows:
        if fault := _fault(row, last, namespace, key):
            problems.append(f"entry {row.position} {fault}")
        elif key and row.key_id != key.id and row.position > trusted[0]:
            no_hmac.append(row.position)
        count, last = count + 1, (row.position, row.hash)
        met = met or last == trusted
    del problems[_MAX_PROBLEMS:]
    if last[0] < trusted[0]:
        problems.append(f"the log ends at entry {last[0]}, but the head given had {trusted[0]}")
    elif not met:
        problems.append(f"entry {trusted[0]} is not the one that the head given stands for")
    if no_hmac and require_hmacs:
        problems.append(
            f"{len(no_hmac)} of the entries, from {no_hmac[0]} to {no_hmac[-1]}, lack this "
            "key's signature; if they were written without it, pass a head that covers them"
        )
    return AuditReport(count, "{}:{}".format(*last), key is not None, tuple(problems))


def _fault(
    row: EntryRow, last: tuple[int, str], namespace: str, key: AuditKey | None
) -> str | None:
    if row.position != last[0] + 1:
        return f"stands where entry {last[0] + 1} should, so entries were removed or moved"
    if row.hash != row.hash_after(last[1], namespace):
        return "does not match its hash, so it was edited or moved"
    if (row.key_id is None) != (row.signature is None):
        return "has lost its signature" if row.key_id else "has a signature by no key"
    if key and row.key_id == key.id:
        found = (row.signature or "").encode()
        if not hmac.compare_digest(found, key.hmac_of(row.hash).encode()):
            return "has a false signature"
    return None


def _parsed_head(head: object) -> tuple[int, str]:
    if not isinstance(head, str) or not (found := _HEAD.fullmatch(head.strip().lower())):
        raise InputError(
            "head must be as audit.head() gave it: a number, a colon and 64 hexadecimal digits"
        )
    return int(found[1]), found[2]
