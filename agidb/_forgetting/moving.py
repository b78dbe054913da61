"""Taking a plan's rows away, bringing rows back, and deleting them, each in one transaction."""

from collections.abc import Collection

from agidb._context import Context
from agidb._floors.semantic.consolidation import regrouping
from agidb._floors.semantic.facts.extraction import derive_concepts, resolve_predicates
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._forgetting import spellings
from agidb._forgetting.cascade import evidence_of, stands
from agidb._forgetting.plan import RETRACTIONS, Plan
from agidb._store.forgetting import scrubbing, shadows, tombstones, unlearnings
from agidb._store.forgetting.reasons import MASK
from agidb._store.store import Transaction
from agidb._store.tables import concepts, episodes, verdicts


class Mover:
    def __init__(self, context: Context, vocabulary: Vocabulary, transaction: Transaction) -> None:
        self._context, self._vocabulary, self._transaction = context, vocabulary, transaction

    def hide(self, plan: Plan) -> None:
        transaction, rows = self._transaction, plan.leaving()
        gone = unlearnings.live(transaction, "episodes", rows["episodes"])
        disturbed = regrouping.before_forgetting(transaction, gone)
        keys = concepts.decided_by(transaction, gone, rows["mentions"])
        lineages = episodes.unlink_versions(transaction, gone)
        verdicts.requeue(transaction, gone)
        shadows.hide(transaction, rows)
        masked = rows[RETRACTIONS].keys() - plan.undone
        unlearnings.change_retractions(transaction, plan.undone, masked, MASK)
        unlearnings.mask_reasons(transaction, rows)
        tombstones.bury(transaction, gone)
        episodes.link_versions(transaction, lineages)
        derive_concepts(transaction, keys)
        spellings.remove(transaction, gone)
        if rows["predicates"]:
            resolve_predicates(transaction, self._vocabulary)
        regrouping.after_forgetting(self._context, self._vocabulary, transaction, disturbed)

    def reveal(self, released: shadows.Rows) -> tuple[list[int], list[int]]:
        """All that nothing holds any more. Returns the episodes and the records."""
        transaction = self._transaction
        back = [seq for (seq,) in unlearnings.unheld(transaction, "episodes", "seq")]
        lineages = episodes.unlink_versions(transaction, back)
        shadows.reveal_episodes(transaction, back)
        records = self._returning_records()
        shadows.reveal_rest(transaction, records)
        unlearnings.restore_retractions(transaction)
        unlearnings.restore_reasons(transaction)
        tombstones.unbury(transaction, back)
        episodes.link_versions(transaction, lineages)
        derive_concepts(transaction, concepts.named_by(transaction, back, released["mentions"]))
        spellings.add(transaction, back)
        if released["predicates"]:
            resolve_predicates(transaction, self._vocabulary)
        regrouping.after_restoring(self._context, self._vocabulary, transaction, back)
        return back, records

    def delete(self, plan: Plan, cause: str | None) -> None:
        """They must be hidden. Their bytes stay in the files until `scrubbing.finish`."""
        transaction = self._transaction
        tombstones.engrave(transaction, plan.rows, cause)
        shadows.delete(transaction, plan.rows)
        unlearnings.erase_retractions(transaction, plan.rows[RETRACTIONS])
        unlearnings.erase_reasons(transaction, plan.rows)
        unlearnings.drop_holds(transaction, plan.rows)
        transaction.raise_forgettings()
        scrubbing.note_pending(transaction)

    def _returning_records(self) -> list[int]:
        transaction = self._transaction
        rows = unlearnings.unheld(transaction, "records", "seq, episode, parent, rival")
        evidence = evidence_of(transaction, [row[0] for row in rows])
        cited = [episode for some in evidence.values() for episode, _ in some]
        there = unlearnings.live(transaction, "episodes", _known([*cited, *(r[1] for r in rows)]))
        others = _known([other for row in rows for other in row[2:]])
        records = {None, *unlearnings.live(transaction, "records", others)}
        returning = []
        for seq, episode, parent, rival in rows:  # a record is later than those that it needs
            supported = stands(evidence[seq], parent is not None, there.__contains__)
            if supported and (episode is None or episode in there) and {parent, rival} <= records:
                returning.append(seq)
                records.add(seq)
        return returning


def _known(seqs: Collection[int | None]) -> set[int]:
    return {seq for seq in seqs if seq is not None}
