"""The words by which English announces that something has changed, or that it has not."""

import re
import string
from collections.abc import Iterator
from functools import cached_property

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)  # which keeps positions


class _AnyOf:
    """Alternatives are parted by commas, and each is a regular expression in lower case.

    Lowering the text is several times as quick as `re.IGNORECASE`.
    """

    def __init__(self, *alternatives: str) -> None:
        self._parts = [part.strip() for listed in alternatives for part in listed.split(",")]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(rf"\b(?:{'|'.join(self._parts)})\b")

    def search(self, text: str) -> re.Match[str] | None:
        return self._pattern.search(text.translate(_LOWER))

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._pattern.finditer(text.translate(_LOWER))


_SWITCHED = "switched, migrated, upgraded, downgraded, moved, changed, transferred"
_FROM_NOW = "instead, now, nowadays, these days, going forward, from today"
_ADDED = "also, too, as well, another, additional(?:ly)?, in addition, alongside"
_ADJUSTED = """updated, rewr(?:ote|itten), rebuilt, ported, (?:re)?set, rescheduled, postponed,
    delayed, extended, shortened, increased, decreased, raised, lowered, reduced, doubled, halved,
    cut, bumped, pushed, renewed, upped, scaled, revised, re(?:booked|painted|designed)"""
_TOOK_OVER = """t(?:ook|aken|aking|akes) over, overt(?:ook|aken), handed, passed (?:on )?to,
    replaced, succeeded"""

# Strong enough to end a fact.
SWITCH = _AnyOf(
    _SWITCHED,
    _FROM_NOW,
    "(?:switch|migrat|upgrad|downgrad|mov|chang)ing, swapped, replaced, standardi[sz]ed",
)
ADDITION = _AnyOf(_ADDED, "both, more, extra, second")

# The rest are only strong enough to order two matches.
CHANGE = _AnyOf(
    _SWITCHED,
    _FROM_NOW,
    _ADJUSTED,
    r"""currently, lately, from (?:this|next), as of, starting, since the, became, become,
    turned, turns out, actually, after all, change of, make (?:it|that), no more, extension,
    (?:up|down|back|over) (?:to|at), relocated, delay, slipped, crossed, retrained, registered,
    (?:went|gone)(?! (?:to|for|on|out|by|well|badly|fine|great)\b),
    (?:gave|given|took|taken|signed|picked) (?:up|over),
    (?:brought|put) .*\b(?:back|forward|off), jumped, rose, risen,
    climbed, grew, grown, fell, shrank, hit, reached, promoted, appointed, signed (?:for|with),
    upgrade, migration, elected, recovered, healed, reassigned, refinanced, remortgaged""",
)
LEAVING = _AnyOf(
    _TOOK_OVER,
    r"""replaces?, swapped, traded(?: in)?, renamed, ditched, dropped, cancell?ed, closed,
    no more, shut(?: down)?, scrapped, abandoned, decommissioned, deprecated, removed, uninstalled,
    (?:ripped|tore|torn) out, fired, died, passed away, stolen, outgr(?:ew|own), (?<=m )over,
    sold, quit, left(?! (?:my|the|a|his|her|our) \w+ (?:at|in|on)\b), retired, stopped,
    finished, (?:is|are) gone, done with, separated, divorced, resigned, stepped down,
    g[ai]ven? up, got rid of, no longer, any ?more, instead of, aside,
    (?:broke|split) up(?: with)?, moved (?:out(?: of)?|off|on|away from)""",
    rf"(?:{_SWITCHED.replace(', ', '|')})\b.* (?:from|off|out of)",
)
NOVELTY = _AnyOf(
    "new, this (?:season|term), just, finally, recently, today",
    "started, joined, bought, got, installed, hired, latest, so (?:i|we|it)",
)
SUCCESSION = _AnyOf(_TOOK_OVER, rf"(?:{_SWITCHED.replace(', ', '|')})\b.* to")
# The object of one of these is the thing that changed.
ADJUSTMENT = _AnyOf(_ADJUSTED, "moved, changed, replaced, renamed")
# A wish, an addition or a passing event leaves what was said before standing.
NO_CHANGE = _AnyOf(
    _ADDED,
    """if, might, maybe, would, could, (?:i|we) should, wish, hope, want(?:ed)?, thinking,
    considering, still,
    almost, nearly, (?:got|came|is|am|m|s) back from, visit(?:ed|ing), on (?:holiday|vacation),
    for (?:a|the) (?:day|night|weekend|conference|wedding|meeting), this once, temporarily,
    (?:split|broke) up (?:to|into), rental, borrowed,
    (?:hire|courtesy) car, loaner, test[- ]dr(?:ove|ive),
    (?:didn't|did not|haven't|hasn't|never) (?:chang|mov|switch)[a-z]*""",
)
PLAN = _AnyOf("will, going to, plan(?:s|ning)?, moving, relocating, joining, starting, leaving")
CALLED_OFF = _AnyOf(
    r"""f[ae]ll(?:en)? through, called off, withdr(?:ew|awn), rescinded, turned down, declined,
    (?:backed|pulled) out, changed (?:my|our) minds?, stay(?:ing)? (?:put|at|in), decided against,
    (?:not|won't|no longer) (?:be |to |going to )?(?:mov|relocat|join|leav|start)(?:e|ing)?,
    (?:move|relocation|offer)\b.* (?:cancell?ed|off|scrapped)"""
)
