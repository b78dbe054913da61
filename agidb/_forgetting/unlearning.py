"""`db.unlearn` and `db.restore`, and erasing what has expired."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from agidb._base import arguments
from agidb._base.instants import DAY, LATEST
from agidb._base.warn import warn
from agidb._context import Context
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._forgetting.name_matching import NameSet
from agidb._forgetting.plan import Cause, Plan, cascade
from agidb._forgetting.redaction import safe_reason
from agidb._forgetting.removal import Remover
from agidb._forgetting.report import Summary, summarise
from agidb._forgetting.targets import checked_target, take_target
from agidb._store import times
from agidb._store.code_graphs import delete_graphs
from agidb._store.forgetting import reach, scrub, tombstones, unlearnings
from agidb._store.forgetting.tombstones import LOCAL
from agidb._store.store import MAX_CLOCK_SKEW, Snapshot, Transaction
from agidb._store.tables import audit, events
from agidb._store.transfer import imported
from agidb._store.transfer.finder import UnlearnedIds
from agidb.errors import (
    ConflictError,
    EncoderError,
    ErasureWarning,
    InputError,
    NotFoundError,
    StoreError,
    UpkeepWarning,
)
from agidb.types.forgetting import RestoreReport, RetentionReport, UnlearnReport
from agidb.types.self_model import EventKind

_READERS_TIMEOUT_S = 5.0
_BEYOND_REACH = (
    "backups and copies of the store's folder, and snapshots of its disk",
    "exports, files that it was imported from, and their Git history",
    "other namespaces, and stores that it was synced to",
    "prompts, context files, logs and model providers that were given it",
    "disk blocks that the file system has freed but not overwritten",
)

NOTHING_PRIVATE = NameSet([])
"""What a choice returns when the reason is agidb's own."""

Choice = Callable[[Snapshot, Plan], NameSet]
"""Puts what a request covers into a plan, and returns the names to keep out of the audit."""
RESTORABLE_DAYS = 30


