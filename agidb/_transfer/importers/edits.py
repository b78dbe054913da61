"""Telling which stored episode a new message is an edit of, in files whose records have no ids.

Only an episode that came from the same path, and that the file no longer holds, can be one.

It is one if the text is identical; a word or two also needs the same speaker and session, or the
same time. Otherwise two of these must agree: half of the words, the position, and the speaker,
session and time. Only the latest `MAX_VANISHED` episodes are compared.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from agidb._base.secrets import masked_credentials
from agidb._store.store import Snapshot
from agidb._store.tables import episodes
from agidb._store.transfer import imported
from agidb._transfer.importers.formats import CHATS, copilot, cursor, notes
from agidb._transfer.importers.sources import Source

MAX_VANISHED = 10_000
_NEVER_EDITED = (*CHATS, copilot, cursor)
_MAX_COMPARED = 200
_MIN_LIKENESS = 0.5
_COMPARED_CHARACTERS = 2000
_MIN_OWN_WORDS = 3
_RANKS = 4


class EditCandidate(NamedTuple):
    """A message, new or stored, as far as pairing needs it."""

    after: str | None
    """The key of the nearest unchanged message before it."""
    who: tuple[object, object]
    """The speaker and the session."""
    at: int | None
    words: frozenset[str]
    wording: int
    """A hash of the whole text."""


def wording_of(text: str) -> tuple[frozenset[str], int]:
    """Return a text's words and wording, the same whether or not it was stored masked."""
    text, _ = masked_credentials(text)
    return frozenset(re.findall(r"\w+", text[:_COMPARED_CHARACTERS].casefold())), hash(text)


def _identities(spot: EditCandidate) -> tuple[object, ...]:
    """Return the ways to identify a message, closest first: another speaker's "ok" differs."""
    text, who, at = spot.wording, spot.who, spot.at
    anywhere = (text,) if len(spot.words) >= _MIN_OWN_WORDS else (text, who)
    return (text, who, at), (text, at), (text, who), anywhere


class RemovedEpisodes:
    """One file's episodes that it no longer holds, by id. Each is paired once at most."""

    def __init__(self, spots: dict[str, EditCandidate], overlaps: bool) -> None:
        self._spots, self._overlaps = spots, overlaps
        self._near: defaultdict[object, list[str]] = defaultdict(list)
        self._identical: defaultdict[object, deque[str]] = defaultdict(deque)
        for id, spot in spots.items():
            for identity in dict.fromkeys(_identities(spot)):
                self._identical[identity].append(id)
            for group in (spot.after, spot.at, spot.who):
                self._near[group].append(id)

    def __bool__(self) -> bool:
        return bool(self._spots)

    def take(self, id: str) -> bool:
        return self._spots.pop(id, None) is not None

    def pair_identical(self, new: dict[int, EditCandidate]) -> dict[int, str]:
        """Pair equal texts anywhere. Among repeats, speaker and time decide, then the order."""
        pairs: dict[int, str] = {}
        for rank in range(_RANKS):
            for number, spot in new.items():
                waiting = self._identical.get(_identities(spot)[rank])
                while waiting and number not in pairs:
                    if self.take(id := waiting.popleft()):
                        pairs[number] = id
        return pairs

    def pair(self, new: dict[int, EditCandidate]) -> dict[int, str]:
        """Pair edits, the most alike first, so that an inserted line cannot take a partner."""
        offers = [
            (-likeness, number, rank, id)
            for number, spot in new.items()
            for rank, id in enumerate(self._candidates(spot))
            if (likeness := self._likeness(spot, self._spots[id])) is not None
        ]
        pairs: dict[int, str] = {}
        for _, number, _, id in sorted(offers):
            if number not in pairs and self.take(id):
                pairs[number] = id
        return pairs

    def _candidates(self, new: EditCandidate) -> Iterable[str]:
        slot = new.who if new.at is None else new.at
        return dict.fromkeys(
            id
            for group in (new.after, slot)
            for id in islice(filter(self._spots.get, self._near[group]), _MAX_COMPARED)
        )

    def _likeness(self, new: EditCandidate, old: EditCandidate) -> float | None:
        """Score a pair, or None unless two agree of: words, position, and speaker and time."""
        likeness = 2 * len(new.words & old.words) / (len(new.words) + len(old.words) or 1)
        same_slot = new.who == old.who and new.at in (None, old.at)
        # In a file that was written afresh, everything has the same position.
        same_position = new.after == old.after and self._overlaps
        agreements = (likeness >= _MIN_LIKENESS) + same_slot + same_position
        return likeness + agreements / 10 if agreements >= 2 else None


def removed_episodes(snapshot: Snapshot, sources: Sequence[Source]) -> dict[str, RemovedEpisodes]:
    """Return the episodes that each document no longer holds, by trace id, in one scan."""
    # Another export of a chat at the same path holds other messages, not edited ones.
    edited = (source for source in sources if source.format not in _NEVER_EDITED)
    by_trace = {source.document.trace_id: source for source in edited if len(source.keys)}
    anchors: dict[str, str] = {}
    gone = defaultdict[str, deque[tuple[int, str | None]]](lambda: deque(maxlen=MAX_VANISHED))
    for trace, key, seq in imported.current_from(snapshot, by_trace) if by_trace else ():
        if by_trace[trace].keys.lacks(key):
            gone[trace].append((seq, anchors.get(trace)))
        else:
            anchors[trace] = key.partition("#")[0]
    return {
        trace: RemovedEpisodes(
            dict(_spot(snapshot, seq, after) for seq, after in rows),
            overlaps=trace in anchors or by_trace[trace].format is notes,
        )
        for trace, rows in gone.items()
    }


def _spot(snapshot: Snapshot, seq: int, after: str | None) -> tuple[str, EditCandidate]:
    row = episodes.by_seq(snapshot, [seq])[seq]
    who = (row.speaker, row.session_id)
    return row.id, EditCandidate(after, who, row.at, *wording_of(row.text))
