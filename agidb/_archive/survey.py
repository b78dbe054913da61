"""A first pass over incoming records, which writes nothing, and obeying their tombstones."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agidb._archive.batching import batches
from agidb._archive.layout import TELLINGS, Record, written_at
from agidb._archive.lines import time_text
from agidb._arguments.moments import DAY
from agidb._context import Context
from agidb._floors.forgetting import Forgetting
from agidb._floors.forgetting.naming import Naming
from agidb._floors.forgetting.plan import Cause, Plan
from agidb._floors.forgetting.unlearning import NOTHING_PRIVATE
from agidb._store import derived_ids, reach, statements
from agidb._store.archive.finding import WITH_IDS, Finder, Unlearned, rows_with_ids
from agidb._store.store import Snapshot
from agidb.errors import ConflictError, InputError

Placed = tuple[str, Record]

MOST_DAYS_AHEAD = 7

_AT_ONCE = 4096
_TABLES_WITH_IDS = {"episode": "episodes", "fact": "claims"} | dict.fromkeys(TELLINGS, "records")


@dataclass(slots=True)
class Survey:
    records: int = 0
    new: int = 0
    """Episodes and tellings, as with `stored`."""
    stored: int = 0
    forgotten: list[str] = field(default_factory=list)
    """The places of those that this store has unlearned or erased."""
    to_unlearn: set[str] = field(default_factory=set)
    to_erase: set[str] = field(default_factory=set)
    corrections: set[str] = field(default_factory=set)
    """Episodes that repeat a forgotten fact, and so must stay out with it."""
    keeps_consolidation: bool = False
    """It holds only for exactly the episodes that it saw."""


def require_plausible_time(record: Record, now: int) -> None:
    """Transaction time never runs backwards, so one wrong clock would stop the store's for good."""
    if (at := written_at(record)) and at > now + MOST_DAYS_AHEAD * DAY:
        raise InputError(
            f"it was recorded at {time_text(at)}, over {MOST_DAYS_AHEAD} days from now; "
            "set the clock of this machine, or of the one that wrote it"
        )


def survey(context: Context, incoming: Iterable[Placed]) -> Survey:
    found, unlearned, shared_episodes = Survey(), Unlearned(), 0
    with context.read_own() as snapshot:
        given = {one.id for one in derived_ids.given(snapshot, hidden=False)}
        episodes = sum(space.episodes for space in snapshot.spaces)
        has_consolidated = bool(statements.through(snapshot))
    for batch in batches(incoming, _AT_ONCE, lambda placed: placed[1]):
        with context.read_own() as snapshot:
            finder = Finder(snapshot, unlearned)
            for place, record in batch:
                found.records += 1
                if record["type"] == "tombstone":
                    _note_tombstone(found, finder, given, record)
                elif record["type"] in _TABLES_WITH_IDS:
                    shared_episodes += _note(found, finder, place, record)
    leaving = sum(id.startswith("ep_") for id in found.to_unlearn | found.to_erase)
    is_alone = shared_episodes + leaving >= episodes and not found.forgotten
    found.keeps_consolidation = is_alone and not has_consolidated
    return found


def obey_tombstones(
    forgetting: Forgetting, found: Survey, reason: str, *, sweep: bool = False
) -> None:
    """With `sweep`, an erasure also takes every trace, and every frame that became no episode.

    The other store may have dropped such a one before it erased, and then has no tombstone for it.
    """
    for ids, erase in ((found.to_erase, True), (found.to_unlearn - found.to_erase, False)):

        def choose(snapshot: Snapshot, plan: Plan, ids: set[str] = ids) -> Naming:
            for table, seqs in rows_with_ids(snapshot, ids).items():
                plan.take(table, seqs, Cause(reason))
            if sweep and ids is found.to_erase:
                plan.take("frames", reach.passing_frames(snapshot), Cause(reason))
                plan.take("traces", reach.everything(snapshot, "traces"), Cause(reason))
            return NOTHING_PRIVATE

        if ids:
            forgetting.forget(choose, reason, erase, False)


def _note_tombstone(found: Survey, finder: Finder, given: set[str], tombstone: Record) -> None:
    id = tombstone["id"]
    is_live = id in given or any(finder.seq(table, id) for table in WITH_IDS)
    if tombstone["erased"]:
        if is_live or (finder.is_unlearned(id) and not id.startswith("fact_")):
            found.to_erase.add(id)
    elif is_live:
        found.to_unlearn.add(id)


def _note(found: Survey, finder: Finder, place: str, record: Record) -> bool:
    """Returns whether it is an episode that the store has."""
    table, id = _TABLES_WITH_IDS[record["type"]], record["id"]
    if finder.is_elsewhere(table, id):
        raise ConflictError(
            f"{place}: {id} is in another namespace of this store, and an id names one record; "
            "use that namespace, or another store"
        )
    if table == "claims":
        if record["corrected_by"] and finder.is_forgotten(record["episode_id"]):
            found.corrections.add(record["corrected_by"])
    elif finder.seq(table, id):
        found.stored += 1
        return table == "episodes"
    elif finder.is_forgotten(id):
        found.forgotten.append(place)
    else:
        found.new += 1
    return False
