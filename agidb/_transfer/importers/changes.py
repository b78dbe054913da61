"""Comparing a document's messages with the store: each is new, edited, there already, or gone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Literal, NamedTuple

from agidb._context import USER, Context
from agidb._store.forgetting import tombstones
from agidb._store.store import Snapshot
from agidb._store.tables import episodes
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.transfer import imported
from agidb._transfer.importers.earlier import EarlierImport
from agidb._transfer.importers.edits import EditCandidate, RemovedEpisodes, wording_of
from agidb._transfer.importers.formats import ONCE_MISREAD, cursor, notes
from agidb._transfer.importers.formats.assistants import TRANSCRIPTS
from agidb._transfer.importers.keys import Repeats, version_of
from agidb._transfer.importers.message import Message, SkippedRecord
from agidb._transfer.importers.sources import Source
from agidb._transfer.importers.speakers import OWN_NAME

_MAX_WRITE_DELAY = 60_000_000  # microseconds, from dating an episode "now" to storing it


@dataclass(frozen=True, slots=True)
class Change:
    kind: Literal["add", "supersede", "keep", "confirm"]
    """To confirm is to observe again, which refuses a key that names other content."""
    message: Message
    key: str
    old_id: str | None = None


class _History(NamedTuple):
    latest: EpisodeRow | None
    """The last version that an import stored."""
    free_key: str
    forgotten: bool
    """Whether any version was unlearned or erased."""


class Comparison:
    """Compares one document's messages with the store, in order, a batch at a time."""

    def __init__(
        self,
        source: Source,
        repeats: Repeats,
        vanished: RemovedEpisodes | None,
        context: Context,
        include_forgotten: bool,
    ) -> None:
        self._skips_forgotten = not include_forgotten
        self._source, self._repeats, self._calendar = source, repeats, context.calendar
        self._masking = context.masking.quiet
        self._vanished, self._trace_id = vanished, source.document.trace_id
        self._after: str | None = None
        self._earlier: EarlierImport | None = None

    def changes(self, snapshot: Snapshot, batch: Sequence[Message]) -> list[Change | SkippedRecord]:
        outcomes: list[Change | SkippedRecord] = []
        new: dict[int, EditCandidate] = {}
        barred: dict[int, str] = {}
        for message in batch:
            if key := message.id or message.key:
                outcomes.append(self._of_named(snapshot, message, self._stored_key(snapshot, key)))
                continue
            outcome = self._of_unnamed(snapshot, message, self._source.keys.key_of(message))
            if isinstance(outcome, Change) and outcome.kind != "add":
                self._after = outcome.key.partition("#")[0]
            elif isinstance(outcome, Change):
                if self._skips_forgotten and tombstones.is_stem_forgotten(snapshot, outcome.key):
                    barred[len(outcomes)] = tombstones.why_skipped(snapshot, outcome.key)
                if self._vanished:
                    new[len(outcomes)] = self._spot(message)
            outcomes.append(outcome)
        pairs = self._pairs(new, set(barred))
        for number in barred.keys() - pairs.keys():
            outcomes[number] = SkippedRecord(batch[number].place, barred[number])
        for number, old_id in pairs.items():
            change, old = outcomes[number], episodes.by_id(snapshot, old_id)
            if isinstance(change, Change) and old:
                same = self._is_same(change.message, old)
                outcomes[number] = replace(
                    change, kind="keep" if same else "supersede", old_id=old_id
                )
        if self._source.format in ONCE_MISREAD:
            return self._over_misread(snapshot, outcomes)
        return outcomes

    def item(self, change: Change) -> dict[str, Any]:
        """Return `observe`'s arguments. A keyed message gets no source, to equal the same call."""
        message, document = change.message, self._source.document
        item = message.keywords() | {"key": change.key}
        item["trace_id"] = message.trace_id or self._trace_id
        item["source"] = message.source or (None if message.key else document.name)
        if message.at is None and self._source.format in (notes, cursor) and document.saved_at:
            saved_at = self._calendar.instant("the file's time", document.saved_at)
            item["at"] = self._calendar.moment(min(saved_at, self._calendar.now()))
        return item

    def _over_misread(
        self, snapshot: Snapshot, outcomes: list[Change | SkippedRecord]
    ) -> list[Change | SkippedRecord]:
        """Let new messages take over from the episodes of an import that misread them."""
        for number, change in enumerate(outcomes):
            if not isinstance(change, Change) or change.kind != "add":
                continue
            self._earlier = earlier = self._earlier or EarlierImport(snapshot, self._source)
            if not (key := earlier.take(change.message)):
                continue
            old, _, forgotten = _history(snapshot, key)
            if old and not old.superseded_by:
                mended = self._dated_as(change.message, old)
                outcomes[number] = Change("supersede", mended, change.key, old.id)
            elif forgotten and self._skips_forgotten:
                why = tombstones.why_skipped(snapshot, key)
                outcomes[number] = SkippedRecord(change.message.place, why)
            elif old and earlier.is_exact and self._skips_forgotten:  # the user corrected it
                outcomes[number] = replace(change, kind="keep")
        while self._earlier and self._earlier.unpaired:
            old = imported.under_key(snapshot, self._earlier.unpaired.pop())
            if old and not old.superseded_by:
                reason = f"an earlier import stored part of it as {old.id}; unlearn that"
                outcomes.append(SkippedRecord(self._source.document.name, reason))
        return outcomes

    def _spot(self, message: Message) -> EditCandidate:
        who, text = (message.speaker, message.session_id), message.text
        return EditCandidate(self._after, who, self._instant(message), *wording_of(text))

    def _pairs(self, new: dict[int, EditCandidate], barred: set[int]) -> dict[int, str]:
        """Pair edits with episodes. Forgotten words may only replace the same words, if kept."""
        if not self._vanished:
            return {}
        pairs = self._vanished.pair_identical(new)
        rest = {number: new[number] for number in sorted(new.keys() - pairs.keys() - barred)}
        return pairs | self._vanished.pair(rest)

    def _stored_key(self, snapshot: Snapshot, key: str) -> str:
        """Return the key masked, unless an earlier import stored it as it is."""
        masked = self._masking.label(key)
        return key if masked == key or _history(snapshot, key).free_key != key else masked

    def _of_named(self, snapshot: Snapshot, message: Message, key: str) -> Change | SkippedRecord:
        if self._source.format in TRANSCRIPTS:
            return _of_turn(snapshot, message, key, self._skips_forgotten)
        if self._repeats.outdate(message):
            what = "id" if message.id else "key"
            return SkippedRecord(message.place, f"a later record has the same {what}")
        latest, free_key, forgotten = _history(snapshot, key)
        if latest and self._is_same(message, latest):
            given = bool(message.key) and key == latest.key and message.facts is not None
            return Change("confirm" if given else "keep", message, key)
        if forgotten and self._skips_forgotten:
            return SkippedRecord(message.place, tombstones.why_skipped(snapshot, key))
        if latest is None:
            return Change("supersede" if message.replaces else "add", message, key)
        if message.key and latest.trace_id != self._trace_id:  # "1" recurs in unrelated files
            return Change("confirm", message, key)
        if message.id and (at := self._instant(message)) is not None and at < latest.at:
            return SkippedRecord(message.place, "the store has a later version")
        return Change("supersede", message, free_key, imported.newest_version(snapshot, latest).id)

    def _of_unnamed(self, snapshot: Snapshot, message: Message, key: str) -> Change | SkippedRecord:
        latest, free_key, forgotten = _history(snapshot, key)
        if forgotten and self._skips_forgotten and (latest is None or latest.superseded_by):
            return SkippedRecord(message.place, tombstones.why_skipped(snapshot, key))
        if latest is None:
            return Change("add", message, key)
        if not latest.superseded_by:
            if not self._is_read_otherwise(message, latest):
                return Change("keep", message, key)
            speaker = message.speaker or (latest.speaker and USER)  # None would carry it over
            mended = replace(self._dated_as(message, latest), speaker=speaker)
            return Change("supersede", mended, free_key, latest.id)
        newest = imported.newest_version(snapshot, latest)
        if self._vanished and self._vanished.take(newest.id):  # the edit was undone
            return Change("supersede", message, free_key, newest.id)
        if newest.trace_id == self._trace_id:  # the file now has both wordings
            return Change("add", message, free_key)
        return Change("keep", message, key)  # corrected by the user, or in another file

    def _dated_as(self, message: Message, row: EpisodeRow) -> Message:
        """Give an undated message its episode's time, or the misreading would hold until now."""
        return replace(message, at=message.at or self._calendar.moment(row.at))

    def _is_read_otherwise(self, message: Message, row: EpisodeRow) -> bool:
        """Return whether an unchanged record now has another speaker, time or title."""
        if self._source.format is notes:
            if row.trace_id != self._trace_id:  # another note may have the same passage
                return bool(self._source.me) and OWN_NAME in message.details and row.speaker != USER
            if message.speaker is None and row.speaker not in (None, USER):
                return True
            # A title stands on the first line. The rest may differ by a masked private key.
            new, old = (self._masking.text(one.text.partition("\n")[0]) for one in (message, row))
            if new != old:
                return True
        # A time that is no part of the key is taken only for an episode that was stored with none.
        gains_time = message.keyed_as is not None and message.keyed_as.at != message.at
        was_undated = abs(row.at - row.recorded_at) < _MAX_WRITE_DELAY
        return not self._has_speaker(message, row) or (
            gains_time and was_undated and self._instant(message) != row.at
        )

    def _has_speaker(self, message: Message, row: EpisodeRow) -> bool:
        """Compare speakers. An import that does not say who the user is leaves that as it was."""
        label = self._masking.label
        if label(message.speaker) in (None, label(row.speaker)):
            return True
        was_me = row.speaker == USER and row.parsed_metadata().get(OWN_NAME) == message.speaker
        return was_me and not self._source.me

    def _is_same(self, message: Message, row: EpisodeRow) -> bool:
        """Compare a message with its episode. What it leaves out, `supersede` would carry over."""
        text, label, value = self._masking.text, self._masking.label, self._masking.value
        return (
            (message.text == row.text or text(message.text) == text(row.text))
            and self._has_speaker(message, row)
            and label(message.session_id) in (None, label(row.session_id))
            and self._instant(message) in (None, row.at)
            and value(message.metadata).items() <= value(row.parsed_metadata()).items()
        )

    def _instant(self, message: Message) -> int | None:
        return None if message.at is None else self._calendar.instant("the time", message.at)


def _of_turn(
    snapshot: Snapshot, message: Message, key: str, skips_forgotten: bool
) -> Change | SkippedRecord:
    """Compare a transcript's turn: never edited, but a hook may have stored another form."""
    if imported.has_key(snapshot, key):
        return Change("keep", message, key)
    if skips_forgotten and tombstones.forgotten_keys(snapshot, [key]):
        return SkippedRecord(message.place, tombstones.why_skipped(snapshot, key))
    return Change("add", message, key)


def _history(snapshot: Snapshot, key: str) -> _History:
    latest, forgotten, numbers = None, False, count(1)
    while True:
        version = version_of(key, next(numbers))
        if row := imported.under_key(snapshot, version):
            latest = row
        elif tombstones.forgotten_keys(snapshot, [version]):
            forgotten = True
        else:
            return _History(latest, version, forgotten)
