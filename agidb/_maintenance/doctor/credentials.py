"""Finding the machine credentials that a store holds, and saying how to erase them."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress

from agidb._base.masking import Masking
from agidb._context import Context
from agidb._store.forgetting import reach
from agidb._store.forgetting.reasons import HOMES
from agidb._store.store import Snapshot
from agidb._store.transfer import imported

_IDS_PER_COMMAND = 150  # Windows takes 8,191 characters
_WITH_IDS = ("episodes", "records", "frames", "traces")


def credential_problems(context: Context) -> Iterator[str]:
    """In every namespace, and in what can still be restored. None quotes a credential."""
    with context.read() as snapshot:
        namespaces = imported.all_namespaces(snapshot)
    for namespace in namespaces:
        with context.store.read([namespace]) as snapshot:
            ids, has_names = _holders(snapshot, context.masking.quiet)
        where = ["--db", str(context.store.path), f"--namespace={namespace}"]
        command = shlex.join(["agidb", "unlearn", *where, "--erase", "--reason", "credentials"])
        for start in range(0, len(ids), _IDS_PER_COMMAND):
            some = ids[start : start + _IDS_PER_COMMAND]
            yield (
                f"{len(some)} record(s) hold machine credentials; revoke those, and erase the "
                f"records with `{command} {' '.join(some)}`"
            )
        if has_names:
            yield (
                "a concept, an alias or a predicate is named with a machine credential; revoke "
                f"it, and erase it with `{command} --concept NAME`"
            )


def _holders(snapshot: Snapshot, masking: Masking) -> tuple[list[str], bool]:
    """The ids of the records, and whether there is more that has no id."""
    rows: dict[str, set[int]] = {table: set() for table in _WITH_IDS}
    has_names = False
    for root, row, words in reach.possibly_naming(snapshot, ["%"], None):
        # A concept is derived from an episode or a mention, which is found too.
        if root == "concept" or not any(_has_credential(one, masking) for one in words if one):
            continue
        if root in ("session", "speaker"):
            rows["episodes"].update(*reach.among(snapshot, "episodes", "seq", root, [row]))
        elif root == "retractions":
            rows["episodes"].update(*reach.among(snapshot, "claims", "episode", "seq", [row]))
        elif (table := HOMES[root].owners if root in HOMES else root) in rows:
            rows[table].add(row)
        else:
            has_names = True
    found = (reach.among(snapshot, table, "id", "seq", seqs) for table, seqs in rows.items())
    return sorted(id for ids in found for (id,) in ids), has_names


def _has_credential(words: str, masking: Masking) -> bool:
    """Metadata is read as a write reads it, a string at a time."""
    if words.startswith('{"'):
        with suppress(ValueError, RecursionError):
            return bool(masking.value(parsed := json.loads(words)) != parsed)
    return masking.text(words) != words
