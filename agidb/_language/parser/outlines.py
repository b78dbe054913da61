"""A short remark reduced to its telling words, for news that has too many forms to parse."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from agidb._language.parser import words
from agidb._language.parser.phrases import Phrase, at
from agidb._language.parser.tokens import Kind, Token
from agidb._language.parser.verbs import verb_of
from agidb._language.word_sets import word_set

_SILENT = words.ARTICLES | word_set("am is are was were be been has have had do does did got")
_TELLING = word_set("almost nearly together back")
_FIRST_PERSON = {"me": "i", "us": "we", "our": "my", "no-longer": "not"}
_CLOSINGS = (("after", "all"), ("in", "the", "end"))


class Outline(NamedTuple):
    """Of "Tom and I have just split up" it is "N0 and i split up", with Tom as the first name."""

    text: str
    names: list[Phrase]
    times: list[tuple[str, Token]]

    def name(self, piece: str | None) -> Phrase | None:
        found = re.search(r"N(\d+)", piece or "")
        return self.names[int(found[1])] if found else None

    def parts(self, forms: tuple[str, ...], ending: str = "") -> dict[str, str | None] | None:
        """The named groups of the first form that it fits. A form may run over several lines."""
        matches = (pattern.fullmatch(self.text) for pattern in _patterns(forms, ending))
        return next((found.groupdict() for found in matches if found), None)


def outlines(tokens: list[Token], known: frozenset[str]) -> Iterator[Outline]:
    """One for each run between commas. A `known` word is no name, though it opens a sentence."""
    start = 0
    for index, token in enumerate([*tokens, at([], 0)]):
        if token.kind is Kind.PUNCTUATION:
            if index > start:
                yield _outline(tokens[start:index], known)
            start = index + 1


def without_closing(tokens: list[Token]) -> list[Token]:
    """Drop "after all" and "in the end", where they end a clause."""
    for index, token in enumerate(tokens):
        for closing in _CLOSINGS:
            end = index + len(closing)
            if token.word == closing[0] and tuple(t.word for t in tokens[index:end]) == closing:
                after = at(tokens, end)
                if after.kind is Kind.PUNCTUATION or after.word in ("and", "i", "we"):
                    return tokens[:index] + tokens[end:]
    return tokens


@cache
def _patterns(forms: tuple[str, ...], ending: str) -> list[re.Pattern[str]]:
    return [re.compile(re.sub(r"\n +", "", form) + ending) for form in forms]


def _outline(tokens: list[Token], known: frozenset[str]) -> Outline:
    said: list[str] = []
    names: list[list[Token]] = []
    times: list[tuple[str, Token]] = []
    for index, token in enumerate(tokens):
        is_common = token.opens_sentence and (token.word in known or verb_of(token.word))
        if token.kind is Kind.TIME:
            is_linked = bool(said) and said[-1] in ("in", "on", "at", "since", "for", "until")
            times.append((said.pop() if is_linked else "", token))
            if times[-1][0] in ("for", "until"):  # only for a while, which no pattern allows
                said.append("awhile")
        elif token.is_capitalized and not is_common:
            if names and names[-1][-1] is tokens[index - 1]:
                names[-1].append(token)
            else:
                said.append(f"N{len(names)}")
                names.append([token])
        elif token.word in _TELLING or token.word in _FIRST_PERSON:
            said.append(_FIRST_PERSON.get(token.word, token.word))
        elif token.word not in _SILENT and token.kind is not Kind.ADVERB:
            said.append(token.word)
    return Outline(" ".join(said), list(map(Phrase, names)), times)