class Forgetting:
    def __init__(self, context: Context, vocabulary: Vocabulary) -> None:
        self._context, self._vocabulary = context, vocabulary

    def unlearn(
        self,
        *,
        concept: str | None = None,
        ids: Iterable[str] | None = None,
        source: str | None = None,
        session_id: str | None = None,
        reason: str | None = None,
        erase: bool = False,
        dry_run: bool = False,
        repeats: bool = True,
    ) -> UnlearnReport:
        target = checked_target(concept, ids, source, session_id, repeats)
        user = self._context.user

        others: list[str] = []

        def choose(snapshot: Snapshot, plan: Plan) -> NameSet:
            if target.kind != "ids":  # an id is in one namespace
                others.extend({*imported.all_namespaces(snapshot)} - {self._context.namespace})
            elif erase and isinstance(snapshot, Transaction):  # some may have expired here already
                tombstones.make_final(snapshot, target.ids)
            timeline = Timeline(snapshot, self._vocabulary.ontology(snapshot), user, NOW_KNOWN)
            if (masked := self._context.masking.quiet.label(target.label)) != target.label:
                take_target(timeline, plan, replace(target, label=masked), user)
            return take_target(timeline, plan, target, user)

        report = self.forget(choose, reason, erase, dry_run)
        return replace(report, other_namespaces=tuple(sorted(others)))

    def forget(
        self,
        choose: Choice,
        reason: object,
        erase: object,
        dry_run: object,
        cause: str | None = None,
    ) -> UnlearnReport:
        """Unlearn or erase what `choose` takes. With a `cause`, it is no request of its own."""
        context, plan = self._context, Plan()
        if not isinstance(erase, bool) or not isinstance(dry_run, bool):  # "false" would be true
            raise InputError("erase and dry_run must each be True or False")
        why = arguments.optional_label("reason", reason)
        audit_id = until = None
        if dry_run:
            if (context.deferred.frames or context.deferred.traces) and not context.store.readonly:
                with context.write(moves_time=False):  # which saves them, so that they are counted
                    pass
            with context.read_own(signatures=True) as snapshot:
                remains, why = _fill_plan(snapshot, plan, choose, why, erase)
                summary = summarise(snapshot, plan, erase)
        else:
            with context.write() as transaction:
                transaction.map_signatures()
                remains, why = _fill_plan(transaction, plan, choose, why, erase)
                audit_id, summary = self._apply(transaction, plan, why, erase, cause)
                if not erase:
                    until = context.calendar.moment(transaction.now + RESTORABLE_DAYS * DAY)
        if erase and not dry_run:  # they mirror files that may name it, and are quick to rebuild
            delete_graphs(context.store, context.namespace)
        complete = dry_run or self._tidy_up() or not erase
        if erase and (strays := scrub.stray_problems(context.store)):
            warn(". ".join(strays.values()), ErasureWarning)
            complete, remains = dry_run, [*strays, *remains]
        return UnlearnReport(
            audit_id=audit_id,
            dry_run=dry_run,
            erased=erase,
            episodes=summary.ids("ep_"),
            facts=summary.ids("fact_"),
            beliefs=summary.ids("belief_"),
            changed_beliefs=summary.weakened_beliefs(),
            atoms=summary.ids("atom_", "changed"),
            counts=summary.counts,
            names=plan.names,
            graph=summary.graph,
            restorable_until=until,
            complete=complete,
            beyond_reach=(*remains, *_BEYOND_REACH) if erase else (),
            reversals=summary.reversals,
            partial_matches=summary.partial_matches,
            other_namespaces=(),
            reason=why,
        )

    def restore(self, audit_id: str) -> RestoreReport:
        audit_id = arguments.checked_label("audit_id", audit_id)
        with self._context.write() as transaction:
            seq = _restorable(transaction, audit_id, self._context.calendar.now())
            origin = unlearnings.origin_of(transaction, seq)
            origins = {hold.origin for hold in unlearnings.holds_of(transaction, seq)}
            is_unnamed = origin == unlearnings.UNNAMED
            hidden = set(UnlearnedIds().of(transaction)) if is_unnamed else set()
            released = unlearnings.release(transaction, [seq])
            report = self._bring_back(transaction, origins, released, [audit_id])
            # Format 1 also sent a tombstone for each record that went with one that was held.
            unlearnings.note_restored(
                transaction, hidden.difference(UnlearnedIds().of(transaction))
            )
            return replace(report, synced=unlearnings.was_synced(transaction, audit_id))

    def repeat_restores(self, origins: Collection[str]) -> None:
        """Undo the unlearnings that another store has restored."""
        with self._context.write() as transaction:
            self._bring_back(transaction, origins, {}, [])

    def enforce(self, *, retention: bool = True, trust_clock: bool = False) -> RetentionReport:
        """Erase what is due, and get what has been erased out of the files."""
        context = self._context
        context.store.require_writable()
        find = partial(_find_due, retention=retention, trust_clock=trust_clock)
        with context.read_own() as snapshot:  # which seldom finds anything, and takes no lock
            due = find(snapshot, context.calendar.now())
        expired: dict[str, int] = {}
        if due.unlearnings or due.rows:
            with context.write() as transaction:
                transaction.map_signatures()
                due = find(transaction, context.calendar.now())
                for seq, audit_id in due.unlearnings.items():
                    origin = unlearnings.origin_of(transaction, seq)
                    why = f"unlearned over {RESTORABLE_DAYS} days ago"
                    plan = _plan_of(transaction, unlearnings.release(transaction, [seq]), why)
                    self._apply(transaction, plan, why, True, origin, [audit_id])
                if due.rows:
                    why = "past the retention period"
                    cause = None if unlearnings.is_retention_shared(transaction) else LOCAL
                    plan = _plan_of(transaction, due.rows, why)
                    expired = self._apply(transaction, plan, why, True, cause)[1].counts
        if due.postponed:
            warn(
                f"{due.postponed:,} record(s) or unlearning(s) were kept, since only a jump of the "
                "clock or a long silence makes them old enough to erase; if the clock is right, "
                "run `agidb retention enforce --trust-clock`",
                UpkeepWarning,
            )
        complete = scrub.finish(context.store, _READERS_TIMEOUT_S)
        return RetentionReport(tuple(due.unlearnings.values()), expired, complete, due.postponed)

    def _bring_back(
        self,
        transaction: Transaction,
        origins: Collection[str],
        released: dict[str, set[int]],
        follows: Iterable[str],
    ) -> RestoreReport:
        transaction.map_signatures()
        unlearnings.note_restored(transaction, origins)
        tombstones.end_causes(transaction, origins)
        rows = unlearnings.release_origins(transaction, origins)
        for table, seqs in released.items():
            rows[table] |= seqs
        episodes, records = Remover(self._context, self._vocabulary, transaction).reveal(rows)
        back = {"episodes": episodes, "records": records}
        ids = {
            table: [id for (id,) in reach.among(transaction, table, "id", "seq", seqs)]
            for table, seqs in back.items()
        }
        counts = Counter(episodes=len(episodes), records=len(records))
        counts["facts"] = len(reach.stated_in(transaction, episodes))
        audited = [*follows, *ids["episodes"], *ids["records"]]
        _, own_id = audit.append(transaction, "restore", ids=audited, counts=counts)
        events.log(transaction, EventKind.RESTORED, detail=_event_detail(own_id, len(episodes)))
        still_forgotten = len(rows["episodes"].difference(episodes))
        return RestoreReport(own_id, tuple(ids["episodes"]), dict(counts), still_forgotten, False)

    def _apply(
        self,
        transaction: Transaction,
        plan: Plan,
        reason: str | None,
        erase: bool,
        cause: str | None,
        follows: Iterable[str] = (),
    ) -> tuple[str, Summary]:
        summary = summarise(transaction, plan, erase)
        action, kind = ("erase", EventKind.ERASED) if erase else ("unlearn", EventKind.UNLEARNED)
        ids = [*follows, *summary.audited_ids()]
        _, audit_id = audit.append(
            transaction, action, reason=reason, ids=ids, counts=summary.counts
        )
        remover = Remover(self._context, self._vocabulary, transaction)
        remover.hide(plan)
        if not erase:
            unlearnings.add(transaction, audit_id, cause or audit_id, plan.rows)
        elif any(plan.rows.values()):
            remover.delete(plan, cause)
        events.log(transaction, kind, detail=_event_detail(audit_id, summary.counts["episodes"]))
        return audit_id, summary

    def _tidy_up(self) -> bool:
        """Finish erasures, and return whether that worked.

        It only warns: the request is committed, and must not seem to have failed.
        """
        try:
            if self.enforce().complete:
                return True
            cause = scrub.obstacle(self._context.store)
        except (StoreError, EncoderError) as error:
            cause = str(error)
        warn(
            f"erased bytes are still in the store's files ({cause}); the next open for writing "
            "removes them, as does `agidb retention enforce`",
            ErasureWarning,
        )
        return False


