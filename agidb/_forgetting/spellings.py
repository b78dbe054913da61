"""Keeping the spellings that correct typos to those of the episodes that are there."""

from collections.abc import Collection

import numpy as np

from agidb._encode.passages import is_spellable
from agidb._encode.words import split_words, stem
from agidb._kernel.postings import IMPACT_BITS
from agidb._store.index import postings, spellings
from agidb._store.store import Transaction
from agidb._store.tables import episodes

_MAX_AT_ONCE = 1024


def add(transaction: Transaction, seqs: Collection[int]) -> None:
    witnesses: dict[str, int] = {}
    for seq, speaker, text in episodes.spoken(transaction, seqs):
        witnesses |= dict.fromkeys(_text_spellings(text) | _name_spellings(speaker or ""), seq)
    spellings.add(transaction, witnesses)


def remove(transaction: Transaction, gone: Collection[int]) -> None:
    """A word that one of these episodes vouched for needs another episode, or it goes."""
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
    """The index knows stems, so the texts are read: the latest first, and more in each round."""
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
            if witness := next((seq for seq in some if _has(texts.get(seq, ""), word)), None):
                found[word] = witness
        unread = {
            word: entries[:-size]
            for word, entries in unread.items()
            if word not in found and len(entries) > size
        }
        size = min(8 * size, _MAX_AT_ONCE)
    return found


def _has(text: str, word: str) -> bool:
    if text.isascii() and "'" not in text and word not in text.lower():
        return False
    return any(one.folded == word and one.term for _, one in split_words(text))


def _text_spellings(text: str) -> set[str]:
    return {word.folded for _, word in split_words(text) if word.term and is_spellable(word.folded)}


def _name_spellings(name: str) -> set[str]:
    return {word.folded for _, word in split_words(name) if is_spellable(word.folded)}
