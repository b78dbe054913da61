"""Whom and when a cue names. Both steer the ranking, and neither filters."""

from typing import NamedTuple

from agidb._base.instants import DAY, EARLIEST, Calendar, bounds_of
from agidb._context import USER, Context
from agidb._encode.english import FIRST_PERSON, TITLES
from agidb._encode.words import Word, split_words
from agidb._language.times import find_times
from agidb._store.store import Snapshot
from agidb._store.tables import concepts, episodes

_ROLES = frozenset({USER, "assistant", "system", "tool"})  # speakers that are also plain words
_NO_SPEAKER = 0
_MAX_PERIODS = 4
_DATED_CHARACTERS = 2048


class Speakers(NamedTuple):
    named: list[int]
    words: set[str]
    """The folded words that name them."""
    own: list[int]
    """Those that the cue's "I" stands for, if it has one."""


def named_speakers(context: Context, snapshot: Snapshot, words: list[Word]) -> Speakers:
    """A first name picks out everyone who has it, unless the cue gives someone's whole name."""
    content = {word.folded for word in words if word.term} - _ROLES
    asks_of_self = any(word.folded in FIRST_PERSON for word in words)
    own_words = {USER, *_name_words(context.user)[:1]} if asks_of_self else set()
    found = episodes.speakers_by_first_word(snapshot, content | own_words)
    said = {word.folded for word in words}
    names = {seq: parts for seq, name in found if (parts := _name_words(name))[0] in content}
    whole = {parts[0] for parts in names.values() if said.issuperset(parts)}
    named = {
        seq: parts
        for seq, parts in names.items()
        if said.issuperset(parts) or (parts[0] not in whole and parts[0] not in TITLES)
    }
    own = [seq for seq, name in found if context.first_person(name) == context.user]
    return Speakers(
        named=list(named),
        words={part for parts in named.values() for part in parts if part.isalnum()},
        own=[_NO_SPEAKER, *own] if asks_of_self else [],
    )


def _name_words(name: str) -> list[str]:
    return [word.folded for _, word in split_words(name)]


def sole_name(snapshot: Snapshot, words: list[Word], laned: list[int]) -> list[bool]:
    """Which lanes spell the cue's one name. Two names found together are evidence in themselves."""
    named = {at for at in laned if at and words[at].text[0].isupper()}
    if not named:  # perhaps typed without capitals
        known = concepts.proper_names(snapshot, [words[at].folded for at in laned])
        named = {at for at in laned if words[at].folded in known}
    is_one_run = sum(at - 1 not in named for at in named) == 1
    return [is_one_run and at in named for at in laned]


def named_period(
    text: str, now: int, calendar: Calendar
) -> tuple[tuple[int, int] | None, list[tuple[int, int]]]:
    """All the time that the cue names, and the spans of characters that name it."""
    found = find_times(text[:_DATED_CHARACTERS], calendar.moment(now), "past", generous=True)[
        :_MAX_PERIODS
    ]
    if not found:
        return None, []
    starts, ends = zip(*map(bounds_of, found), strict=True)
    start, end = min(starts), max(ends)
    if (
        len(found) == 1
        and found[0].text.lower().endswith(" ago")
        and 6 * DAY < now - end < now - start
    ):
        blur = (now - end) // 6  # "two months ago" does not mean that very day
        start, end = max(start - blur, EARLIEST), end + blur
    return (start, end), [period.span for period in found]
