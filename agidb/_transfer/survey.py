"""A first pass over incoming records, which writes nothing, and applying their tombstones."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from agidb._base.instants import DAY
from agidb._context import Context
from agidb._forgetting import Forgetting
from agidb._forgetting.name_matching import NameSet
from agidb._forgetting.plan import Cause, Plan
from agidb._forgetting.unlearning import NOTHING_PRIVATE
from agidb._store.forgetting import derived_ids, reach, tombstones, unlearnings
from agidb._store.kinds import KINDS_BY_TYPE
from agidb._store.store import MAX_CLOCK_SKEW, Snapshot
from agidb._store.tables import statements
from agidb._store.transfer.finder import Finder, UnlearnedIds, rows_with_ids
from agidb._transfer.format import ExportRecord, batches, cause_of, written_at
from agidb._transfer.jsonl import time_text
from agidb.errors import ConflictError, InputError

Placed = tuple[str, ExportRecord]

_BATCH_SIZE = 4096
_TABLES_WITH_IDS = {"episode": "episodes", "fact": "claims"} | dict.fromkeys(
    KINDS_BY_TYPE, "records"
)


@dataclass(slots=True)
class Survey:
    from_export: bool
    """False for a vault. An export may be repeating this store's own erasures in a backup."""
    readmit: bool = False
    records: int = 0
    new: int = 0
    """Counts only `COUNTED_TYPES`, as `stored` does."""
    stored: int = 0
    forgotten: list[str] = field(default_factory=list)
    """The place of each record that this store has unlearned or erased, and the way back."""
    restored: set[str] = field(default_factory=set)
    """The origins of all restored unlearnings, of which `to_restore` are news."""
    to_restore: set[str] = field(default_factory=set)
    returning: int = 0
    """How many ids those hold here."""
    to_forget: dict[tuple[bool, str | None], set[str]] = field(
        default_factory=lambda: defaultdict(set)
    )
    """Ids, by whether to erase them and by the cause."""
    corrections: set[str] = field(default_factory=set)
    """Episodes that repeat a forgotten fact, and so must stay out with it."""
    keeps_consolidation: bool = False
    """Whether to take the incoming consolidation, which holds only for the episodes that it saw."""
    own_salt: str = ""

    def counts(self, tombstone: ExportRecord) -> bool:
        """Return whether a tombstone binds this store."""
        is_for_another = tombstone["only_in"] not in (None, self.own_salt)
        return not is_for_another and cause_of(tombstone) not in self.restored

    @property
    def to_erase(self) -> set[str]:
        return {id for (erase, _), ids in self.to_forget.items() if erase for id in ids}

    @property
    def to_unlearn(self) -> set[str]:
        return {id for ids in self.to_forget.values() for id in ids} - self.to_erase


def require_plausible_time(record: ExportRecord, now: int) -> None:
    """Transaction time never runs backwards, so one wrong clock would stop the store's for good."""
    if (at := written_at(record)) and at > now + MAX_CLOCK_SKEW:
        raise InputError(
            f"it was recorded at {time_text(at)}, over {MAX_CLOCK_SKEW // DAY} days from now; set "
            "the clock of this machine, or run `agidb doctor --repair` on the one that wrote it"
        )


def survey(
    context: Context, incoming: Iterable[Placed], *, from_export: bool, readmit: bool = False
) -> Survey:
    """Compare the records with the store. Restores must come before tombstones."""
    found, unlearned, shared_episodes = Survey(from_export, readmit), UnlearnedIds(), 0
    with context.read_own() as snapshot:
        given = {one.id for one in derived_ids.of_rows(snapshot, hidden=False)}
        held = {hold[:2] for hold in unlearnings.holds(snapshot)}
        found.restored = set(unlearnings.restored(snapshot))
        found.own_salt = tombstones.own_salt(snapshot).hex()
        episodes = sum(space.episodes for space in snapshot.spaces)
        has_consolidated = bool(statements.through(snapshot))
    for batch in batches(incoming, _BATCH_SIZE, lambda placed: placed[1]):
        with context.read_own() as snapshot:
            finder = Finder(snapshot, unlearned, readmit)
            for place, record in batch:
                found.records += 1
                if record["type"] == "restore" and record["unlearning"] not in found.restored:
                    found.restored.add(record["unlearning"])
                    found.to_restore.add(record["unlearning"])
                elif record["type"] == "tombstone" and found.counts(record):
                    _note_tombstone(found, finder, given, held, record)
                elif record["type"] in _TABLES_WITH_IDS:
                    shared_episodes += _note(found, finder, place, record)
    found.returning = len({id for id, origin in held if origin in found.to_restore})
    leaving = sum(id.startswith("ep_") for id in found.to_unlearn | found.to_erase)
    is_alone = shared_episodes + leaving >= episodes and not found.forgotten
    found.keeps_consolidation = is_alone and not has_consolidated
    return found


def apply_tombstones(
    forgetting: Forgetting, found: Survey, again: Callable[[], Survey], reason: str
) -> Survey:
    """Restore, erase and unlearn as the records say. Return the survey to merge them by.

    An erasure in an export also takes every trace, and every frame that became no episode: the
    other store may have dropped such a one before it erased, and then has no tombstone for it.
    """
    for erase, cause in sorted(found.to_forget, key=lambda why: (why[1] is not None, why[0])):

        def choose(
            snapshot: Snapshot, plan: Plan, why: tuple[bool, str | None] = (erase, cause)
        ) -> NameSet:
            for table, seqs in rows_with_ids(snapshot, found.to_forget[why]).items():
                plan.take(table, seqs, Cause(reason))
            if found.from_export and why[0]:
                plan.take("frames", reach.unpromoted_frames(snapshot), Cause(reason))
                plan.take("traces", reach.everything(snapshot, "traces"), Cause(reason))
            return NOTHING_PRIVATE

        forgetting.forget(choose, reason, erase, False, cause)
    if not found.to_restore:
        return found
    forgetting.repeat_restores(found.to_restore)
    return apply_tombstones(forgetting, again(), again, reason)


def _note_tombstone(
    found: Survey,
    finder: Finder,
    given: set[str],
    held: set[tuple[str, str]],
    tombstone: ExportRecord,
) -> None:
    id, cause = tombstone["id"], cause_of(tombstone)
    # Each device counts an unlearning's 30 days by its own clock.
    erase = tombstone["erased"] and (cause is None or found.from_export)
    is_live = id in given or any(finder.seq(table, id) for table in unlearnings.WITH_IDS)
    is_hidden = finder.is_unlearned(id) and not id.startswith("fact_")
    if is_live or (is_hidden and (erase or (cause != id and (id, cause) not in held))):
        found.to_forget[erase, unlearnings.UNNAMED if cause == id else cause].add(id)


def _note(found: Survey, finder: Finder, place: str, record: ExportRecord) -> bool:
    """Count a record as new, stored or forgotten. Return whether it is a stored episode."""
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
        found.forgotten.append(f"{place}: {finder.why_skipped(id)}")
    else:
        found.new += 1
    return False
