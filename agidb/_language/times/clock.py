"""Rules for clock times and parts of the day, and for joining them to a day."""

from datetime import timedelta
from typing import NamedTuple

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.lexicon import PARTS_OF_DAY
from agidb._language.times.spans import Doubt, Length, Now, Span, When

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias

_HOUR, _NOON, _DAY = 60, 720, 1440


class TimeOfDay(NamedTuple):
    """A stretch of any day, in minutes after its midnight."""

    start: int
    end: int
    settled: bool = True
    """False while it is unknown whether morning or afternoon is meant."""
    is_instant: bool = True

    def moved(self, minutes: int) -> "TimeOfDay":
        return TimeOfDay(self.start + minutes, self.end + minutes, True, self.is_instant)

    def near(self, minute: int) -> "TimeOfDay":
        """Settle on the half of the day that is closer to `minute`."""
        options = (0, _DAY) if self.settled else (-_NOON, 0, _NOON, _DAY)
        return self.moved(min(options, key=lambda move: abs(self.start + move - minute)))

    def on(self, day: Span) -> Span:
        clock = self if self.settled else self.near(13 * _HOUR - 1)  # 7 am to 6:59 pm
        start = day.start + timedelta(minutes=clock.start)
        end = day.start + timedelta(minutes=clock.end)
        return Span(start, end, start if self.is_instant else None)


# A FACE is any number that could be read off a clock. A TIME is one that surely is.
@rule("FACE", "NUMBER", "NUMBER SPELLED")
def face(now: Now, hour: int, minute: int | None = None) -> TimeOfDay | None:
    if hour > 24 or (minute is not None and not 10 <= minute < 60):
        return None
    if minute is None:
        return TimeOfDay(hour * _HOUR, (hour + 1) * _HOUR, settled=not 1 <= hour <= 12)
    return digits(now, (hour, minute))


@rule("FACE", "COLON_TIME", "LOOSE_TIME")
@rule("TIME", "COLON_TIME")
def digits(now: Now, numbers: tuple[int, int]) -> TimeOfDay | None:
    hour, minute = numbers
    start = hour * _HOUR + minute
    return TimeOfDay(start, start + 1, settled=not 1 <= hour <= 12) if start <= _DAY else None


phrase("TIME", TimeOfDay(_NOON, _NOON + _HOUR), "noon|midday")
phrase("TIME", TimeOfDay(_DAY, _DAY + _HOUR), "midnight")
phrase("MERIDIEM", 0, "am")
phrase("MERIDIEM", _NOON, "pm")
phrase("MINUTES", 30, "half")
phrase("MINUTES", 15, "a? quarter")
alias("MINUTES", "NUMBER min|mins|minute|minutes")
alias("TIME", "FACE oclock", "FACE o clock", "around|about|circa TIME")
alias("FACE", "TIME")


@rule("TIME", "FACE MERIDIEM")
def with_meridiem(now: Now, clock: TimeOfDay, half: int) -> TimeOfDay | None:
    if not clock.is_instant or clock.start >= 13 * _HOUR:
        return clock if clock.is_instant and half else None
    return clock.moved(clock.start % _NOON + half - clock.start)


@rule("TIME", "MINUTES past|after FACE", "SPELLED past FACE")
def minutes_past(now: Now, minutes: int, hour: TimeOfDay) -> TimeOfDay | None:
    start = hour.start + minutes
    return hour._replace(start=start, end=start + 1) if abs(minutes) < _HOUR else None


@rule("TIME", "MINUTES to FACE")
def minutes_to(now: Now, minutes: int, hour: TimeOfDay) -> TimeOfDay | None:
    return minutes_past(now, -minutes, hour)


@rule("DAYPART", "PART_OF_DAY")
def part_of_day(now: Now, hours: tuple[int, int]) -> TimeOfDay:
    return TimeOfDay(hours[0] * _HOUR, hours[1] * _HOUR, is_instant=False)


