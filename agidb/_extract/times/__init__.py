"""Finds the periods that a text names."""

import re
from datetime import datetime, timedelta
from typing import Literal

from agidb.types.extraction import Period

_DAYS_FROM_NOW = {"yesterday": -1, "today": 0, "tomorrow": 1}


def find_times(
    text: str, now: datetime, prefer: Literal["past", "future"] | None = None
) -> list[Period]:
    """Return the periods that `text` names, in text order and in the zone of `now`."""
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    periods = []
    for match in re.finditer(r"(?ai)\b(?:yesterday|today|tomorrow)\b", text):
        start = midnight + timedelta(_DAYS_FROM_NOW[match[0].lower()])
        periods.append(Period(start, start + timedelta(1), match[0], match.span()))
    return periods