def _fill_plan(
    snapshot: Snapshot, plan: Plan, choose: Choice, reason: str | None, erase: bool
) -> tuple[list[str], str | None]:
    """Put a request into a plan. Return what no erasure reaches, and the reason to audit."""
    names = choose(snapshot, plan)
    remains = _permanent_traces(snapshot, names) if erase else []
    cascade(snapshot, plan)
    if reason and names is not NOTHING_PRIVATE:
        reason = safe_reason(snapshot, plan, names, reason)
    return remains, reason


def _permanent_traces(snapshot: Snapshot, naming: NameSet) -> list[str]:
    """Return the places in the store that name the target and can never change."""
    words = reach.permanent_words(snapshot) if naming.names else []
    return [place for place, text in words if naming.is_in(text)]


def _plan_of(
    snapshot: Snapshot, rows: dict[str, set[int]] | dict[str, list[int]], why: str
) -> Plan:
    plan = Plan()
    for table, seqs in rows.items():
        plan.take(table, seqs, Cause(why))
    cascade(snapshot, plan)
    return plan


def _restorable(transaction: Transaction, audit_id: str, now: int) -> int:
    if found := unlearnings.find(transaction, audit_id):
        seq, at = found
        if at >= times.expiry_cutoff(transaction, now, RESTORABLE_DAYS * DAY):
            return seq
        problem = f"was unlearned over {RESTORABLE_DAYS} days ago"
    elif (action := unlearnings.audited_action(transaction, audit_id)) == "unlearn":
        problem = "has already been restored or erased"
    elif action == "erase":
        problem = "was an erasure"
    elif not audit_id.startswith("au_"):
        raise NotFoundError(
            f"{audit_id!r} is no audit id, and restore only undoes an unlearning. A backup is a "
            "store: open it where it is, or put it in the original's place, then import a later "
            "export to repeat the erasures since (docs/forgetting.md, 'Restoring a backup')"
        )
    else:
        raise NotFoundError(
            f"there is no unlearning {audit_id!r}; `agidb audit` lists the namespace's"
        )
    raise ConflictError(f"{audit_id} {problem}, so it cannot be restored; observe the texts again")


def _event_detail(audit_id: str, episodes: int) -> str:
    return f"{audit_id}: {episodes:,} episode{'s' * (episodes != 1)}"


class _Due(NamedTuple):
    unlearnings: dict[int, str]
    """The audit ids, by seq."""
    rows: dict[str, set[int]]
    postponed: int
    """How many more the clock says are due, where the store's history cannot confirm it."""


def _find_due(snapshot: Snapshot, now: int, *, retention: bool, trust_clock: bool) -> _Due:
    """Find what is past the retention period, and the unlearnings that have run out."""

    def cutoffs(days: int) -> tuple[int, int]:
        by_clock = now - days * DAY
        return by_clock if trust_clock else times.expiry_cutoff(snapshot, now, days * DAY), by_clock

    overdue = by_clock = unlearnings.made_before(snapshot, now - RESTORABLE_DAYS * DAY)
    if by_clock:  # seldom, and only then is the history of every namespace read
        overdue = unlearnings.made_before(snapshot, cutoffs(RESTORABLE_DAYS)[0])
    postponed, rows = len(by_clock) - len(overdue), {}
    if retention and (days := unlearnings.retention_days(snapshot)):
        certain, latest = cutoffs(days)
        for table in ("episodes", "frames", "traces"):
            rows[table] = set(reach.stored_before(snapshot, table, certain))
            if latest > certain and table == "episodes":
                postponed += len(reach.stored_before(snapshot, table, latest)) - len(rows[table])
        if not times.is_ahead(snapshot, now):  # a recall under a wrong clock would never expire
            sane = reach.stored_before(snapshot, "traces", now + MAX_CLOCK_SKEW)
            rows["traces"] |= {*reach.stored_before(snapshot, "traces", LATEST)} - {*sane}
    return _Due(overdue, {table: seqs for table, seqs in rows.items() if seqs}, postponed)
