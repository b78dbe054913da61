"""Deciding whether a guessed short name, such as a lone first name, means the one asked for."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from agidb._base.english import (
    ADVERBS,
    BASE_FORMS,
    DETERMINERS,
    LEAD_INS,
    POSSESSIVES,
    PREPOSITIONS,
    STOP_WORDS,
    word_set,
)
from agidb._encode.words import fold, stem
from agidb._forgetting.full_names import NameMatch
from agidb._forgetting.name_matching import Name, NameSet
from agidb._forgetting.name_search import NameHits, Row
from agidb._language.ontology import KIN
from agidb._store.forgetting import reach
from agidb._store.store import Snapshot

_MAX_TURNS_APART, _MAX_TURNS_TO_A_PRONOUN = 8, 2
# First names that are also words, months or places. These must be used as only a person's is.
_AMBIGUOUS = word_set(
    """amber angel april art august austin autumn basil bill brook carol chad charlotte chase
    chelsea chip clay cliff crystal daisy dakota dallas dawn dean drew earl faith florence frank
    gene georgia grace grant guy hazel heather holly hope hunter india iris israel ivy jack jade jan
    jordan joy june kenya lance lily madison mark mason max may miles nick olive page paris pat
    pearl penny phoenix ray rich rob robin rose ruby sandy sky sofia sue summer sydney victor
    victoria violet virginia wade will"""
)
_OWNER = rf"(?:\b(?:{'|'.join(POSSESSIVES)})|\w's)"
_ROLE_BEFORE = re.compile(rf"{_OWNER} ((?:[\w-]+ ){{0,2}}?[\w-]+?)(?:,| is| named| called)? \(?\Z")
_ROLE_AFTER = re.compile(
    rf"(?:(?:,| -) | \(|( is | was ))\w*{_OWNER} ((?:[\w-]+ ){{0,2}}?[\w-]+)"
    rf"(?=[,.;)!]|\Z|(?(1) (?:{'|'.join(STOP_WORDS)})\b|(?!)))"
)
_NO_PERSON_BEFORE = re.compile(
    rf"(?:\b(?:{'|'.join((DETERMINERS - {'that'}) | {'in', 'next', 'last'})})|\d(?:st|nd|rd|th)?)"
    r" \Z|[\w/][-_./]\Z"
)
_WORD_BEFORE = re.compile(r"(\w+) \Z")
_PLAIN_BEFORE = (STOP_WORDS | LEAD_INS | ADVERBS) - PREPOSITIONS - {"other", "same"} | {"with"}
_NO_PERSON_AFTER = re.compile(r",? \d|[-_./]\w")
_ACTS = re.compile(r" (?:(?:will|would|can|could|has|had) (?!be)\w|(\w+))")
_PRONOUN = re.compile(r"\b(?:he|she|him|his|hers?)\b")
_OF_EMPLOYER = r"(?:,? (?:[\w']+ ){0,3}?(?:from|at|of|for|left|quit|joined) | \()(?:the )?"
_INTRODUCTION = re.compile(r"\b(?:i'?m|i am|this is|my name is|my name's) \Z")
_CONTEXT = 80


class _Use(NamedTuple):
    """The folded text on either side of a name."""

    before: str
    after: str

    def roles(self) -> set[str]:
        """Return roles such as "daughter" in "my daughter Ana" and "Ana is my daughter"."""
        found = [match[1] for match in [_ROLE_BEFORE.search(self.before)] if match]
        found += [match[2] for match in [_ROLE_AFTER.match(self.after)] if match]
        return {
            _role(words[-1])
            for words in map(str.split, found)
            if STOP_WORDS.isdisjoint(words) and not _is_past(words[-1])
        }

    def is_no_person(self) -> bool:
        return bool(_NO_PERSON_BEFORE.search(self.before) or _NO_PERSON_AFTER.match(self.after))

    def is_unclear(self) -> bool:
        """Whether it may be a place or a time (after a preposition) or another (after a noun)."""
        found = _WORD_BEFORE.search(self.before)
        return bool(found and found[1] not in _PLAIN_BEFORE and not _is_past(found[1]))

    def is_surely_a_person(self) -> bool:
        acts = _ACTS.match(self.after)
        return bool(_PRONOUN.search(self.after) or (acts and (not acts[1] or _is_past(acts[1]))))


class ShortNameResolver:
    """Links a short name to its bearer, through what the records with the full name say.

    `type_is_known` is False where the name may be no person's, and so `short` no first name.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        hits: NameHits,
        whole: NameSet,
        short: Name,
        keys: Collection[str],
        type_is_known: bool,
    ) -> None:
        self._snapshot, self._hits, self._whole, self._short = snapshot, hits, whole, short
        self._is_ambiguous = short.words[0] in _AMBIGUOUS or not type_is_known
        self._lone = {
            row: texts
            for row, texts in hits.texts.items()
            if NameMatch.FIRST in (kind := hits.kinds[row])
            and not kind & (NameMatch.NAMESAKE | NameMatch.WHOLE)
            if any(map(short.is_in, texts)) and row[0] != "concept"
        }
        self._sure = [row for row, kind in hits.kinds.items() if NameMatch.WHOLE in kind]
        sure_texts = [text for row in self._sure for text in hits.texts[row]]
        self._roles = {role for use in _uses(whole, sure_texts) for role in use.roles()}
        self._employers: set[str] = set()  # the first word of each
        episodes = [seq for root, seq in self._sure if root == "episodes"]
        columns = "subject_key, relation, object_key, head, negated"
        for key, relation, object, head, negated in reach.among(
            snapshot, "claims", columns, "episode", episodes
        ):
            if key in keys and not negated and relation == "works_at":
                self._employers.add(Name(object).words[0])
            elif key in keys and not negated and relation == "works_as":
                self._roles.add(head)

        others = [row for row, kind in hits.kinds.items() if NameMatch.NAMESAKE in kind]
        for text in (fold(text) for row in others for text in hits.texts[row]):
            self._roles -= set(map(_role, re.findall(r"\w+", text)))
            self._employers = {one for one in self._employers if one not in text}
        self._is_shared = bool(others) or any(
            use.roles() - self._roles and not self._names_employer(use)
            for texts in self._lone.values()
            for use in self._uses(texts)
        )

    def rows(self) -> list[Row]:
        """Return the rows with only the short name that something ties to the bearer."""
        tied = {row for row, texts in self._lone.items() if self._is_described(texts)}
        tied |= self._own_turns()
        return sorted(tied | (set() if self._is_shared else self._following(tied)), key=str)

    def _uses(self, texts: list[str]) -> list[_Use]:
        return list(_uses(NameSet([self._short]), texts))

    def _is_described(self, texts: list[str]) -> bool:
        """Whether the texts give the name a role or an employer that the bearer has."""
        uses = self._uses(texts)
        if any(use.is_no_person() for use in uses) or self._has_other_kin(texts):
            return False
        if any(use.roles() & self._roles for use in uses):
            return all(use.roles() <= self._roles for use in uses)
        may_be_a_word = self._is_ambiguous and any(use.is_unclear() for use in uses)
        return not may_be_a_word and any(map(self._names_employer, uses))

    def _names_employer(self, use: _Use) -> bool:
        names = map(re.escape, self._employers)
        return any(re.match(rf"{_OF_EMPLOYER}{name}\b", use.after) for name in names)

    def _has_other_kin(self, texts: list[str]) -> bool:
        words = {word for text in texts for word in re.findall(r"\w+", fold(text))}
        kin = words.intersection(KIN).difference(self._short.words)
        return any(_role(word) not in self._roles for word in kin)

    def _is_plain(self, texts: list[str]) -> bool:
        """Whether nothing suggests a date, a place or another person."""
        uses = self._uses(texts)
        if self._short.is_acronym:  # but not "a CAT scan"
            return bool(uses) and not any(use.is_no_person() for use in uses)
        if not uses or self._has_other_kin(texts):
            return False
        if any(use.is_no_person() or use.is_unclear() for use in uses):
            return False
        return not self._is_ambiguous or all(use.is_surely_a_person() for use in uses)

    def _own_turns(self) -> set[Row]:
        """Return the turns of a speaker with the short name, where they give the whole one."""
        speakers = [seq for root, seq in self._lone if root == "speaker"]
        columns = "seq, session, speaker, text"
        turns = reach.among(self._snapshot, "episodes", columns, "speaker", speakers)
        introduced = {
            (session, speaker)
            for seq, session, speaker, text in turns
            if NameMatch.WHOLE in self._hits.kinds.get(("episodes", seq), NameMatch(0))
            and any(_INTRODUCTION.search(use.before) for use in _uses(self._whole, [text]))
        }
        return {("episodes", turn[0]) for turn in turns if turn[1:3] in introduced}

    def _following(self, tied: set[Row]) -> set[Row]:
        """Return the turns that go on about the bearer, up to the first that may not."""
        certain = [*self._sure, *tied]
        anchors = {seq for root, seq in certain if root == "episodes"}
        speakers = {seq for root, seq in certain if root == "speaker"}
        lone = [seq for root, seq in self._lone if root == "episodes"]
        found: set[Row] = set()
        current, turns_left = None, 0
        for session, _, seq, speaker, text in _turns(self._snapshot, lone):
            current, turns_left = session, turns_left - 1 if session == current else -1
            is_lone = ("episodes", seq) in self._lone and self._short.is_in(text)
            if seq in anchors or speaker in speakers:
                turns_left = _MAX_TURNS_APART
            elif turns_left >= 0 and is_lone and self._is_plain([text]):
                found.add(("episodes", seq))
                turns_left = _MAX_TURNS_APART
            elif turns_left >= 0 and (is_lone or self._has_other_kin([text])):
                turns_left = -1
        return found


