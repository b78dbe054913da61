"""Searching every record for a name or a number: whole, in part, regrouped or misspelt."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from agidb._encode.passages import is_spellable
from agidb._encode.words import fold, split_words, stem, terms_of
from agidb._forgetting.full_names import NO_MATCH, FullName, NameMatch
from agidb._forgetting.name_matching import Name, NameSet
from agidb._kernel.postings import IMPACT_BITS
from agidb._store.forgetting import reach
from agidb._store.index import postings, spellings
from agidb._store.store import Snapshot

_LABELS = ("speaker", "mentions", "aliases")

Row = tuple[str, int]
"""A root of `reach.TEXT_COLUMNS`, and a row of it."""
_Candidate = tuple[str, int, Sequence[str | None]]
_GAP = r"[\s.,/_()‐-―-]{0,3}"
_GROUP = re.compile(r"[^\W_]+")
_COUNTRY = re.compile(r"(?:\+|\b00)(?=[1-9])")
_DIALLED = re.compile(rf"(?:\+ ?)?\d(?:{_GAP}\d)*")
_MIN_DIGITS = 4
_LOCAL_DIGITS = 7
"""The digits of a phone number without its area code. Fewer may be the same by chance."""
_UNIQUE_DIGITS = 9
"""With this many digits alike it is the same number, however grouped and wherever it stands."""
_CARD_DIGITS, _MAX_COUNTRY_DIGITS = 13, 3
_MIN_MISSPELT = 5
_MIN_PLURAL, _MIN_CAPITALISED_PLURAL = 5, 8  # Roberts is no Robert, nor Windows a window


class NameHits(NamedTuple):
    kinds: dict[Row, NameMatch]
    """What each row has of the name."""
    texts: dict[Row, list[str]]


def find_name(
    snapshot: Snapshot, whole: NameSet, short: NameSet, people: list[FullName], spellings: list[str]
) -> NameHits:
    """Find the rows that have a name, whole or in part."""
    hits = NameHits({}, {})
    for root, row, words in _candidates(snapshot, [*whole.names, *short.names], people, spellings):
        texts, kind = list(filter(None, words)), NO_MATCH
        if any(map(whole.is_in, texts)):
            kind = NameMatch.WHOLE
        else:
            for text in texts:
                # A concept with capitals is often an extractor's cut of a text: "Norvik Ines".
                is_label = root in _LABELS or (root == "concept" and text.islower())
                kind |= _match_of(text, is_label, short, people)
        if kind:
            hits.kinds[root, row] = hits.kinds.get((root, row), NO_MATCH) | kind
            hits.texts.setdefault((root, row), []).extend(texts)
    return hits


def _match_of(text: str, is_label: bool, short: NameSet, people: list[FullName]) -> NameMatch:
    kind = NO_MATCH
    for person in people:
        kind |= person.match(text, is_label)
    if not short.is_in(text):
        return kind & ~(NameMatch.FIRST | NameMatch.UNSURE)
    return kind if kind & (NameMatch.NAMESAKE | NameMatch.UNSURE) else kind | NameMatch.FIRST


def _candidates(
    snapshot: Snapshot, names: list[Name], people: list[FullName], spellings: list[str]
) -> Iterator[_Candidate]:
    """Yield the rows that may have a name. For live episodes, the index is cheaper than a scan."""
    parts = [part for person in people for part in person.parts]
    broad = NameSet([*names, *map(Name, parts)])
    unindexed = [Name(part) for part in parts if not terms_of(part.lower())]
    terms = [*spellings, *(part for part in parts if terms_of(part.lower()))]
    logins = [Name(login) for person in people for login in person.logins]
    indexed = _index_hits(snapshot, NameSet([*broad.names, *logins]), terms)
    in_texts = None if indexed is None else NameSet([*names, *unindexed]).patterns()
    spelt = set()
    for root, row, words in reach.possibly_naming(snapshot, broad.patterns(), in_texts):
        if root == "episodes":
            spelt.add((row, words[0]))
        yield root, row, words
    for seq, text in reach.among(snapshot, "episodes", "seq, text", "seq", indexed or ()):
        if (seq, text) not in spelt:
            yield "episodes", seq, [text]


def _index_hits(snapshot: Snapshot, naming: NameSet, spellings: list[str]) -> set[int] | None:
    """Return the live episodes that may name it, or None if a name has no indexed word."""
    wanted = {name.joined_term for name in naming.names}
    for spelling in spellings:
        terms = terms_of(spelling.lower())
        if not terms:
            return None
        for variant in (terms, terms_of(spelling)):
            counts = postings.counts(snapshot, variant[:16])
            wanted.add(min(variant[:16] or terms, key=lambda term: counts.get(term, 0)))
    return episodes_with(snapshot, wanted)


def episodes_with(snapshot: Snapshot, terms: Collection[str]) -> set[int]:
    """Return the live episodes that have any of these terms."""
    if not terms:
        return set()
    slots = np.concatenate(postings.entries(snapshot, list(terms)))
    return set(snapshot.slots.rows(slots >> np.uint32(IMPACT_BITS))["episode"].tolist())


def variants(
    snapshot: Snapshot, names: Iterable[str], is_person: bool
) -> tuple[list[Row], list[Row]]:
    """Return the rows that surely have another form of one of the names, and those that may."""
    certain: list[Row] = []
    similar: list[Row] = []
    for name in names:
        is_number = sum(map(str.isdigit, name)) >= _MIN_DIGITS
        form = _Number(name) if is_number else _Words(name, is_person)
        for root, row, texts in form.candidates(snapshot):
            matches = [sure for text in filter(None, texts) for sure in form.matches(text)]
            if matches:
                (certain if any(matches) else similar).append((root, row))
    return certain, similar


class _Number:
    """The forms of a card, an account or a phone number."""

    def __init__(self, spelling: str) -> None:
        self._written = fold(spelling).replace("(0)", "")
        self._characters = "".join(_GROUP.findall(self._written))
        self._pattern = re.compile(
            rf"(?<!\d)(?=({_GAP.join(map(re.escape, self._characters))})(?!\d))"
        )
        is_card = len(self._characters) >= _CARD_DIGITS and not _COUNTRY.match(self._written)
        self._local = self._characters[-_LOCAL_DIGITS:]
        self._end = self._characters[-_MIN_DIGITS:] if is_card else self._local

    def candidates(self, snapshot: Snapshot) -> Iterator[tuple[str, int, Sequence[str | None]]]:
        return reach.possibly_naming(snapshot, [f"%{'%'.join(self._end)}%"], None)

    def matches(self, text: str) -> Iterator[bool]:
        """Yield, for each place where the text may have the number, whether it surely does."""
        folded = fold(text).replace("(0)", "")
        for found in self._pattern.finditer(folded):
            start, end = found.span(1)
            yield self._is_regrouped(found[1], folded[max(start - 2, 0) : start], folded[end:][:2])
        if self._characters.isdigit():
            for run in _DIALLED.findall(folded):
                digits = "".join(_GROUP.findall(run))
                if run == self._end or any(
                    digits.endswith(self._local, 0, at) for at in _cuts(run)
                ):
                    yield _differ_by_country(run, self._written)

    def _is_regrouped(self, found: str, before: str, after: str) -> bool:
        if len(self._characters) < _LOCAL_DIGITS or "," in found:
            return False
        if before[-1:].isalnum() or after[:1].isalnum():
            return False
        own, other = _cuts(self._written), _cuts(found)
        is_nested = own <= other or other <= own
        if len(self._characters) >= _UNIQUE_DIGITS:  # but 10.1.11.100 is not 10.11.1.100
            return is_nested or not ("." in found and "." in self._written)
        return is_nested and not re.search(r"\d|[$€£]", before + after)


class _Words:
    """The plurals and misspellings of a name."""

    def __init__(self, spelling: str, is_person: bool) -> None:
        self._name, self._is_person = Name(spelling), is_person
        self._words = [word for _, word in split_words(spelling) if word.folded.isalnum()]

    def candidates(self, snapshot: Snapshot) -> Iterator[tuple[str, int, Sequence[str | None]]]:
        words = [word.folded for word in self._words if word.term and is_spellable(word.folded)]
        if not words:
            return
        word = max(words, key=len)
        middle = len(word) // 2  # a typo leaves one half whole
        halves = [word[:middle], word[middle + 1 :]] if len(word) >= _MIN_MISSPELT else [word[:-1]]
        patterns = [f"%{half}%" for half in halves]
        yield from reach.possibly_naming(snapshot, patterns, [])
        near = [other for other in spellings.near(snapshot, word) if _is_typo(word, other)]
        indexed = episodes_with(snapshot, {*map(stem, [word, *near])})
        for seq, text in reach.among(snapshot, "episodes", "seq, text", "seq", indexed):
            yield "episodes", seq, [text]

    def matches(self, text: str) -> Iterator[bool]:
        """Yield, for each place where the text may have another form, whether it surely does."""
        words = [word for _, word in split_words(text) if word.folded.isalnum()]
        own = [word.folded for word in self._words]
        for at in range(len(words) - len(own) + 1):
            found = words[at : at + len(own)]
            if all(
                one.folded == other.folded
                or (one.term and one.term == other.term)
                or _is_typo(one.folded, other.folded)
                for one, other in zip(self._words, found, strict=True)
            ) and own != [word.folded for word in found]:
                is_rest_same = own[:-1] == [word.folded for word in found[:-1]]
                yield is_rest_same and self._is_plural(self._words[-1].text, found[-1].text)

    def _is_plural(self, own: str, other: str) -> bool:
        """Whether either word is the plural of the other."""
        one, many = sorted((fold(own), fold(other)), key=len)
        least = _MIN_PLURAL if (own + other).islower() else _MIN_CAPITALISED_PLURAL
        plurals = (f"{one}s", f"{one.removesuffix('y')}ies")
        return not self._is_person and len(one) >= least and many in plurals


def _cuts(number: str) -> set[int]:
    return set(accumulate(map(len, _GROUP.findall(number))))


def _differ_by_country(*numbers: str) -> bool:
    """Whether they are one phone number, as dialled from abroad and at home."""
    (home, local), (abroad, whole) = sorted(
        (bool(_COUNTRY.match(one)), re.sub(r"\D", "", one).lstrip("0")) for one in numbers
    )
    if not abroad or len(local) < _UNIQUE_DIGITS or not whole.endswith(local):
        return False
    return len(whole) - len(local) <= (0 if home else _MAX_COUNTRY_DIGITS)


def _is_typo(word: str, other: str) -> bool:
    """Whether one letter is added, dropped or changed, or two are swapped."""
    if len(word) < _MIN_MISSPELT or abs(len(word) - len(other)) > 1:
        return False
    same = next((at for at, (a, b) in enumerate(zip(word, other, strict=False)) if a != b), None)
    if same is None:
        return True
    a, b = word[same:], other[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
