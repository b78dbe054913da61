"""Finding the times that a text names, and scoring that on a labelled file."""

import json
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agidb._language import times
from agidb.errors import InputError
from agidb.evals.dates import DateScore, evaluate
from agidb.time import find_times

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2024, 3, 13, 15, 30, tzinfo=BERLIN)  # a Wednesday


def at(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN) if text else None


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("The boiler was serviced yesterday", "2024-03-12"),
        ("the day before yesterday", "2024-03-11"),
        ("Who did I have lunch with last Tuesday?", "2024-03-12"),
        ("saw her last Fri", "2024-03-08"),
        ("We met on Friday", "2024-03-08"),
        ("We met on Wednesday", "2024-03-06"),
        ("We'll meet on Friday", "2024-03-15"),
        ("The launch was postponed to Monday", "2024-03-18"),
        ("next Friday", "2024-03-22"),
        ("Thursday last week", "2024-03-07"),
        ("a couple of weeks ago", "2024-02-28"),
        ("in 3 days", "2024-03-16"),
        ("a month ago", "2024-02-13"),
        ("Signed on 8 May, 2023.", "2023-05-08"),
        ("Sept. 3rd, 2021", "2021-09-03"),
        ("the twenty-first of June nineteen ninety nine", "1999-06-21"),
        ("2021-07-08", "2021-07-08"),
        ("7/8/2021", "2021-07-08"),
        ("8.7.2021", "2021-07-08"),
        ("Rent was paid on the 5th.", "2024-03-05"),
        ("the first Monday of May 2025", "2025-05-05"),
        ("in twenty-one days", "2024-04-03"),
        ("3Jan2019", "2019-01-03"),
        ("1 / 3 / 2019", "2019-01-03"),
        ("Monday in two weeks", "2024-03-25"),
        ("three Mondays ago", "2024-02-26"),
        ("a week on Friday", "2024-03-22"),
        ("this day last year", "2023-03-13"),
        ("a month after 31 January 2024", "2024-02-29"),
        ("the second to last Friday of May 2024", "2024-05-24"),
        ("Easter 2025", "2025-04-20"),
        ("last Thanksgiving", "2023-11-23"),
    ],
)
def test_a_day(text: str, day: str) -> None:
    [period] = find_times(text, NOW)
    assert period.start is not None
    assert (period.start, period.end) == (at(day), period.start + timedelta(1))


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("Sarah recommended Bawri last weekend", "2024-03-09", "2024-03-11"),
        ("Where did I live in May?", "2023-05-01", "2023-06-01"),
        ("I will move in January", "2025-01-01", "2025-02-01"),
        ("last summer", "2023-06-01", "2023-09-01"),
        ("Q3 2022", "2022-07-01", "2022-10-01"),
        ("in the 90s", "1990-01-01", "2000-01-01"),
        ("late 2019", "2019-09-01", "2020-01-01"),
        ("the week of 7 June 2023", "2023-06-05", "2023-06-12"),
        ("June 3-5, 2022", "2022-06-03", "2022-06-06"),
        ("from March to May 2019", "2019-03-01", "2019-05-01"),
        ("from March through May 2019", "2019-03-01", "2019-06-01"),
        ("March to May 2019 inclusive", "2019-03-01", "2019-06-01"),
        ("from 2001 to the end of 2003", "2001-01-01", "2004-01-01"),
        ("my 2019 taxes", "2019-01-01", "2020-01-01"),
        ("this school year", "2023-09-01", "2024-07-01"),
        ("the next twenty-one days", "2024-03-14", "2024-04-04"),
        ("not before April 2", "2024-04-02", None),
        ("3Q20", "2020-07-01", "2020-10-01"),
        ("2020-W12", "2020-03-16", "2020-03-23"),
        ("the rest of March", "2024-03-13", "2024-04-01"),
        ("the 3 days before Easter 2025", "2025-04-17", "2025-04-20"),
        ("the other day", "2024-03-06", "2024-03-13"),
        ("the past two weeks", "2024-02-28", "2024-03-13T15:30"),
        ("I have lived here for three years", "2021-03-13", None),
        ("vegan since 2019", "2019-01-01", None),
        ("I am away until Friday", None, "2024-03-16"),
        ("It will ship before June", None, "2024-06-01"),
        ("last night", "2024-03-12T18:00", "2024-03-13T06:00"),
        ("tomorrow at 3pm", "2024-03-14T15:00", "2024-03-14T16:00"),
        ("yesterday from 9 to 11:30am", "2024-03-12T09:00", "2024-03-12T11:30"),
        ("2024-01-05T10:00:00Z", "2024-01-05T11:00", "2024-01-05T11:00:01"),
    ],
)
def test_a_period(text: str, start: str | None, end: str | None) -> None:
    [period] = find_times(text, NOW)
    assert (period.start, period.end) == (at(start), at(end))