def pronoun_turns(snapshot: Snapshot, episodes: Collection[int]) -> Iterator[Row]:
    """Yield the turns with "he" or "she" that closely follow these episodes, or each other."""
    current, turns_left = None, 0
    for session, _, seq, _, text in _turns(snapshot, episodes):
        current, turns_left = session, turns_left - 1 if session == current else -1
        if seq in episodes or (turns_left >= 0 and _PRONOUN.search(fold(text))):
            turns_left = _MAX_TURNS_TO_A_PRONOUN
            yield "episodes", seq


def _turns(snapshot: Snapshot, episodes: Collection[int]) -> list[tuple[int, int, int, int, str]]:
    """Return the session, time, seq, speaker and text of each turn in these episodes' sessions."""
    sessions = {one for (one,) in reach.among(snapshot, "episodes", "session", "seq", episodes)}
    columns = "session, at, seq, speaker, text"
    return sorted(reach.among(snapshot, "episodes", columns, "session", sessions - {None}))


def _uses(naming: NameSet, texts: list[str]) -> Iterator[_Use]:
    for text in texts:
        folded = fold(text)
        for start, end in (span for name in naming.names for span in name.places(text)):
            yield _Use(folded[max(start - _CONTEXT, 0) : start], folded[end : end + _CONTEXT])


def _is_past(word: str) -> bool:
    return word.endswith("ed") or word in BASE_FORMS


def _role(word: str) -> str:
    """Normalise a word for a role, so that "mum" equals "mother"."""
    return stem(KIN.get(word, [word])[0])
