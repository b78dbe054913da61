"""Comparing a document's messages with the store: each is new, edited, there already, or gone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Literal, NamedTuple

from agidb._context import Context
from agidb._store.forgetting import tombstones
from agidb._store.store import Snapshot
from agidb._store.tables import episodes
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.transfer import imported
from agidb._transfer.importers.edits import EditCandidate, RemovedEpisodes, wording_of
from agidb._transfer.importers.formats import notes
from agidb._transfer.importers.formats.assistants import TRANSCRIPTS
from agidb._transfer.importers.keys import Repeats, version_of
from agidb._transfer.importers.message import Message, SkippedRecord
from agidb._transfer.importers.sources import Source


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
        return outcomes

    def item(self, change: Change) -> dict[str, Any]:
        """Return `observe`'s arguments. A keyed message gets no source, to equal the same call."""
        message, document = change.message, self._source.document
        item = message.keywords() | {"key": change.key}
        item["trace_id"] = message.trace_id or self._trace_id
        item["source"] = message.source or (None if message.key else document.name)
        if message.at is None and self._source.format is notes and document.saved_at:
            saved_at = self._calendar.instant("the file's time", document.saved_at)
            item["at"] = self._calendar.moment(min(saved_at, self._calendar.now()))
        return item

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
            return Change("keep", message, key)
        newest = imported.newest_version(snapshot, latest)
        if self._vanished and self._vanished.take(newest.id):  # the edit was undone
            return Change("supersede", message, free_key, newest.id)
        if newest.trace_id == self._trace_id:  # the file now has both wordings
            return Change("add", message, free_key)
        return Change("keep", message, key)  # corrected by the user, or in another file

    def _is_same(self, message: Message, row: EpisodeRow) -> bool:
        """Compare a message with its episode. What it leaves out, `supersede` would carry over."""
        text, label, value = self._masking.text, self._masking.label, self._masking.value
        return (
            (message.text == row.text or text(message.text) == text(row.text))
            and label(message.speaker) in (None, label(row.speaker))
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
