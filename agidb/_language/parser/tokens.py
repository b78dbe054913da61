"""Cuts text into sentences of tokens, with contractions spelt out and code left behind."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from agidb._base import english
from agidb._base.english import word_set
from agidb._base.memo import Memo
from agidb._base.patterns import lazy_pattern
from agidb._language.parser.verbs import Form, verb_of


class Kind(Enum):
    CONTENT = auto()
    """A noun, verb, adjective, name or number."""
    FUNCTION = auto()
    ADVERB = auto()
    PUNCTUATION = auto()
    QUOTED = auto()
    """A whole quotation or code span. What it says is not the speaker's claim."""
    TIME = auto()


# Reading a member from its Enum takes as long as two calls.
CONTENT, FUNCTION, ADVERB, PUNCTUATION, QUOTED, TIME = Kind


@dataclass(slots=True)
class Token:
    text: str
    word: str
    """Lower case, and spelt out if it was contracted."""
    kind: Kind
    start: int = 0
    end: int = 0
    opens_sentence: bool = False

    @property
    def is_capitalized(self) -> bool:
        return self.kind is CONTENT and self.text != self.text.lower()

    @property
    def is_number(self) -> bool:
        return self.word[:1].isdigit() or self.word.partition("-")[0] in english.NUMBER_WORDS


END = Token("", "", PUNCTUATION)

# Every repetition is possessive or stops at its own opener, so that matching stays linear.
_TOKEN = lazy_pattern(
    r"""(?P<code>(?:```|~~~)(?s:.*?)(?:```|~~~|\Z)|^(?:[ ]{0,3}>|[ ]{4}|\t).*+)
    |(?P<quoted>(?<!\w)"[^"]*+"|“[^“”]*+”|«[^«»]*+»|`[^`\n]*+`
        |(?<!\w)['‘](?>[^'‘’\n]|(?<=\w)['’](?=\w))++['’])
    |(?P<word>[$€£#@/+]?\w[\w\u0300-\u036f]*+
        (?>(?:[-./:@'’&+]|://|(?<=\d),(?=\d{3}))[\w\u0300-\u036f]++)*+[+#%]*+(?:(?<=s)['’])?)
    |(?P<mark>\n|[.!?…]++|--|[^\w\s*])""",
    re.VERBOSE | re.MULTILINE,
)

_CLITICS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would", "s": "'s"}
_SPELT_OUT = {
    short: tuple(full.split("+"))
    for short, full in (
        entry.split(":")
        for entry in word_set(
            """im:i+am ive:i+have weve:we+have hes:he+is shes:she+is thats:that+is whats:what+is
            wheres:where+is whos:who+is whens:when+is theyre:they+are youre:you+are dont:do+not
            doesnt:does+not didnt:did+not isnt:is+not arent:are+not wasnt:was+not havent:have+not
            hasnt:has+not cant:can+not can't:can+not cannot:can+not wont:will+not won't:will+not
            ain't:am+not wouldnt:would+not gonna:going+to wanna:want+to let's:let+us u:you ur:your
            bc:because"""
        )
    )
}
_FIXED_PHRASES = {
    ("no", "longer"): "no-longer",
    ("any", "more"): "anymore",
    ("any", "longer"): "anymore",
    ("a", "lot"): "much",
    ("these", "days"): "now",
    ("right", "now"): "rn",  # of the moment, where "now" may tell of a lasting change
    ("for", "now"): "now",
    ("as", "well"): "also",
    ("full", "time"): "full-time",
    ("part", "time"): "part-time",
    ("going", "forward"): "now",
    ("of", "course"): "indeed",
    ("in", "fact"): "indeed",
    ("for", "good"): "forever",
}
_ENDS_FIXED_PHRASE = frozenset(last for _, last in _FIXED_PHRASES)
_KINDS = {
    **dict.fromkeys(english.NOT_ADVERBS, CONTENT),
    **dict.fromkeys(english.ADVERBS, ADVERB),
    **dict.fromkeys(english.FUNCTION_WORDS, FUNCTION),
}
_NEVER_OWNERS = english.SUBJECT_PRONOUNS | english.WH_WORDS | {"that", "here"}
_AFTER_CONTRACTED_IS = english.ARTICLES | word_set(
    "not no-longer now still in at on from my our allergic afraid married based called been got"
)
_AFTER_CONTRACTED_HAS = word_set(
    "been got moved joined left quit bought sold switched started stopped given taken changed"
)


def sentences(text: str) -> Iterator[list[Token]]:
    """Yield each sentence's tokens. A question ends in the token "?"; no other stop is kept."""
    sentence: list[Token] = []
    for match in _TOKEN.finditer(text):
        piece, group = match[0], match.lastgroup
        if group == "word":
            start, end = match.span()
            if plain := _PLAIN_WORDS[piece]:
                sentence.append(Token(piece, plain[0], plain[1], start, end))
            else:
                _add_word(sentence, piece, start, end)
        elif group == "quoted":
            sentence.append(Token(piece[1:-1], "<quoted>", QUOTED, *match.span()))
        elif group == "mark" and piece[0] not in ".!?…\n":
            if sentence or piece in '"“':  # a bullet or an emoji opens nothing
                sentence.append(Token(piece, piece, PUNCTUATION, *match.span()))
        elif sentence and not _runs_on(sentence[-1], piece):
            if "?" in piece and group == "mark":
                sentence.append(Token("?", "?", PUNCTUATION, *match.span()))
            yield _finished(sentence)
            sentence = []
    if sentence:
        yield _finished(sentence)


