"""The signals that a score is made of. More of each is better, so every weight is positive.

A signal that cannot apply to a cue is left out, which counts as 0. Context counts only by what it
adds to an episode's own words, so a lone note is neither favoured nor held back.
"""

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import DAY
from agidb._encode import traits
from agidb._kernel.columns import descending, group_maxima, grouped, window_maxima
from agidb._kernel.slots import Slots
from agidb._recall.candidates import (
    TOLD_AFTER,
    TOLD_BEFORE,
    Gathered,
    Measured,
    among,
    session_keys,
)
from agidb._recall.cue import Cue, Floats

Signals = dict[str, NDArray[np.floating] | NDArray[np.bool_]]
Columns = NDArray[np.intp]

ROUGH_STEERING = {"named speaker": 1.2, "own words": 1.2, "said near": 2.0, "names the time": 1.0}

LOOSE_MATCH = 0.45  # about the lane similarity of a near synonym
_FAINT_MATCH = 0.25  # and of a word of the same field, as "Mexico" is to "country"
_BITS_SET = np.unpackbits(np.arange(256, dtype=np.uint8)[:, np.newaxis], axis=1).sum(1, np.uint8)
_LEADERS = 12
_LONG_EPISODE = np.float32(np.log(45))
_NARROW_PERIOD = 40 * DAY
_FADING = 20 * DAY


def breadth(cue: Cue) -> float:
    """Return a factor that grows with the cue's length, as a mean of more words varies less."""
    return float(len(cue.lanes) ** 0.5 - 1)


def own_words(store: Slots, cue: Cue, seen: Measured, own: Columns) -> Signals:
    lanes = seen.lanes.take(own, axis=1)
    terms = cue.term_weights @ seen.impacts.take(own, axis=1)
    loose = np.minimum(seen.whole_lanes.take(own, axis=1), LOOSE_MATCH)
    return {
        "lanes, unweighted": lanes.sum(axis=0) / len(lanes),
        "lanes, loosely": cue.lane_weights @ loose,
        "lanes, by salience": cue.lane_saliences @ loose,
        "lanes, faintly": cue.lane_weights @ np.minimum(loose, _FAINT_MATCH),
        "gist": seen.gist[own],
        "gist, unweighted": store.match_prefixes(cue.plain_prefix, seen.slots[own]),
        "terms": terms,
        "terms, by breadth": terms * breadth(cue),
    }


def neighbours(
    cue: Cue,
    seen: Measured,
    windows: Columns,
    present: NDArray[np.bool_],
    window_lanes: Floats,
) -> Signals:
    """Return the signals from neighbouring turns.

    The rows of `windows` are each episode, the previous, the one before, and the next two.
    """
    own, previous, before_that = windows[0], windows[1], windows[2]
    window = cue.lane_weights @ window_lanes
    speakers = seen.rows["speaker"]
    is_another = (speakers[previous] != speakers[own]) | (speakers[own] == 0)
    was_asked = present[0] & is_another & (seen.traits[previous] & traits.ASKS > 0)
    carried = seen.whole_lanes.take(before_that, axis=1) - seen.whole_lanes.take(own, axis=1)
    return {
        "window lanes": window,
        "window lanes, by breadth": window * breadth(cue),
        "window terms": cue.term_weights @ window_maxima(seen.whole_impacts, windows),
        "window gist": window_maxima(seen.gist[np.newaxis], windows)[0],
        "replies": was_asked,
        "replies to a match": was_asked * np.maximum(seen.rough[previous] - seen.rough[own], 0),
        "continues a match": cue.lane_weights @ np.maximum(carried, 0),
        "opens a session": present[2] > present[0],
    }


def topic(store: Slots, cue: Cue, seen: Measured, wide: Columns) -> Signals:
    """Return the signals from a stretch of talk, since chat spreads a thought over many lines.

    The rows of `wide` are each episode, the turns before it, nearest first, and those after.
    """
    own, before = wide[0], wide[1:3]
    stretch = cue.lane_weights @ window_maxima(seen.whole_lanes, wide)
    prefixes = store.signatures(seen.slots)[0]
    differing = _BITS_SET.take(prefixes[before] ^ prefixes[own]).sum(axis=2, dtype=np.float32)
    likeness = (1 - differing / (4 * prefixes.shape[1])) * (before != own)
    found: Signals = {
        "stretch lanes": stretch,
        "stretch lanes, by breadth": stretch * breadth(cue),
        "changes the subject": -likeness.max(axis=0),
    }
    if cue.asks.several:
        found["adds to a list"] = -_said_before(store, seen, own)
    return found


