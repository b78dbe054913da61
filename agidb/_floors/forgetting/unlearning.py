"""`db.unlearn` and `db.restore`."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from agidb._arguments import values
from agidb._arguments.moments import DAY
from agidb._context import Context
from agidb._facts.timeline import NOW_KNOWN, Timeline
from agidb._facts.vocabulary import Vocabulary
from agidb._floors.forgetting.cascade import cascade
from agidb._floors.forgetting.discretion import lost_names
from agidb._floors.forgetting.moving import Mover
from agidb._floors.forgetting.naming import Naming
from agidb._floors.forgetting.plan import Cause, Plan
from agidb._floors.forgetting.summary import Summary, summarise
from agidb._floors.forgetting.targets import checked_target, take_target
from agidb._store import audit, events, imported, reach, scrubbing, unlearnings
from agidb._store.code.graphs import delete_graphs
from agidb._store.store import Snapshot, Transaction
from agidb.errors import (
    ConflictError,
    EncoderError,
    ErasureWarning,
    InputError,
    NotFoundError,
    StoreError,
    SyncWarning,
)
from agidb.types.events import EventKind
from agidb.types.forgetting import RestoreReport, RetentionReport, UnlearnReport

RESTORABLE_DAYS = 30

_READERS_PATIENCE_S = 5.0
_BEYOND_REACH = (
    "backups and copies of the store's folder, and snapshots of its disk",
    "exports, files that it was imported from, and their Git history",
    "other namespaces, and stores that it was synced to",
    "prompts, logs and model providers that were given it",
    "disk blocks that the file system has freed but not overwritten",
)

NOTHING_PRIVATE = Naming([])
"""What a choice returns when the reason is agidb's own."""