def function_word(word: str) -> Token:
    """Make a token that the text leaves unsaid."""
    return Token(word, word, _kind_of(word))


def has_any(tokens: list[Token], among: Container[str]) -> bool:
    for token in tokens:  # noqa: SIM110 (several times as quick as a generator)
        if token.word in among:
            return True
    return False


def spell(tokens: list[Token]) -> str:
    """Return the tokens as they were written, with white space made single."""
    pieces = []
    for index, token in enumerate(tokens):
        touches = index == 0 or (token.start > 0 and token.start == tokens[index - 1].end)
        pieces.append(token.text if touches else " " + token.text)
    return "".join(pieces)


def _runs_on(last: Token, stop: str) -> bool:
    if stop == "\n":  # a wrapped line
        return last.word == "," or (last.kind is FUNCTION and last.word not in english.PRONOUNS)
    if stop == "." and last.word in english.ALL_ABBREVIATIONS and not last.text.endswith("."):
        last.text += "."
        last.end += 1
        return True
    return False


def _kind_of(word: str) -> Kind:
    return _KINDS.get(word) or (ADVERB if word.endswith("ly") else CONTENT)


def _as_plain(text: str) -> tuple[str, Kind] | None:
    """Return the word and kind of a text that is read alike wherever it stands."""
    word = text.lower()
    kind = _kind_of(word)
    may_be_name = text[0].isupper() and kind is not CONTENT and text != "I"
    is_plain = word.isalnum() and word not in _SPELT_OUT and word not in _ENDS_FIXED_PHRASE
    return (word, kind) if is_plain and not may_be_name else None


_PLAIN_WORDS = Memo(_as_plain, 1 << 15)


def _add_word(sentence: list[Token], text: str, start: int, end: int) -> None:
    word = text.lower().replace("’", "'")
    if parts := _SPELT_OUT.get(word) or ("'" in word and _uncontracted(word)):
        cut = len(text) - (1 if word.endswith("'") else len(word.rpartition("'")[2]) + 1)
        if len(parts) == 1 or cut <= 0:
            cut = len(text)
        pieces = ((text[:cut], start, start + cut), (text[cut:], start + cut, end))
        for part, (piece, left, right) in zip(parts, pieces, strict=False):
            sentence.append(Token(piece, part, _kind_of(part), left, right))
    elif sentence and (fixed := _FIXED_PHRASES.get((sentence[-1].word, word))):
        first = sentence[-1]
        sentence[-1] = Token(f"{first.text} {text}", fixed, _kind_of(fixed), first.start, end)
    else:
        kind = _kind_of(word)
        if text[0].isupper() and _is_capitalized_name(sentence, text, kind):
            kind, word = CONTENT, text
        sentence.append(Token(text, word, kind, start, end))


def _is_capitalized_name(sentence: list[Token], text: str, kind: Kind) -> bool:
    """Return whether capitals make a name of a word: "US", "IT", "Will" or "Kimberly"."""
    if not sentence or sentence[-1].kind is PUNCTUATION or kind is CONTENT:
        return False
    if text in ("US", "IT", "Will") or (text == "A" and sentence[-1].text.islower()):
        return True
    return kind is ADVERB and text.istitle()


def _uncontracted(word: str) -> tuple[str, ...]:
    if word.endswith("n't") and len(word) > 3:
        return word[:-3], "not"
    host, _, clitic = word.rpartition("'")
    if not clitic:
        return host, "'s"
    return (host, _CLITICS[clitic]) if clitic in _CLITICS else ()


def _finished(sentence: list[Token]) -> list[Token]:
    first = sentence[0]
    first.opens_sentence = True
    if first.text in ("Will", "May") and len(sentence) > 1 and _is_tensed(sentence[1].word):
        first.word, first.kind = first.text, CONTENT
    for index, token in enumerate(sentence):
        if token.word == "'s":
            token.word = _meaning_of_s(sentence[index - 1], sentence[index + 1 : index + 4])
        elif token.word == "&":
            between = sentence[index - 1 : index + 2 : 2]
            if len(between) == 2 and all(side.is_capitalized for side in between):
                token.kind = CONTENT
            else:
                token.word, token.kind = "and", FUNCTION
    return sentence


def _is_tensed(word: str) -> bool:
    verb = verb_of(word)
    return word in ("is", "was", "'s") or (verb is not None and not verb[1] & Form.BASE)


def _meaning_of_s(host: Token, following: list[Token]) -> str:
    """Tell "Ana's sister" from "Ana's a nurse" and "Ana's moved"."""
    first, second, *_ = *(t for t in following if t.word not in ("just", "also")), END, END
    if first.word in _AFTER_CONTRACTED_HAS:
        return "has"
    if host.word in _NEVER_OWNERS or first.word in _AFTER_CONTRACTED_IS:
        return "is"
    verb = verb_of(first.word)
    is_participle = verb is not None and verb[1] & (Form.GERUND | Form.PARTICIPLE)
    has_no_other_verb = not any(token.word in english.AUXILIARIES for token in following)
    is_noun = first.word in ("meeting", "training", "booking")
    if is_participle and second.word in english.PREPOSITIONS and has_no_other_verb and not is_noun:
        return "is"
    return "'s"