def _said_before(store: Slots, seen: Measured, own: Columns) -> Floats:
    """Return each episode's likeness to the most alike of the good matches that came before it."""
    slots, at = seen.slots[own], seen.rows["at"][own]
    leaders = descending(seen.rough[own])[:_LEADERS]
    prefixes = store.signatures(slots[leaders])[0]
    likeness = np.array([store.match_prefixes(prefix, slots) for prefix in prefixes])
    most: Floats = (likeness * (at > at[leaders, np.newaxis])).max(axis=0)
    return most


def session(cue: Cue, seen: Measured, own: Columns) -> Signals:
    groups, count = grouped(session_keys(seen.rows))
    group = groups[own]
    lanes = (cue.lane_weights @ group_maxima(seen.whole_lanes, groups, count))[group]
    return {
        "session lanes": lanes,
        "session lanes, by breadth": lanes * breadth(cue),
        "session lanes, for one answer": lanes * (not cue.asks.several),
        "session's best": group_maxima(seen.rough[np.newaxis], groups, count)[0][group],
    }


def text_traits(
    cue: Cue, rows: NDArray[np.void], marks: NDArray[np.uint8], steering: Signals
) -> Signals:
    """Return the signals from an episode's length and form.

    Long episodes get more chances to match, and statements answer more than questions do.
    """
    length = np.log1p(rows["length"], dtype=np.float32)
    found: Signals = {
        "brevity": -length,
        "not very long": np.minimum(_LONG_EPISODE - length, 0),
        "one passage": rows["passages"] == 1,
        "names something": marks & traits.HAS_NAME > 0,
        "ends telling": marks & traits.ENDS_ASKING == 0,
        "not of the listener": marks & (traits.OF_SELF | traits.OF_LISTENER) != traits.OF_LISTENER,
    }
    if cue.asks.summary:
        found["says much"] = length
    if cue.asks.time:
        found["says when"] = marks & traits.NAMES_TIME > 0
    if cue.asks.number:
        found["gives a number"] = marks & traits.HAS_NUMBER > 0
    if (subject := steering.get("named speaker", steering.get("own words"))) is not None:
        found["speaks of self"] = subject * (marks & traits.OF_SELF > 0)
    return found


def steering(cue: Cue, rows: NDArray[np.void], gathered: Gathered) -> Signals:
    """Return the signals from the speaker and the time that the cue names."""
    found: Signals = {}
    named, _, own, assistant = cue.speakers
    of_the_assistant = cue.asks.advice or cue.asks.summary
    for name, speakers in (
        ("named speaker", named or assistant * cue.asks.advice),
        ("first named speaker", named[: len(named) > 1]),
        ("own words", [] if of_the_assistant else own),
    ):
        if speakers:
            found[name] = (rows["speaker"] == np.array(speakers)[:, np.newaxis]).any(axis=0)
    if assistant and not of_the_assistant:
        found["not the assistant"] = -1.0 * among(rows["speaker"], np.array(assistant, np.uint32))
    if cue.period:
        start, end = map(float, cue.period)
        at = rows["at"].astype(np.float64)
        strength = 1.0 if end - start < _NARROW_PERIOD else 0.5
        fading = np.exp(np.minimum(end - at, 0) / _FADING)
        within = strength * ((at >= start) & (at < end))
        found["said within"] = within
        found["said within, of no other time"] = within * (rows["traits"] & traits.NAMES_TIME == 0)
        found["said near"] = strength * ((at >= start - TOLD_BEFORE) & (at < end + TOLD_AFTER))
        found["said since"] = strength * (at >= start) * fading
        found["names the time"] = strength * among(rows["first"], gathered.mentioning)
    return found
