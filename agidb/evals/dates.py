"""Scores `find_times` on a file in the JSON format of Microsoft's Recognizers-Text specs.

A find must overlap the labelled words. It may agree with any of the label's readings, so the choice
between past and future is not scored. Nor are unresolved labels, or types other than these:

date        The period must be exactly that day.
daterange   The start must fall on the labelled day, and the end on the labelled day or the next.
            An open side must be open.
no label    Nothing must be found.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from agidb.errors import InputError
from agidb.evals.files import expecting, objects, read_json, text
from agidb.time import Period, find_times

_FORMAT = "a Recognizers-Text spec: a JSON list of objects with Input, Context and Results"
_DAY = timedelta(days=1)
_ANY_MOMENT = "2020-01-01"  # for the cases that give no reference, since they do not depend on one
_Bounds = tuple[datetime | None, datetime | None]


@dataclass(frozen=True, slots=True)
class DateScore:
    """How many labelled items of one kind came out right."""

    right: int
    total: int

    @property
    def share(self) -> float:
        return self.right / self.total if self.total else 0.0


@dataclass(frozen=True, slots=True)
class Miss:
    """A labelled expression that came out wrong, or a find in a text that has no label."""

    kind: str
    text: str
    expression: str


@dataclass(frozen=True, slots=True)
class DatesReport:
    """The scores on one file."""

    days: DateScore
    """Expressions that name one day."""
    ranges: DateScore
    """Date ranges, closed or open."""
    no_time: DateScore
    """Texts that name no time; right if nothing is found."""
    misses: tuple[Miss, ...]


@dataclass(frozen=True, slots=True)
class _Label:
    kind: str
    text: str
    span: tuple[int, int]
    readings: tuple[_Bounds, ...]


@dataclass(frozen=True, slots=True)
class _Case:
    text: str
    now: datetime
    labels: tuple[_Label, ...]


def evaluate(path: str | PathLike[str]) -> DatesReport:
    """DateScore every case in the file at `path`."""
    totals: Counter[str] = Counter()
    misses = []
    for case in _read(Path(path)):
        found = find_times(case.text, case.now)
        if not case.labels:
            totals["no_time"] += 1
            if found:
                misses.append(Miss("no_time", case.text, found[0].text))
        for label in case.labels:
            if label.kind in ("date", "daterange") and label.readings:
                totals[label.kind] += 1
                if not any(_agrees(period, label) for period in found):
                    misses.append(Miss(label.kind, case.text, label.text))
    wrong = Counter(miss.kind for miss in misses)
    days, ranges, no_time = (
        DateScore(totals[kind] - wrong[kind], totals[kind])
        for kind in ("date", "daterange", "no_time")
    )
    return DatesReport(days, ranges, no_time, tuple(misses))


def _agrees(period: Period, label: _Label) -> bool:
    if period.span[0] >= label.span[1] or period.span[1] <= label.span[0]:
        return False
    if label.kind == "date":
        return (period.start, period.end) in label.readings
    start, end = _midnight(period.start), _midnight(period.end)
    # The labels close a range of days on its last day; a half-open period closes a day later.
    return any(
        start == first and (end == last or (last is not None and end == last + _DAY))
        for first, last in label.readings
    )


def _midnight(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(hour=0, minute=0, second=0, microsecond=0)


def _read(path: Path) -> list[_Case]:
    with expecting(_FORMAT, path):
        cases = [_case(entry) for entry in objects(read_json(path), "the file")]
    if not cases:
        raise InputError(f"{path} holds no cases; name a file such as DateTimeModel.json")
    return cases


def _case(entry: dict[str, Any]) -> _Case:
    reference = entry.get("Context", {}).get("ReferenceDateTime", _ANY_MOMENT)
    now = datetime.fromisoformat(reference).replace(tzinfo=UTC)
    return _Case(text(entry, "Input"), now, tuple(map(_label, entry["Results"])))


def _label(result: dict[str, Any]) -> _Label:
    kind = result["TypeName"].rpartition(".")[2]
    readings = []
    for value in (result.get("Resolution") or {}).get("values", ()):
        day, start, end = (_day(value.get(key)) for key in ("value", "start", "end"))
        if day or start or end:
            readings.append((day, day + _DAY) if day else (start, end))
    return _Label(kind, result["Text"], (result["Start"], result["End"] + 1), tuple(readings))


def _day(written: str | None) -> datetime | None:
    try:
        return datetime.strptime(written or "", "%Y-%m-%d").replace(tzinfo=UTC)
    except ValueError:  # "not resolved", a clock time or a duration
        return None
