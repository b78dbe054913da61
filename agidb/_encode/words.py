"""Cuts text of any script into words, and gives each the term that it is indexed under."""

import functools
import re
import threading
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import Stemmer

from agidb._base.english import ABBREVIATIONS, BASE_FORMS, STOP_WORDS
from agidb._base.memo import Memo
from agidb._kernel.words import split, untracked

if TYPE_CHECKING:
    import regex


@dataclass(slots=True)
class Word:
    """A word or a mark. Texts share these, so none may be changed."""

    text: str
    offset: int  # within its chunk
    folded: str  # without case, accents or a clitic
    term: str  # "" for stop words and punctuation
    joined: str  # a further term that ends here: a whole identifier, or a pair of characters
    ends_sentence: bool


_MAX_CHUNK = 256  # characters without white space
_MAX_TERM = 64

_UNSPACED = (
    r"[\p{L}&&[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
)
_ASCII_TOKEN = re.compile(
    r"(?P<letters>[A-Za-z]+(?:['’][A-Za-z]+)*)|(?P<number>\d+(?:[.,:]\d+)*)|."
)
_NEARLY_ASCII = re.compile("[\0-\x7f\u2010-\u2027]+")  # with dashes, quotes and the ellipsis
_PLAIN_WORD = re.compile("([A-Za-z][a-z]*)([,.!?]?)")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CLITIC = re.compile(r"'(?:s|m|d|re|ve|ll)$")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_GLUE = frozenset("-_./‐‑")
_FULL_STOPS = frozenset(".!?…")
_UNSPACED_STOPS = frozenset("。！？।؟")
_CLOSERS = "\"')]}*_”’»"

# Accents and vowel points that people leave out when they type. Indic vowel signs are letters.
_IGNORED = [*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x653), 0xAD, 0x200C, 0x200D]
_PLAIN = {
    **dict.fromkeys([*_IGNORED, 0xFE0F], ""),
    **{ord(marked): plain for marked, plain in zip("łøđðıħ’", "loddih'", strict=True)},
    ord("æ"): "ae",
    ord("œ"): "oe",
}

_STEMMED_SCRIPTS = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "DEVANAGARI": "hindi",
    "ARABIC": "arabic",
}
_stemmers = threading.local()  # a Stemmer must not be shared between threads


def words_of(text: str, starts: list[int] | None = None) -> list[Word]:
    """Return each word and punctuation mark. Where each starts is added to `starts`."""
    return split(text, _MAX_CHUNK, _BY_CHUNK, starts)


def split_words(text: str) -> list[tuple[int, Word]]:
    """Return each word and punctuation mark, with where it starts."""
    starts: list[int] = []
    words = words_of(text, starts)
    return list(zip(starts, words, strict=True))


def terms_of(text: str) -> list[str]:
    return [word.term for word in words_of(text) if word.term]


def fold(text: str) -> str:
    """Remove case and accents, so that "Málaga" and "malaga" are one."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", decomposed.translate(_PLAIN))


def stem(folded: str) -> str:
    script = "" if folded.isascii() else unicodedata.name(folded[0], "").partition(" ")[0]
    language = _STEMMED_SCRIPTS.get(script, "english")
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    stemmed: str = getattr(_stemmers, language).stemWord(BASE_FORMS.get(folded, folded))
    return (stemmed or folded)[:_MAX_TERM]


@functools.cache
def _unicode_token() -> "regex.Pattern[str]":
    import regex  # slow to import, and plain English never needs it

    letter = rf"[\p{{L}}--{_UNSPACED}][\p{{M}}\xad\u200c\u200d]*"
    return regex.compile(
        rf"(?V1)(?P<unspaced>{_UNSPACED}\p{{M}}*)"
        rf"|(?P<letters>(?:{letter})+(?:['’](?:{letter})+)*)"
        r"|(?P<number>\p{N}+(?:[.,:]\p{N}+)*)|(?P<symbol>\p{So})\p{M}*|."
    )


def _tokens(chunk: str) -> Iterator[tuple[str | None, int, str]]:
    is_plain = chunk.isascii() or _NEARLY_ASCII.fullmatch(chunk)
    for match in (_ASCII_TOKEN if is_plain else _unicode_token()).finditer(chunk):
        start = match.start()
        token = match.group()
        for part in (token,) if len(token) < 3 or token[1:].islower() else _HUMP.split(token):
            yield match.lastgroup, start, part
            start += len(part)


def _word(kind: str | None, offset: int, text: str) -> Word:
    folded = term = fold(text)
    if kind == "letters":
        if "'" in folded:
            folded = "not" if folded.endswith("n't") else _CLITIC.sub("", folded).replace("'", "")
        acronym = len(folded) == 2 and text.isupper()  # IT, US
        term = stem(folded) if folded and (acronym or folded not in STOP_WORDS) else ""
    elif kind == "number":
        term = _THOUSANDS.sub("", folded)[:_MAX_TERM]
    elif kind is None:
        term = ""
    return Word(text, offset, folded, term, "", text in _UNSPACED_STOPS)


def _analyse(chunk: str) -> tuple[Word, ...]:
    if plain := _PLAIN_WORD.fullmatch(chunk):  # as most are
        text, mark = plain.groups()
        if not mark:
            return (_word("letters", 0, text),)
        ends = mark != "," and text.lower() not in ABBREVIATIONS
        return *_BY_CHUNK[text], Word(mark, len(text), mark, "", "", ends)
    tokens = list(_tokens(chunk))
    words = [_word(*token) for token in tokens]
    kinds = [kind for kind, _, _ in tokens]
    if len(kinds) - kinds.count(None) > 1:
        for at, pair in enumerate(pairwise(kinds), start=1):
            if pair == ("unspaced", "unspaced"):
                words[at].joined = words[at - 1].term + words[at].term
        for last, identifier in _identifiers(words, kinds):
            words[last].joined = stem(identifier)

    bare = chunk.rstrip(_CLOSERS)
    if bare[-1:] in _FULL_STOPS and bare[:-1].lower() not in ABBREVIATIONS:
        words[-1].ends_sentence = True
    return tuple(words)


def _identifiers(words: list[Word], kinds: list[str | None]) -> Iterator[tuple[int, str]]:
    """Yield runs such as parse_http_header, parseHttpHeader and P-201, each as one string."""
    run: list[int] = []
    for at in range(len(words) + 1):
        if at < len(words) and kinds[at] in ("letters", "number"):
            run.append(at)
        elif at == len(words) or words[at].text not in _GLUE:
            # Bare numbers keep a separator, or 1-23 would be 123.
            separator = "-" if all(kinds[part] == "number" for part in run) else ""
            if len(run) > 1 and (whole := separator.join(words[part].folded for part in run)):
                yield run[-1], whole
            run = []


_BY_CHUNK = Memo(lambda chunk: untracked(tuple(map(untracked, _analyse(chunk)))), 1 << 16)
