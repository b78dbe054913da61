"""Hiding a plan's rows, restoring them or deleting them, with all that is derived from them."""

from collections.abc import Collection

import numpy as np

from agidb._context import Context
from agidb._encode.passages import is_spellable
from agidb._encode.words import split_words, stem
from agidb._floors.semantic.consolidation import rederivation
from agidb._floors.semantic.facts.extraction import derive_concepts, resolve_predicates
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._forgetting.plan import RETRACTIONS, Plan, evidence_of, stands
from agidb._kernel.postings import IMPACT_BITS
from agidb._store.forgetting import scrub, shadows, tombstones, unlearnings
from agidb._store.forgetting.reasons import MASK
from agidb._store.index import postings, spellings
from agidb._store.store import Transaction
from agidb._store.tables import concepts, episodes, verdicts

_MAX_AT_ONCE = 1024


class Remover:
    """Applies plans within one transaction."""

    def __init__(self, context: Context, vocabulary: Vocabulary, transaction: Transaction) -> None:
        self._context, self._vocabulary, self._transaction = context, vocabulary, transaction

    def hide(self, plan: Plan) -> None:
        """Move the plan's rows out of sight, and derive again what depended on them."""
        transaction, rows = self._transaction, plan.leaving()
        gone = unlearnings.live(transaction, "episodes", rows["episodes"])
        affected = rederivation.before_forgetting(transaction, gone)
        keys = concepts.decided_by(transaction, gone, rows["mentions"])
        lineages = episodes.unlink_versions(transaction, gone)
        verdicts.requeue(transaction, gone)
        shadows.hide(transaction, rows)
        masked = rows[RETRACTIONS].keys() - plan.undone
        unlearnings.change_retractions(transaction, plan.undone, masked, MASK)
        unlearnings.mask_reasons(transaction, rows)
        tombstones.hide_slots(transaction, gone)
        episodes.link_versions(transaction, lineages)
        derive_concepts(transaction, keys)
        _remove_spellings(transaction, gone)
        if rows["predicates"]:
            resolve_predicates(transaction, self._vocabulary)
        rederivation.after_forgetting(self._context, self._vocabulary, transaction, affected)

    def reveal(self, released: shadows.Rows) -> tuple[list[int], list[int]]:
        """Restore all that no unlearning holds any more. Returns the episodes and the records."""
        transaction = self._transaction
        back = [seq for (seq,) in unlearnings.unheld(transaction, "episodes", "seq")]
        lineages = episodes.unlink_versions(transaction, back)
        shadows.reveal_episodes(transaction, back)
        records = self._returning_records()
        shadows.reveal_rest(transaction, records)
        unlearnings.restore_retractions(transaction)
        unlearnings.restore_reasons(transaction)
        tombstones.reveal_slots(transaction, back)
        episodes.link_versions(transaction, lineages)
        derive_concepts(transaction, concepts.named_by(transaction, back, released["mentions"]))
        _add_spellings(transaction, back)
        if released["predicates"]:
            resolve_predicates(transaction, self._vocabulary)
        rederivation.after_restoring(self._context, self._vocabulary, transaction, back)
        return back, records

    def delete(self, plan: Plan, cause: str | None) -> None:
        """Delete hidden rows. Their bytes stay in the files until `scrub.finish`."""
        transaction = self._transaction
        tombstones.create(transaction, plan.rows, cause)
        shadows.delete(transaction, plan.rows)
        unlearnings.erase_retractions(transaction, plan.rows[RETRACTIONS])
        unlearnings.erase_reasons(transaction, plan.rows)
        unlearnings.drop_holds(transaction, plan.rows)
        transaction.raise_forgettings()
        scrub.note_pending(transaction)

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


def _add_spellings(transaction: Transaction, seqs: Collection[int]) -> None:
    witnesses: dict[str, int] = {}
    for seq, speaker, text in episodes.spoken(transaction, seqs):
        witnesses |= dict.fromkeys(_text_spellings(text) | _name_spellings(speaker or ""), seq)
    spellings.add(transaction, witnesses)


def _remove_spellings(transaction: Transaction, gone: Collection[int]) -> None:
    """Find another witness for each word that these episodes vouched for, or remove the word."""
    witnesses: dict[str, int | None] = dict.fromkeys(spellings.witnessed_by(transaction, gone))
    if not witnesses:
        return
    for name, seq in episodes.speakers_with_an_episode(transaction):
        witnesses |= dict.fromkeys(_name_spellings(name) & witnesses.keys(), seq)
    wanted = [word for word, seq in witnesses.items() if seq is None]
    for start in range(0, len(wanted), _MAX_AT_ONCE):
        witnesses |= _witnesses(transaction, wanted[start : start + _MAX_AT_ONCE])
    spellings.change_witnesses(transaction, witnesses)


def _witnesses(transaction: Transaction, words: list[str]) -> dict[str, int]:
    """Find an episode for each word. The index has only stems, so texts are read, latest first."""
    lists = postings.entries(transaction, list(map(stem, words)))
    unread = {word: entries for word, entries in zip(words, lists, strict=True) if len(entries)}
    found, size, shift = {}, 1, np.uint32(IMPACT_BITS)
    while unread:
        suspects = {
            word: transaction.slots.rows(entries[-size:] >> shift)["episode"].tolist()
            for word, entries in unread.items()
        }
        seqs = {seq for some in suspects.values() for seq in some}
        texts = {seq: text for seq, _, text in episodes.spoken(transaction, seqs)}
        for word, some in suspects.items():
            if witness := next((seq for seq in some if _has_word(texts.get(seq, ""), word)), None):
                found[word] = witness
        unread = {
            word: entries[:-size]
            for word, entries in unread.items()
            if word not in found and len(entries) > size
        }
        size = min(8 * size, _MAX_AT_ONCE)
    return found


def _has_word(text: str, word: str) -> bool:
    if text.isascii() and "'" not in text and word not in text.lower():
        return False
    return any(one.folded == word and one.term for _, one in split_words(text))


def _text_spellings(text: str) -> set[str]:
    return {word.folded for _, word in split_words(text) if word.term and is_spellable(word.folded)}


def _name_spellings(name: str) -> set[str]:
    return {word.folded for _, word in split_words(name) if is_spellable(word.folded)}