@pytest.mark.parametrize(
    "text",
    [
        "This may take a while",
        "They march on regardless",
        "April and June came to dinner",
        "Upgrade to 3.11.7, from v2.1.2019",
        "See ticket 2019",
        "It costs $2019, or 1999 euros",
        "We sat in the sun",
        "Add 3/4 cup of flour",
        "It converges after 2000 steps",
        "She lives on the 5th floor",
        "I swim every Monday",
        "Bake for 20 minutes",
        "I am 5",
        "I have a meeting for 2 hours",
        "I finished it in a week",
        "I read it in a week",
        "Revert commit 3dec19ab",
        "Crop the 1920 px image",
        "Keep it up to date.",
        "She lives at 12 May Street",
        "We went to June's flat",
    ],
)
def test_no_false_finds(text: str) -> None:
    assert find_times(text, NOW) == []


@pytest.mark.parametrize("text", ["from 2001 to 2003", "2001-03 to Dec 2003", "Q1 2001 - Q4 2003"])
def test_a_generous_range_takes_in_its_last_unit(text: str) -> None:
    [period] = times.find_times(text, NOW, generous=True)
    assert period.end == at("2004-01-01")


def test_repeated_words_are_each_read_in_their_own_sentence() -> None:
    found = find_times("We met on Friday. We will meet on Friday.", NOW)
    assert [period.start for period in found] == [at("2024-03-08"), at("2024-03-15")]


def test_periods_come_in_text_order_with_their_words() -> None:
    text = "İ left on Monday and return tomorrow."
    found = find_times(text, NOW)
    assert [p.text for p in found] == [text[slice(*p.span)] for p in found]
    assert [p.text for p in found] == ["Monday", "tomorrow"]


def test_days_follow_the_calendar_and_hours_the_clock() -> None:
    [day] = find_times("yesterday", datetime(2024, 4, 1, 9, tzinfo=BERLIN))
    assert day.start is not None
    assert day.end is not None
    assert day.end.timestamp() - day.start.timestamp() == 23 * 3600
    [moment] = find_times("3 hours ago", datetime(2024, 3, 31, 4, tzinfo=BERLIN))
    assert moment.start == at("2024-03-31T00:00")


@pytest.mark.parametrize("now", [datetime(2024, 3, 1, 23, 59), date(2024, 3, 1), "2024-03-01"])
def test_a_naive_now_keeps_its_wall_clock(now: datetime | date | str) -> None:
    [period] = find_times("yesterday", now)
    assert period.start is not None
    assert period.start.utcoffset() is not None
    assert period.start.replace(tzinfo=None) == datetime(2024, 2, 29)


@pytest.mark.parametrize(("text", "now"), [(b"today", NOW), ("today", "soon"), ("today", 5)])
def test_bad_input_is_refused(text: str, now: str) -> None:
    with pytest.raises(InputError):
        find_times(text, now)


PHRASES = (
    "last|next|this|the|of|in|on|from|to|since|until|between|and|before|after|ago|for|end of|mid|"
    "first|31st|0|2|29|9999|2019|Feb|May|Friday|week|weekend|hours|century|business days|Easter|"
    "today|night|5pm|24:00|2/29|-|,|will|was|now|²|İ|\ud800|0001-01-01T00:00Z"
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(st.sampled_from(PHRASES.split("|")), max_size=9).map(" ".join) | st.text(),
    st.sampled_from([NOW.replace(tzinfo=None), datetime.min, datetime.max]),
    st.sampled_from([BERLIN, UTC]),
)
def test_any_text_gives_well_formed_periods(text: str, now: datetime, zone: ZoneInfo) -> None:
    found = find_times(text, now.replace(tzinfo=zone))
    for period in found:
        assert period.text == text[slice(*period.span)]
        assert period.start or period.end
        assert not (period.start and period.end) or period.start < period.end
    assert all(a.span[1] <= b.span[0] for a, b in pairwise(found))


def test_evaluate_scores_a_file(tmp_path: Path) -> None:
    def case(text: str, kind: str = "", **value: str) -> dict[str, object]:
        label = {"Text": text, "Start": 0, "End": len(text) - 1, "TypeName": f"datetimeV2.{kind}"}
        return {
            "Input": text,
            "Context": {"ReferenceDateTime": "2024-03-13T00:00:00"},
            "Results": [label | {"Resolution": {"values": [value]}}] if kind else [],
        }

    cases = [
        case("yesterday", "date", value="2024-03-12"),
        case("tomorrow", "date", value="1999-01-01"),
        case("last month", "daterange", start="2024-02-01", end="2024-03-01"),
        case("hello"),
    ]
    path = tmp_path / "cases.json"
    path.write_text(json.dumps(cases), encoding="utf-8-sig")
    report = evaluate(path)
    assert (report.days, report.ranges, report.no_time) == (
        DateScore(1, 2),
        DateScore(1, 1),
        DateScore(1, 1),
    )
    assert [miss.text for miss in report.misses] == ["tomorrow"]


@pytest.mark.parametrize("content", [None, "", "[]", "[1]", '{"a": 1}'])
def test_evaluate_refuses_a_wrong_file(tmp_path: Path, content: str | None) -> None:
    path = tmp_path / "wrong.json"
    if content is not None:
        path.write_text(content)
    with pytest.raises(InputError, match=r"wrong\.json"):
        evaluate(path)
