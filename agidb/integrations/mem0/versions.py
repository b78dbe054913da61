"""From a memory's id to its episodes."""

from collections.abc import Iterator
from contextlib import suppress

import agidb
from agidb.integrations.mem0.shapes import ID, SOURCE


def versions_of(db: "agidb.Engine", memory_id: object) -> list["agidb.Episode"]:
    return [*_imported(db, str(memory_id)), *db.between(where={ID: str(memory_id)})]


def current_of(db: "agidb.Engine", memory_id: object) -> "agidb.Episode | None":
    earlier = None
    while (versions := versions_of(db, memory_id)) != earlier:  # again if updated during the read
        if current := [one for one in versions if not one.superseded_by]:
            return current[-1]
        earlier = versions
    return None


def _imported(db: "agidb.Engine", id: str | None) -> Iterator["agidb.Episode"]:
    """Yield the versions that `import_from` stored, where the episode's id is the memory's."""
    with suppress(agidb.NotFoundError):
        while id and id.startswith("ep_") and isinstance(one := db.get(id), agidb.Episode):
            if one.provenance.source != SOURCE or ID in one.metadata:
                return
            yield one
            id = one.supersedes
