"""Spells agidb's words in a model's pieces, while keeping track of which belong to which."""

import functools
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from agidb._encode.bert import Bert
from agidb._encode.word_table import WordTable
from agidb._encode.words import fold

_MAX_PIECES_A_UNIT = 12
_LAST_LATIN_LETTER = "\u024f"
_WORD_START = "▁"
_CLOSING_MARKS = frozenset(".,:;!?%…،؟।")
_OPENING_MARKS = frozenset("¿¡")
_JOINING_MARKS = frozenset("-_/")
_NARROW_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR")


class Unit(NamedTuple):
    """Pieces that spell a whole number of words."""

    ids: tuple[int, ...]
    words: int = 1


class Spelling(ABC):
    start: int
    end: int
    unknown: int

    def __init__(self, bert: Bert | WordTable) -> None:
        self._bert = bert
        self._alone = functools.lru_cache(maxsize=1 << 15)(self._spell_alone)

    @abstractmethod
    def units(self, words: Sequence[str]) -> Iterator[Unit]:
        """Cover the words in order. A word that the model cannot read is one `unknown`."""

    @abstractmethod
    def _spell_alone(self, word: str) -> tuple[int, ...]: ...

    def is_whole(self, word: str) -> bool:
        ids = [piece_id for piece_id in self._alone(word) if self._letters(piece_id)]
        return len(ids) == 1 and ids[0] != self.unknown

    def _letters(self, piece_id: int) -> int:
        """Count a piece's letters. A word-start mark is none, and may be a piece by itself."""
        return len(self._bert.piece(piece_id).removeprefix(_WORD_START))


class WordPieces(Spelling):
    """The spelling of English BERT, where a word is the same wherever it stands."""

    unknown, start, end = 100, 101, 102

    def units(self, words: Sequence[str]) -> Iterator[Unit]:
        return (Unit(self._alone(word)) for word in words)

    def _spell_alone(self, word: str) -> tuple[int, ...]:
        # The model spells other scripts letter by letter, which makes all their words alike.
        if any(letter > _LAST_LATIN_LETTER and letter.isalpha() for letter in fold(word)):
            return (self.unknown,)
        ids = self._bert.ids(word.replace("’", "'"))
        return tuple(ids[:_MAX_PIECES_A_UNIT]) or (self.unknown,)


class SentencePieces(Spelling):
    """The spelling of XLM-R, where a piece that follows a space differs from one that does not.

    Spelt one by one, every comma and every Chinese character would start a word. So words that are
    normally written together are joined again first, and one piece may then cover several.
    """

    start, end, unknown = 0, 2, 3

    def units(self, words: Sequence[str]) -> Iterator[Unit]:
        first = 0
        for at in range(1, len(words) + 1):
            if at == len(words) or not self._joins(words[at - 1], words[at]):
                yield from self._spell_together(words[first:at])
                first = at

    def _spell_alone(self, word: str) -> tuple[int, ...]:
        ids = self._bert.ids(word)
        if not any(map(self._letters, ids)) or min(ids) <= self.unknown:  # a special token
            return (self.unknown,)
        return tuple(ids)

    def _joins(self, left: str, right: str) -> bool:
        if self.unknown in (self._alone(left)[0], self._alone(right)[0]):
            return False
        return _clings_to_next(left[-1]) or _clings_to_previous(right[0])

    def _spell_together(self, words: Sequence[str]) -> Iterator[Unit]:
        """Cut wherever a piece and a word end on the same letter."""
        ids = self._alone(words[0]) if len(words) == 1 else tuple(self._bert.ids("".join(words)))
        # Letters are counted in pieces, because the tokenizer normalises: "…" becomes "...".
        lengths = (sum(map(self._letters, self._alone(word))) for word in words[:-1])
        words_by_end = {end: count for count, end in enumerate(accumulate(lengths), start=1)}
        first = covered = 0
        for stop, end in enumerate(accumulate(map(self._letters, ids[:-1])), start=1):
            if (count := words_by_end.get(end, 0)) > covered:
                yield Unit(ids[first:stop][:_MAX_PIECES_A_UNIT], count - covered)
                first, covered = stop, count
        yield Unit(ids[first:][:_MAX_PIECES_A_UNIT], len(words) - covered)


def _clings_to_next(character: str) -> bool:
    opens = character in _OPENING_MARKS or unicodedata.category(character) in ("Ps", "Pi")
    return opens or _takes_no_spaces(character)


def _clings_to_previous(character: str) -> bool:
    closes = character in _CLOSING_MARKS or unicodedata.category(character) in ("Pe", "Pf")
    return closes or _takes_no_spaces(character)


def _takes_no_spaces(character: str) -> bool:
    """Return whether it joins its neighbours. Korean loses its spaces when cut into syllables."""
    if character.isascii():
        return character in _JOINING_MARKS
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return unicodedata.category(character) != "So"  # emoji are wide too
    return unicodedata.name(character, "").startswith(_NARROW_UNSPACED_SCRIPTS)
