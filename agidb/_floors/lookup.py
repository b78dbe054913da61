"""Finding a record of any kind by its id, whose first word names the kind."""

from collections.abc import Callable, Mapping
from typing import Any

from agidb._base import arguments
from agidb._store.kinds import RecordKind
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, records
from agidb._store.tables.episodes import EpisodeRow
from agidb.errors import NotFoundError
from agidb.types.beliefs import Belief
from agidb.types.episodes import Episode, SensoryFrame
from agidb.types.facts import Fact
from agidb.types.goals import Goal
from agidb.types.procedures import Procedure
from agidb.types.recall import AttentionTrace
from agidb.types.semantic import Atom
from agidb.types.working import Pin, Session

AnyRecord = (
    Episode
    | Fact
    | Goal
    | Belief
    | Procedure
    | Pin
    | Session
    | Atom
    | SensoryFrame
    | AttentionTrace
)


def get(id: object, getters: Mapping[str, Callable[[str], AnyRecord]]) -> AnyRecord:
    """Return the record with this id, from the getter for the id's prefix."""
    checked = arguments.checked_label("id", id)
    return getters.get(checked.partition("_")[0], getters["ep"])(checked)


def found_record(snapshot: Snapshot, kind: RecordKind[Any], id: object) -> int:
    """Return the seq of the record with this id, or raise `NotFoundError`."""
    checked = arguments.checked_label(f"a {kind.name}'s id", id)
    if seq := records.seq_of(snapshot, kind, checked):
        return seq
    raise NotFoundError(f"there is no {kind.name} {checked!r}; check the id and the namespace")


def found_episode(snapshot: Snapshot, id: str) -> EpisodeRow:
    if row := episodes.by_id(snapshot, id):
        return row
    if id.startswith("fact_"):
        raise NotFoundError(f"{id} is a fact's id; use its episode_id, or facts.correct")
    raise NotFoundError(f"there is no episode {id!r}; check the id and the namespace")
