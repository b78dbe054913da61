"""Folds each time phrase into one token, so that it is never taken for part of a name.

Only the extent is found here. `validity` asks what a phrase means, and only if a claim needs it.
"""

import re

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.parser.tokens import CONTENT, END, TIME, Token, spell

# Also names, verbs or ordinary nouns, so they count only after a word that points at a time.
_MONTHS = word_set("march april june august sept").union(english.SHORT_MONTHS)
_ALWAYS = word_set("yesterday today tomorrow tonight noon midnight tues thurs fri q1 q2 q3 q4")
_ALWAYS |= {*english.WEEKDAYS, *english.MONTHS} - _MONTHS
_RECURRING = word_set("weekends weekdays mornings evenings afternoons nights christmas easter")
_RECURRING |= {f"{day}s" for day in english.WEEKDAYS}
_UNITS = word_set(
    """minute minutes hour hours day days week weeks weekend month months quarter year years decade
    morning afternoon evening night spring summer autumn fall winter sprint while ages"""
)
_POINTERS = word_set("in on at since from to until till by for before after during of is was due")
_SELECTORS = word_set("last next this every each past coming early late mid other following")
_QUANTITIES = word_set("a an few couple several many some half about over almost nearly")
_EDGES = word_set("end start beginning middle couple first summer spring")
_TAILS = word_set("ago back later am pm a.m p.m o'clock utc cet est pst gmt")
_NAMES = _ALWAYS | _MONTHS | _RECURRING | _UNITS
_SELF_EVIDENT = re.compile(
    r"\d{4}-\d\d(-\d\d)?|\d\d?/\d\d?/\d{2,4}|\d\d?([:.]\d\d)?[ap]\.?m|\d\d?:\d\d|mid-[a-z]+"
)
_YEAR = re.compile(r"(19|20)\d\d")
_ORDINAL = re.compile(r"\d\d?(st|nd|rd|th)")
_MAX_WORDS = 8


def fold_times(tokens: list[Token]) -> list[Token]:
    if not [token for token in tokens if token.word in _NAMES or token.word[0].isdigit()]:
        return tokens
    folded: list[Token] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        end = index + 1
        if (token.word in _NAMES or token.word[0].isdigit()) and _is_anchor(tokens, index):
            phrase = [token]
            while folded and len(phrase) < _MAX_WORDS and _extends_left(folded[-1], phrase):
                phrase.insert(0, folded.pop())
            phrase[:0] = _pop_lead(folded)
            while step := _extension_right(tokens, end, len(phrase)):
                phrase += tokens[end : end + step]
                end += step
            text = spell(phrase)
            token = Token(text, text.lower(), TIME, phrase[0].start, phrase[-1].end)
        folded.append(token)
        index = end
    return folded


def _at(tokens: list[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else END


def _is_anchor(tokens: list[Token], index: int) -> bool:
    word, before, after = tokens[index].word, _at(tokens, index - 1), _at(tokens, index + 1)
    if word in _ALWAYS or _SELF_EVIDENT.fullmatch(word):
        return True
    is_pointed_at = before.word in _POINTERS or before.word in _SELECTORS
    if word in _MONTHS:
        return (is_pointed_at or before.is_number or after.is_number) and after.word != "'s"
    if word in _RECURRING:
        return is_pointed_at and before.word != "of"
    if word in _UNITS:
        if after.word in ("old", "of") or before.word == "per":
            return False
        if before.word == "the":
            before = _at(tokens, index - 2)
            return before.word in _POINTERS and after.kind is not CONTENT
        is_counted = before.is_number or before.word in _QUANTITIES
        is_whole = after.kind is not CONTENT or after.word in _TAILS
        return before.word in _SELECTORS or ((is_counted or is_pointed_at) and is_whole)
    if _YEAR.fullmatch(word):
        return is_pointed_at and (after.kind is not CONTENT or after.is_capitalized)
    if _ORDINAL.fullmatch(word):
        return before.word in ("the", "on") and after.kind is not CONTENT
    return after.word in ("pm", "am", "a.m", "p.m", "o'clock")


def _extends_left(token: Token, phrase: list[Token]) -> bool:
    first = phrase[0]
    if token.word in _SELECTORS or (token.word == "earlier" and first.word == "this"):
        return True
    if token.word == "the":
        return first.word not in _ALWAYS and first.word not in _MONTHS
    if token.is_number:
        return first.word in _NAMES and first.word not in ("yesterday", "today", "tomorrow")
    return token.word in _QUANTITIES and (
        first.word in _UNITS or first.word in _QUANTITIES or first.is_number
    )


def _pop_lead(folded: list[Token]) -> list[Token]:
    """Take "the end of" or "a couple of" from the tokens before a phrase."""
    if len(folded) < 3 or folded[-1].word != "of" or folded[-2].word not in _EDGES:
        return []
    length = 3 if folded[-3].word in ("the", "a") else 2
    return [folded.pop() for _ in range(length)][::-1]


def _extension_right(tokens: list[Token], index: int, length: int) -> int:
    """Return how many more tokens belong to the phrase."""
    token, after = _at(tokens, index), _at(tokens, index + 1)
    if length >= _MAX_WORDS:
        return 0
    if token.word in _TAILS or token.word in _NAMES or token.word[:1].isdigit():
        return 1
    if token.word in ("at", "the") and after.word[:1].isdigit():
        return 2
    if token.word in ("at", "of", "after") and (after.word in _ALWAYS or after.word in _MONTHS):
        return 2
    return 2 if token.word == "," and _YEAR.fullmatch(after.word) else 0
