"""Whether a text names something: word for word, whatever its case, accents or punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby

from agidb._base.english import STOP_WORDS
from agidb._encode.words import fold, stem
from agidb._store.forgetting.reasons import MASK

# As a name, one of these needs its capital: Will, May, IT.
_GRAMMAR = STOP_WORDS | {"may"}
_NEGATION = re.compile(r"'t\b")  # Don is not in "don't"
_AFTER_A_VERB = re.compile(r"\s+(i|you|he|she|it|we|they|the|this|that|there|my|your)\b")
_IDENTIFIER_BEFORE, _IDENTIFIER_AFTER = (
    re.compile(r"\w[_./:=@]\Z|@\Z"),
    re.compile(r"[_./@]\w|'s\b"),
)

_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_SYMBOLS = "+#"  # C++ is not C
# Where the index cuts an identifier, and escapes that stand for white space.
HIDDEN_BREAK = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|\\[nrt]|\\u00[01][0-9a-f]|%20"
)
# Hashes, UUIDs and random tokens, in which Ed or Ada turns up between two digits.
_NOISE = re.compile(
    r"(?<![a-z\d])(?:[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}|[a-f\d]{12,}"
    r"|(?=[a-z]*\d+[a-z]+\d)(?:[a-f\d]{7,}|[a-z\d]{16,}))(?![a-z\d])",
    re.IGNORECASE | re.ASCII,
)
_LIKELY_IN_NOISE = re.compile(r"[a-z\d]{1,4}|[a-f\d]{1,6}", re.ASCII)
_BETWEEN = r"[\W_]{0,3}\s*"
_BETWEEN_NUMBERS = r"[\W_]{1,3}"
_MAX_DOTTED = 6  # K.L.M.


class Name:
    """One spelling of a name, and the pattern that finds it."""

    def __init__(self, spelling: str, *, guessed: bool = False) -> None:
        self.is_acronym = spelling.isupper() and spelling.isalpha()
        self.words = _words(fold(HIDDEN_BREAK.sub(" ", spelling))) or [fold(spelling.strip())]
        sole = " ".join(self.words)
        self.needs_capital = sole in _GRAMMAR or (guessed and self.is_acronym)
        self._occurs_by_chance = bool(_LIKELY_IN_NOISE.fullmatch("".join(self.words)))
        dotted = self.is_acronym and len(spelling) <= _MAX_DOTTED
        pattern, pieces = "", list[str]()
        for word in self.words:
            if pieces:
                pattern += _BETWEEN_NUMBERS if (pieces[-1] + word).isdigit() else _BETWEEN
            if dotted:
                parts, optional = list(word), r"\.?"
            else:  # O'Neil, typed as oneil
                elided = word[:1] in ("o", "d") and len(word) > 4
                parts, optional = [word[0], word[1:]] if elided else [word], "'?"
            pattern += optional.join(map(re.escape, parts))
            pieces += parts
        self.pattern = re.compile(pattern or "(?!)")
        self.like = f"%{'%'.join(pieces)}%"
        """An SQL pattern that fits every ASCII text that names it, and some others."""
        self.joined_term = stem("".join(self.words)) if all(self.words) else ""

    def is_in(self, text: str) -> bool:
        if any(self.places(text)):
            return True
        text = self._without_noise(text)
        broken = HIDDEN_BREAK.sub(" ", text)
        return broken != text and any(self.places(broken))

    def places(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the spans of the folded text at which the name stands."""
        text = self._without_noise(text)
        folded, start, cased = fold(text), 0, None
        while found := self.pattern.search(folded, start):
            start, end = found.span()
            whole = _breaks(folded, start - 1, start) and _breaks(folded, end, end - 1)
            if whole and self.needs_capital:
                cased = cased or _with_capitals(text, folded)
                whole = self._is_written_as_a_name(cased, folded, start, end)
            if whole and not _NEGATION.match(folded, end):
                yield start, end
            start += 1

    def _without_noise(self, text: str) -> str:
        if not self._occurs_by_chance:
            return text
        return _NOISE.sub(lambda found: "\0" * len(found[0]), text)

    def _is_written_as_a_name(self, cased: str, folded: str, start: int, end: int) -> bool:
        before, after = folded[max(start - 2, 0) : start], folded[end : end + 8]
        is_a_whole_value = before[-1:] == after[:1] and after[:1] in ("", '"')
        if is_a_whole_value or _IDENTIFIER_BEFORE.search(before):
            return True
        if self.is_acronym:
            return cased[start:end].isupper()
        opens_sentence = not before.strip() or before.strip()[-1] in '.!?"'
        is_a_verb = opens_sentence and _AFTER_A_VERB.match(after)
        return bool(_IDENTIFIER_AFTER.match(after)) or (cased[start].isupper() and not is_a_verb)


class NameSet:
    """The names of one thing."""

    def __init__(self, names: Iterable[Name], *, mask_each_word: bool = False) -> None:
        distinct = {(name.pattern, name.needs_capital): name for name in reversed(list(names))}
        self.names = list(distinct.values())
        self._mask_each_word = mask_each_word

    def patterns(self) -> list[str]:
        likes = sorted({name.like for name in self.names})
        return [one for one in likes if not any(other != one and other in one for other in likes)]

    def is_in(self, text: str) -> bool:
        return any(name.is_in(text) for name in self.names)

    def masked(self, text: str) -> str:
        """Mask the names in a text, or the whole text if one cannot be cut out cleanly."""
        words = [word for name in self.names for word in name.words if self._mask_each_word]
        names = self.names + [Name(word) for word in words if len(word) > 2]
        ends = list(accumulate(len(fold(character)) for character in text))
        hidden = {at for name in names for span in name.places(text) for at in range(*span)}
        runs = groupby(zip(ends, text, strict=True), lambda pair: pair[0] - 1 in hidden)
        masked = "".join(MASK if hide else "".join(c for _, c in run) for hide, run in runs)
        masked = re.sub(rf"{re.escape(MASK)}(\s*{re.escape(MASK)})+", MASK, masked)
        aligned = not ends or ends[-1] == len(fold(text))
        still_named = self.is_in(masked.replace(MASK, "\0\0\0\0"))
        return MASK if still_named or (hidden and not aligned) else masked


def _kind(character: str) -> str:
    """Classify a character. Characters of one kind run together into a word."""
    if character.isdigit():
        return "digit"
    if character.isascii():
        return "letter" if character.isalpha() else "symbol" * (character in _SYMBOLS)
    category = unicodedata.category(character)
    if category[0] not in "LM":
        return "symbol" * (category == "So")
    return "unspaced" if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) else "letter"


def _words(folded: str) -> list[str]:
    plain = re.sub(r"'s\b|(?<!\S)#", "", folded)
    return ["".join(run) for kind, run in groupby(plain, _kind) if kind]


def _breaks(folded: str, outside: int, inside: int) -> bool:
    if not 0 <= outside < len(folded) or folded[outside] == " ":
        return True
    kind = _kind(folded[inside])
    return kind in ("unspaced", "symbol") or kind != _kind(folded[outside])


def _with_capitals(text: str, folded: str) -> str:
    """Return the folded text, with an upper-case letter wherever the text has one."""
    if text.isascii():
        return text
    cased = "".join("X" * len(fold(one)) if one.isupper() else fold(one) for one in text)
    return cased if len(cased) == len(folded) else "X" * len(folded)  # if in doubt, it is a name
