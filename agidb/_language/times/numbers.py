"""Rules for spelled-out numbers, years and durations."""

from agidb._language.times.chart import GRAMMAR
from agidb._language.times.spans import Length, Now, length_of

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias

alias("SPELLED", "CARDINAL", "TENS")
alias("NUMBER", "SPELLED")
alias("ORDINAL", "NUMBER st|nd|rd|th")


@rule("SPELLED", "TENS -? CARDINAL")
@rule("ORDINAL", "TENS -? ORDINAL")
def tens_and_ones(now: Now, tens: int, ones: int) -> int | None:
    return tens + ones if ones < 10 else None


@rule("DAY_NUMBER", "NUMBER", "ORDINAL")
def day_number(now: Now, number: int) -> int | None:
    return number if 1 <= number <= 31 else None


def full_year(now: Now, year: int) -> int:
    """Expand a two-digit year to the latest that is at most 20 years ahead."""
    if year >= 100:
        return year
    latest = now.today.year + 20
    return latest - (latest - year) % 100


alias("YEAR", "YEAR_DIGITS")
rule("YEAR", "SHORT_YEAR", "LABELLED_YEAR", "cy|fy TWO_DIGITS")(full_year)


@rule("YEAR", "SPELLED -? SPELLED")
def year_in_pairs(now: Now, century: int, year: int) -> int | None:
    return century * 100 + year if 17 <= century <= 20 and year >= 10 else None


@rule("YEAR", "SPELLED oh|o CARDINAL", "SPELLED hundred and? SPELLED")
def year_in_hundreds(now: Now, century: int, year: int) -> int | None:
    return century * 100 + year if 17 <= century <= 20 else None


@rule("YEAR", "one thousand CARDINAL hundred and? SPELLED")
def year_in_full(now: Now, hundreds: int, year: int) -> int | None:
    return year_in_hundreds(now, 10 + hundreds, year)


@rule("COUNT", "CARDINAL hundred", "CARDINAL hundred and? SPELLED")
def hundreds(now: Now, count: int, rest: int = 0) -> int:
    return count * 100 + rest


@rule("YEAR", "two thousand", "two thousand and? SPELLED")
def year_in_thousands(now: Now, year: int = 0) -> int:
    return 2000 + year


alias("COUNT", "NUMBER")
phrase("COUNT", 1, "a|an")
phrase("COUNT", 2, "a? couple of?")
phrase("COUNT", 3, "a? few", "several")
phrase("COUNT", 0.5, "half a|an", "a? half")
phrase("COUNT", 12, "a dozen")
phrase("COUNT", 100, "a|one hundred")
phrase("FRACTION", 0.5, "and a|one? half")
phrase("FRACTION", 0.25, "and a|one quarter")
phrase("UNIT", "workday", "business|working|work day|days")
phrase("UNIT", "workweek", "business|working|work week")
phrase("UNIT", "weekend", "week -? end")
alias("UNIT", "calendar|fiscal|financial|whole|full UNIT")


@rule("COUNT", "DECIMAL")
def decimal(now: Now, digits: str) -> float:
    return float(digits)


@rule("COUNT", "NUMBER FRACTION")
def mixed_number(now: Now, whole: int, fraction: float) -> float:
    return whole + fraction


@rule("ONE_LENGTH", "COUNT -|more|further? UNIT", "COUNT UNIT FRACTION")
def counted_units(now: Now, count: float, unit: str, fraction: float = 0) -> Length | None:
    return length_of(count + fraction, unit) if count else None


alias(
    "LENGTH",
    "ONE_LENGTH",
    "about|around|roughly|almost|nearly|approximately|exactly|just|another LENGTH",
)


@rule("LENGTH", "ONE_LENGTH ,? and? LENGTH")
def sum_of_lengths(now: Now, large: Length, small: Length) -> Length | None:
    if small >= large:
        return None
    return Length(*(a + b for a, b in zip(large, small, strict=True)))