Choice = Callable[[Snapshot, Plan], Naming]
"""Puts what a request covers into a plan, and returns the names to keep out of the audit."""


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
    ) -> UnlearnReport:
        target, user = checked_target(concept, ids, source, session_id), self._context.user

        others: list[str] = []

        def choose(snapshot: Snapshot, plan: Plan) -> Naming:
            if target.kind != "ids":  # an id is in one namespace
                others.extend({*imported.all_namespaces(snapshot)} - {self._context.namespace})
            timeline = Timeline(snapshot, self._vocabulary.ontology(snapshot), user, NOW_KNOWN)
            return take_target(timeline, plan, target, user)

        report = self.forget(choose, reason, erase, dry_run)
        return replace(report, other_namespaces=tuple(sorted(others)))

    def forget(
        self, choose: Choice, reason: object, erase: object, dry_run: object
    ) -> UnlearnReport:
        context, plan = self._context, Plan()
        if not isinstance(erase, bool) or not isinstance(dry_run, bool):  # "false" would be true
            raise InputError("erase and dry_run must each be True or False")
        why = values.optional_label("reason", reason)
        audit_id = until = None
        if dry_run:
            if (context.deferred.frames or context.deferred.traces) and not context.store.readonly:
                with context.write():  # which saves them, so that they are counted
                    pass
            with context.read_own(signatures=True) as snapshot:
                naming = choose(snapshot, plan)
                remains = _permanent_traces(snapshot, naming) if erase else []
                cascade(snapshot, plan)
                summary = summarise(snapshot, plan, erase)
        else:
            with context.write() as transaction:
                transaction.map_signatures()
                naming = choose(transaction, plan)
                remains = _permanent_traces(transaction, naming) if erase else []
                cascade(transaction, plan)
                if why and naming is not NOTHING_PRIVATE:
                    why = naming.masked(why)
                    why = lost_names(transaction, plan, why).masked(why)
                audit_id, summary = self._apply(transaction, plan, why, erase)
                if not erase:
                    until = context.calendar.moment(transaction.now + RESTORABLE_DAYS * DAY)
        if erase and not dry_run:  # they mirror files that may name it, and are quick to rebuild
            delete_graphs(context.store.path, context.namespace)
        complete = dry_run or self._tidy_up() or not erase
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
        )

    def restore(self, audit_id: str) -> RestoreReport:
        audit_id = values.checked_label("audit_id", audit_id)
        with self._context.write() as transaction:
            transaction.map_signatures()
            released = unlearnings.release(transaction, [_restorable(transaction, audit_id)])
            episodes, records = Mover(self._context, self._vocabulary, transaction).reveal(released)
            back = {"episodes": episodes, "records": records}
            ids = {
                table: [id for (id,) in reach.among(transaction, table, "id", "seq", seqs)]
                for table, seqs in back.items()
            }
            counts = Counter(episodes=len(episodes), records=len(records))
            synced = unlearnings.was_synced(transaction, audit_id)
            counts["facts"] = len(reach.stated_in(transaction, episodes))
            _, own_id = audit.append(
                transaction,
                "restore",
                ids=[audit_id, *ids["episodes"], *ids["records"]],
                counts=counts,
            )
            events.log(transaction, EventKind.RESTORED, detail=_told(own_id, len(episodes)))
        still_forgotten = len(released["episodes"].difference(episodes))
        if synced:
            warnings.warn(
                "this unlearning has been synced, and a restore does not travel, so the next sync "
                "will unlearn it again; to keep the texts, observe them afresh before that",
                SyncWarning,
                stacklevel=3,
            )
        return RestoreReport(own_id, tuple(ids["episodes"]), dict(counts), still_forgotten, synced)

    def enforce(self) -> RetentionReport:
        """Erase what is due, and get what has been erased out of the files."""
        context = self._context
        context.store.require_writable()
        with context.read_own() as snapshot:  # which seldom finds anything, and takes no lock
            now = max(context.calendar.now(), snapshot.recorded_at)
            due = any(_due(snapshot, now))
        overdue: dict[int, str] = {}
        expired: dict[str, int] = {}
        if due:
            with context.write() as transaction:
                transaction.map_signatures()
                overdue, old = _due(transaction, transaction.now)
                if overdue:
                    held = unlearnings.release(transaction, overdue)
                    why = f"unlearned over {RESTORABLE_DAYS} days ago"
                    plan = _plan_of(transaction, held, why)
                    self._apply(transaction, plan, why, True, overdue.values())
                if old:
                    why = "past the retention period"
                    _, summary = self._apply(
                        transaction, _plan_of(transaction, old, why), why, True
                    )
                    expired = summary.counts
        complete = scrubbing.finish(context.store, _READERS_PATIENCE_S)
        return RetentionReport(tuple(overdue.values()), expired, complete)

    def _apply(
        self,
        transaction: Transaction,
        plan: Plan,
        reason: str | None,
        erase: bool,
        follows: Iterable[str] = (),
    ) -> tuple[str, Summary]:
        summary = summarise(transaction, plan, erase)
        action, kind = ("erase", EventKind.ERASED) if erase else ("unlearn", EventKind.UNLEARNED)
        ids = [*follows, *summary.audited_ids()]
        _, audit_id = audit.append(
            transaction, action, reason=reason, ids=ids, counts=summary.counts
        )
        mover = Mover(self._context, self._vocabulary, transaction)
        mover.hide(plan)
        if not erase:
            unlearnings.add(transaction, audit_id, plan.rows)
        elif any(plan.rows.values()):
            mover.delete(plan)
        events.log(transaction, kind, detail=_told(audit_id, summary.counts["episodes"]))
        return audit_id, summary

    def _tidy_up(self) -> bool:
        """The request is committed, so a failure from here on must not pass for its own."""
        try:
            if self.enforce().complete:
                return True
            cause = "another read of the store is still under way"
        except (StoreError, EncoderError) as error:
            cause = str(error)
        warnings.warn(
            f"erased bytes are still in the store's files ({cause}); the next open for writing "
            "removes them, as does `agidb retention enforce`",
            ErasureWarning,
            stacklevel=2,
        )
        return False


def _permanent_traces(snapshot: Snapshot, naming: Naming) -> list[str]:
    """The places in the store that name the target and can never change."""
    words = reach.permanent_words(snapshot) if naming.names else []
    return [place for place, text in words if naming.is_in(text)]


def _due(snapshot: Snapshot, now: int) -> tuple[dict[int, str], dict[str, list[int]]]:
    """The unlearnings that can no longer be restored, and the rows past the retention period."""
    old = {}
    if days := unlearnings.retention_days(snapshot):
        for table in ("episodes", "frames", "traces"):
            if seqs := reach.stored_before(snapshot, table, now - days * DAY):
                old[table] = seqs
    return unlearnings.made_before(snapshot, now - RESTORABLE_DAYS * DAY), old


def _plan_of(
    snapshot: Snapshot, rows: dict[str, set[int]] | dict[str, list[int]], why: str
) -> Plan:
    plan = Plan()
    for table, seqs in rows.items():
        plan.take(table, seqs, Cause(why))
    cascade(snapshot, plan)
    return plan


def _restorable(transaction: Transaction, audit_id: str) -> int:
    if found := unlearnings.find(transaction, audit_id):
        seq, at = found
        if at >= transaction.now - RESTORABLE_DAYS * DAY:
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


def _told(audit_id: str, episodes: int) -> str:
    return f"{audit_id}: {episodes:,} episode{'s' * (episodes != 1)}"
