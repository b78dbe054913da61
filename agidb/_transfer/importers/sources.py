"""The first pass: what each document is, and whether all of it would be accepted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePosixPath

from agidb._base.instants import Calendar
from agidb._transfer.importers import formats
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import Format, slack
from agidb._transfer.importers.keys import ContentKeys, Repeats
from agidb._transfer.importers.message import (
    Entry,
    Message,
    SkippedRecord,
    at_place,
    check_message,
    located,
)
from agidb._transfer.importers.speakers import Me
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError


@dataclass(slots=True)
class Source:
    """A document that has passed the checks."""

    document: Document
    format: Format
    dates: DateParser
    me: Me
    keys: ContentKeys = field(default_factory=ContentKeys)
    entries: int = 0
    messages: int = 0
    speakers: Counter[str] = field(default_factory=Counter)

    def read_again(self, calendar: Calendar) -> Iterator[Entry]:
        """Yield the checked entries again. What was appended since waits for the next import."""
        return islice(_entries(self, calendar), self.entries)


@dataclass(slots=True)
class Sources:
    alone: bool
    """One file was named, so its faults stop the import, and places need not name it."""
    sources: list[Source] = field(default_factory=list)
    skipped: list[SkippedRecord] = field(default_factory=list)
    repeats: Repeats = field(default_factory=Repeats)

    def refuse(self, document: Document, error: InputError) -> None:
        if self.alone:
            raise error
        self.skipped.append(SkippedRecord("", at_place(document.name, error)))


def survey_of(
    found: Sequence[Document | SkippedRecord],
    alone: bool,
    day_first: bool | None,
    me: Me,
    calendar: Calendar,
) -> Sources:
    survey = Sources(alone)
    for document, format in _without_side_files(_detected(found, survey), survey):
        try:
            source = Source(document, format, DateParser(day_first), me)
            survey.sources.append(_checked(source, survey.repeats, calendar))
        except InputError as error:
            survey.refuse(document, error)
    if not survey.sources:
        raise _nothing_to_import(survey, found)
    shown = set[bool]().union(*(source.dates.shown for source in survey.sources))
    for at, source in enumerate(survey.sources):
        if source.dates.doubt:
            dates = source.dates.settled(shown, "" if alone else f"{source.document.name}, ")
            again = Source(source.document, source.format, dates, me)
            survey.sources[at] = _checked(again, survey.repeats, calendar)
    me.require_found(speakers_in(survey.sources))
    return survey


def speakers_in(sources: Iterable[Source]) -> list[str]:
    """Return the speakers, from the one who says the most."""
    counts = Counter[str]()
    for source in sources:
        counts.update(source.speakers)
    return [name for name, _ in counts.most_common()]


def _without_slack_lists(
    found: Sequence[Document | SkippedRecord],
) -> Iterator[Document | SkippedRecord]:
    """Skip the lists that lie beside the folders of Slack's channels."""
    paths = [PurePosixPath(one.name) for one in found if isinstance(one, Document)]
    roots = {path.parent.parent for path in paths if slack.DAY_FILE.fullmatch(path.name)}
    for one in found:
        path = PurePosixPath(one.name if isinstance(one, Document) else "")
        is_list = path.parent in roots and slack.SIDE_FILES.fullmatch(path.name)
        yield (
            SkippedRecord(str(path), "it is one of Slack's lists, not messages") if is_list else one
        )


def _detected(found: Sequence[Document | SkippedRecord], survey: Sources) -> dict[Document, Format]:
    detected = {}
    for one in _without_slack_lists(found):
        if isinstance(one, SkippedRecord):
            survey.skipped.append(one)
            continue
        try:
            detected[one] = formats.detect(one)
        except InputError as error:
            survey.refuse(one, error)
    return detected


def _without_side_files(
    detected: dict[Document, Format], survey: Sources
) -> Iterator[tuple[Document, Format]]:
    """Skip an export's side files: account data, uploads and tools' output."""
    owners = {
        PurePosixPath(document.name).parent: format.NAME
        for document, format in detected.items()
        if format in formats.WITH_FOLDERS
    }
    for document, format in detected.items():
        folders = PurePosixPath(document.name).parents
        owner = next((owners[folder] for folder in folders if folder in owners), None)
        if owner and format not in formats.EXPORTS:
            reason = f"it lies among {owner} files; to import it, name it alone"
            survey.skipped.append(SkippedRecord(document.name, reason))
        else:
            yield document, format


def _checked(source: Source, repeats: Repeats, calendar: Calendar) -> Source:
    for entry in _entries(source, calendar):
        source.entries += 1
        if isinstance(entry, Message):
            source.messages += 1
            if isinstance(entry.speaker, str):
                source.speakers[entry.speaker] += 1
            if entry.id or entry.key:
                repeats.note(entry)
            else:
                source.keys.note(entry)
    return source


def _entries(source: Source, calendar: Calendar) -> Iterator[Entry]:
    for entry in source.format.read(source.document, source.dates):
        source.dates.locate(entry.place)
        if isinstance(entry, SkippedRecord):
            yield entry
        else:
            yield _admitted(source.me.marked(entry), source.format, calendar)


def _admitted(message: Message, format: Format, calendar: Calendar) -> Entry:
    """Check a message. A bad one stops a user's own file, and is skipped in an export."""
    if not message.text.strip():
        return SkippedRecord(message.place, "no text")
    try:
        check_message(message, calendar)
    except InputError as error:
        if format in formats.EXPORTS:
            return SkippedRecord(message.place, str(error))
        with located(message.place):
            raise
    return message


def _nothing_to_import(survey: Sources, found: Sequence[Document | SkippedRecord]) -> InputError:
    if not found:
        return InputError("it holds no files; check that it is the right folder or archive")
    telling = sorted(survey.skipped, key=lambda one: bool(one.place))[:3]  # refusals first
    return InputError(f"nothing in it can be imported: {'. '.join(map(str, telling))}")