@rule("DAYPART", "STAGE the? PART_OF_DAY")
def stage_of_part(now: Now, stage: str, hours: tuple[int, int]) -> TimeOfDay:
    first, last = hours
    middle = (first + last) // 2
    halves = {"early": (first, middle), "start": (first, middle), "middle": (first + 1, last - 1)}
    return part_of_day(now, halves.get(stage, (middle, last)))


@rule("TIME", "FACE in the DAYPART", "FACE at DAYPART")
def in_part_of_day(now: Now, clock: TimeOfDay, part: TimeOfDay) -> TimeOfDay:
    return clock.near((part.start + part.end) // 2)


@rule("TIME", "DAYPART at|around FACE", "DAYPART ,? TIME", "DAYPART HOURS")
def part_of_day_first(now: Now, part: TimeOfDay, clock: TimeOfDay) -> TimeOfDay:
    return in_part_of_day(now, clock, part)


@rule("HOURS", "from? FACE -|to|until|till|til FACE", "between FACE and|- FACE")
def hours(now: Now, first: TimeOfDay, last: TimeOfDay) -> TimeOfDay | None:
    if not (first.is_instant and last.is_instant):
        return None
    if not first.settled:
        # "3-8 pm" starts in the half of the day that makes it shortest.
        gap = (last.start - first.start) % _NOON or _NOON
        first = first.moved(last.start - gap - first.start) if last.settled else first.near(779)
    gap = (last.start - first.start) % (_DAY if last.settled else _NOON)
    return TimeOfDay(first.start, first.start + gap, is_instant=False) if gap else None


# Before a day, two bare numbers are more often a score: "won 3-1 on Sunday".
rule("LED_HOURS", "from? FACE to|until|till|til FACE", "from|between FACE and|- FACE")(hours)
rule("TIME", "from? FACE -|to|until|till|til TIME", "between FACE and|- TIME")(hours)


@rule("TIME", "from? TIME for LENGTH")
def lasting(now: Now, clock: TimeOfDay, length: Length) -> TimeOfDay | None:
    end = clock.start + length.seconds // 60
    return clock._replace(end=end, is_instant=False) if length.seconds >= 60 else None


alias(
    "AT", "at|@|around|from? TIME", "at|@ around|about? FACE", "HOURS", "in|at|during? the? DAYPART"
)


@rule("DATE", "DATE ,|-|t? AT")
def on_day(now: Now, when: When, clock: TimeOfDay) -> When | None:
    return when.map(clock.on) if spans.is_day(when.spans[0]) else None


@rule(
    "DATE", "TIME ,|on? DATE", "LED_HOURS ,|on? DATE", "at FACE on? DATE", "the? DAYPART of|on DATE"
)
def before_day(now: Now, clock: TimeOfDay, when: When) -> When | None:
    return on_day(now, when, clock)


@rule("NEAR_PART", "STEP DAYPART")
def stepped_part(now: Now, steps: int, part: TimeOfDay) -> TimeOfDay:
    return part.moved(steps * _DAY)


@rule("NEAR_PART", "tonight|tonite")
def tonight(now: Now) -> TimeOfDay:
    return part_of_day(now, PARTS_OF_DAY["night"])


@rule("DATE", "NEAR_PART", "NEAR_PART ,? AT")
def near_part(now: Now, part: TimeOfDay, clock: TimeOfDay | None = None) -> When:
    if clock is not None:
        days = part.start // _DAY * _DAY
        part = in_part_of_day(now, clock, part.moved(-days)).moved(days)
    return spans.fixed(part.on(spans.day_of(now.today)))


@rule("DATE", "TIME NEAR_PART", "LED_HOURS NEAR_PART", "at FACE NEAR_PART")
def before_near_part(now: Now, clock: TimeOfDay, part: TimeOfDay) -> When:
    return near_part(now, part, clock)


@rule("DATE", "TIME")
def on_some_day(now: Now, clock: TimeOfDay) -> When:
    days = spans.existing(
        lambda steps: clock.on(spans.unit_at(now.today, "day", steps)), (-1, 0, 1)
    )
    return When(days, None if clock.settled else Doubt.CLOCK, usual=len(days) // 2)
