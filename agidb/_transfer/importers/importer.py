"""Importing in two passes: the first checks everything, and the second stores what changed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from agidb._base import arguments, masking
from agidb._base.arguments import Progress, checked_progress
from agidb._base.secrets import masked_pieces
from agidb._context import Context
from agidb._store.transfer import imported
from agidb._transfer.importers.changes import Change, Comparison
from agidb._transfer.importers.documents import Document, checked_path, documents_in
from agidb._transfer.importers.edits import RemovedEpisodes, removed_episodes
from agidb._transfer.importers.formats import CHATS
from agidb._transfer.importers.formats.assistants import TRANSCRIPTS
from agidb._transfer.importers.message import Entry, Message, SkippedRecord, located
from agidb._transfer.importers.sources import Source, Sources, speakers_in, survey_of
from agidb._transfer.importers.speakers import Me
from agidb.errors import BatchError, ConflictError, InputError
from agidb.types.transfer import ImportReport

ObserveMany = Callable[[Iterable[object], Callable[[int], None] | None], list[str]]
Supersede = Callable[[object, Mapping[str, object], object], str]

_BATCH_MESSAGES, _BATCH_CHARACTERS = 500, 1 << 20
_SHARED_NAMESPACE = "default"
_MAX_KEY_PASSAGES = 100


def import_file(
    context: Context,
    observe_many: ObserveMany,
    supersede: Supersede,
    path: object,
    *,
    dry_run: bool = False,
    day_first: bool | None = None,
    me: object = None,
    include_forgotten: bool = False,
    progress: Progress | None = None,
) -> ImportReport:
    """Import a path. `progress` is first told (0, total), after all checks and before writes."""
    if not arguments.checked_flag("dry_run", dry_run):
        context.store.require_writable()
    if day_first is not None:
        arguments.checked_flag("day_first", day_first)
    tell, named = checked_progress(progress), checked_path(path)
    with located(named), ExitStack() as opened:
        found = documents_in(named, opened)
        alone = any(isinstance(one, Document) and one.path == named.resolve() for one in found[:1])
        survey = survey_of(found, alone, day_first, Me(me), context.calendar)
        run = _Run(context, observe_many, supersede, survey, dry_run, include_forgotten)
        try:
            with masking.tallied():  # the report has its own count, which a dry run gives too
                report = run.report(tell)
        except ConflictError as error:
            raise ConflictError(f"{named}, {error}") from error.__cause__
    masking.report_masked(0 if dry_run or context.masking.keeps else report.masked)
    return report


@dataclass(slots=True)
class _Run:
    context: Context
    observe_many: ObserveMany
    supersede: Supersede
    survey: Sources
    dry_run: bool
    include_forgotten: bool
    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)
    unwritten: set[int] = field(default_factory=set)
    """Hashes of the keys that the store will have, once this batch or a real run has ended."""

    def report(self, tell: Progress) -> ImportReport:
        sources = self.survey.sources
        done, total = 0, sum(source.messages for source in sources)
        tell(done, total)
        with self.context.read_own() as snapshot:
            vanished = removed_episodes(snapshot, sources)
        for source in sources:
            for count in self._import(source, vanished.get(source.document.trace_id)):
                tell(done := done + count, total)
        return ImportReport(
            ", ".join(dict.fromkeys(source.format.NAME for source in sources)),
            added=self.counts["add"],
            already_stored=self.counts["keep"] + self.counts["confirm"],
            skipped=(*map(str, self.survey.skipped), *self.skipped),
            superseded=self.counts["supersede"],
            dry_run=self.dry_run,
            masked=self.counts["masked"],
            speakers=tuple(speakers_in(source for source in sources if source.format in CHATS)),
        )

    def _import(self, source: Source, vanished: RemovedEpisodes | None) -> Iterator[int]:
        """Store a document, and yield the size of each batch once it is stored."""
        calendar = self.context.calendar
        comparison = Comparison(
            source, self.survey.repeats, vanished, self.context, self.include_forgotten
        )
        namespaces = self._compared_namespaces(source)
        prefix = "" if self.survey.alone else f"{source.document.name}, "
        batches = _batches(self._messages(source.read_again(calendar), prefix))
        if not self.context.masking.keeps:
            batches = _without_cut_keys(batches)
        for batch in batches:
            with self.context.store.read(namespaces) as snapshot:
                outcomes = comparison.changes(snapshot, batch)
            self.skipped += [str(one) for one in outcomes if isinstance(one, SkippedRecord)]
            changes = [self._once(one) for one in outcomes if isinstance(one, Change)]
            self.counts.update(change.kind for change in changes)
            self.counts["masked"] += self._credentials_in(changes, comparison)
            if not self.dry_run:
                self._write([change for change in changes if change.kind != "keep"], comparison)
                self.unwritten.clear()
            yield len(batch)

    def _credentials_in(self, changes: list[Change], comparison: Comparison) -> int:
        """Count credentials. Messages go unmasked, so that a key is known in either form."""
        with masking.tallied() as tally:
            for change in changes:
                if change.kind in ("add", "supersede"):
                    tally.count += change.message.masked
                    self.context.masking.value(list(comparison.item(change).values()))
        return tally.count

    def _compared_namespaces(self, source: Source) -> list[str]:
        """Return where to look for turns: hooks use the project's and the shared one."""
        if source.format not in TRANSCRIPTS or self.context.namespace != _SHARED_NAMESPACE:
            return [self.context.namespace]
        with self.context.read_own() as snapshot:
            return imported.all_namespaces(snapshot) or [_SHARED_NAMESPACE]

    def _messages(self, entries: Iterable[Entry], prefix: str) -> Iterator[Message]:
        for entry in entries:
            if isinstance(entry, SkippedRecord):
                self.skipped.append(f"{prefix}{entry}")
            else:
                yield replace(entry, place=prefix + entry.place) if prefix else entry

    def _once(self, change: Change) -> Change:
        if change.kind not in ("add", "supersede"):
            return change
        if hash(change.key) in self.unwritten:
            return replace(change, kind="keep")
        self.unwritten.add(hash(change.key))
        return change

    def _write(self, changes: list[Change], comparison: Comparison) -> None:
        for superseding, run in groupby(changes, lambda change: change.kind == "supersede"):
            items = [(change, comparison.item(change)) for change in run]
            if not superseding:
                self._observe(items)
                continue
            for change, item in items:
                if old_id := change.old_id or self._replaced_by(change.message):
                    with located(change.message.place):
                        self.supersede(old_id, item, imported.EDITED)
                else:
                    self._observe([(change, item)])
                    self.counts.update(add=1, supersede=-1)

    def _replaced_by(self, message: Message) -> str | None:
        with self.context.read_own() as snapshot:
            row = imported.under_key(snapshot, message.replaces or "")
            return imported.newest_version(snapshot, row).id if row else None

    def _observe(self, items: list[tuple[Change, dict[str, Any]]]) -> None:
        try:
            self.observe_many([item for _, item in items], None)
        except BatchError as error:
            if not isinstance(error.__cause__, ConflictError | InputError):
                raise (error.__cause__ or error) from None  # the store's failure, not the file's
            problem = (
                f"{items[error.index][0].message.place}: {error.reason}; "
                "the messages before it are stored, and importing again adds only the rest"
            )
            if isinstance(error.__cause__, ConflictError):
                raise ConflictError(problem) from error
            raise InputError(problem) from error


def _without_cut_keys(batches: Iterable[list[Message]]) -> Iterator[list[Message]]:
    """Mask private keys that run over passages, since a blank line may lie within one."""
    earlier: list[str] = []
    for batch in batches:
        bodies = [*earlier, *(message.body for message in batch)]
        masked = masked_pieces(bodies)[len(earlier) :]
        earlier = bodies[-_MAX_KEY_PASSAGES:]
        yield [
            one
            if body == one.body
            else replace(
                one, text=one.text.replace(one.body, body), masked=int("-----BEGIN" in one.body)
            )
            for one, body in zip(batch, masked, strict=True)
        ]


def _batches(messages: Iterator[Message]) -> Iterator[list[Message]]:
    batch: list[Message] = []
    characters = 0
    for message in messages:
        batch.append(message)
        characters += len(message.text)
        if len(batch) == _BATCH_MESSAGES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
