"""Finds the parts of a sentence that the speaker vouches for, and those that are only hedged."""

from collections.abc import Iterator
from typing import NamedTuple

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.parser import nouns
from agidb._language.parser.phrases import at
from agidb._language.parser.syntax import find_verb, is_finite_verb, skip_adverbs
from agidb._language.parser.tokens import (
    ADVERB,
    PUNCTUATION,
    TIME,
    Token,
    function_word,
    has_any,
    spell,
)
from agidb._language.parser.verbs import verb_of

_SUPPOSITIONS = word_set(
    """if unless suppose supposing imagine assuming assume whether hypothetically pretend ideally
    example hopefully someday wish jk kidding joking"""
)
_HEARSAY = word_set(
    """apparently supposedly allegedly reportedly according rumor rumors rumour rumours rumored
    rumoured said says heard " “ ”"""
)
_CODE_MARKS = word_set("= { } [ ] | < > \\")
_DIVIDERS = word_set("; but — – -- - because although though so whereas")
_CLAUSE_LINKS = word_set(", and ( which who where as since")
_ASIDES = word_set("; — – -- - , but so and")

# What a hedge is worth. The figures order the hedges; they are not calibrated.
_ADVERB_HEDGES = {
    **dict.fromkeys(("probably", "likely", "presumably", "prob", "imo", "imho", "afaik"), 0.7),
    **dict.fromkeys(("maybe", "perhaps", "possibly"), 0.4),
    "iirc": 0.7,
}
_VERB_HEDGES = {
    "might": 0.4,
    "may": 0.4,
    "could": 0.4,
    "must": 0.7,
    "seem": 0.6,
    "seems": 0.6,
    "appears": 0.6,
}
_OPENING_HEDGES = {
    tuple(opening.split()): confidence
    for confidence, openings in {
        0.85: "i am sure, i am convinced, i am confident, i am certain, i bet, i am positive",
        0.7: """i think, i believe, i reckon, i expect, i would say, i would bet, in my opinion,
            in my view, chances are, odds are, it is likely, as far as i know, as far as i can tell,
            if i remember, if i recall, i am thinking, i figure,
            i tend to think, something tells me, if you ask me, i am betting""",
        0.6: """i guess, i suspect, i suppose, i assume, i feel like, i feel, i imagine, i presume,
            i would guess, i am guessing, my guess is, my hunch is, my feeling is, my theory is,
            my sense is, my impression is, my bet is, my gut says, my gut tells me, it seems like,
            it seems to me, it seems, seems like, it looks like, looks like, it appears,
            i have a feeling, i have a hunch, i get the feeling, i get the impression,
            it sounds like, my best guess is, there is a good chance""",
        0.4: "it is possible, there is a chance, it could be, could be",
        0.25: "i doubt, i do not think, i do not believe, it is unlikely",
    }.items()
    for opening in openings.split(",")
}
_MAX_OPENING_WORDS = max(map(len, _OPENING_HEDGES))
_OPENERS = frozenset(opening[0] for opening in _OPENING_HEDGES)
_OPINES = word_set("thinks believes suspects reckons")
# Every hedge has one of these. An opening is known by its longest word that is not a common one.
_CUES = frozenset(
    max(opening, key=lambda word: (word not in english.FUNCTION_WORDS, len(word)))
    for opening in _OPENING_HEDGES
).union(_OPINES, _ADVERB_HEDGES, _VERB_HEDGES)
_NOT_PLAIN = _CUES | _SUPPOSITIONS | _HEARSAY | _CODE_MARKS | _DIVIDERS | {"?", ":"}

_HARMLESS_OPENERS = word_set("actually also anyway honestly just")
_INTERJECTIONS = word_set("and but btw fyi hey hi lol oh ok okay plus so ugh um well yeah yep yes")
_NEWS = word_set("announcement correction decision news note notes reminder update")


class Assertion(NamedTuple):
    tokens: list[Token]


class Hedged(NamedTuple):
    text: str
    confidence: float
    holder: str | None = None
    """None is the speaker."""


def asserted_parts(sentence: list[Token]) -> Iterator[Assertion | Hedged]:
    """Yield what a sentence asserts or hedges, and nothing of what it asks, supposes or relays."""
    if not has_any(sentence, _NOT_PLAIN):  # as most sentences have not
        if tokens := without_lead_in(sentence):
            yield Assertion(tokens)
        return
    if has_any(sentence, _CODE_MARKS):
        return
    tokens = _without_label(_without_question(sentence))
    if tokens and tokens[-1].word in ("jk", "kidding", "joking"):
        return
    for part in (half for whole in _divided(tokens) for half in _at_hedge(without_lead_in(whole))):
        hedged = _as_hedged(part)
        if hedged is not None:
            yield hedged
        elif has_any(part, _SUPPOSITIONS):
            return  # a supposition reaches to the end of the sentence
        elif part:
            yield Assertion(_without_hearsay(part))


def without_lead_in(tokens: list[Token]) -> list[Token]:
    """Drop "oh", "by the way," and the like."""
    start = 0
    for index, token in enumerate(tokens):
        if token.kind is PUNCTUATION:
            start = index + 1
        elif token.word not in english.LEAD_INS and token.word not in _HARMLESS_OPENERS:
            is_before_subject = token.word in ("i", "we", "my", "our")
            return tokens[index if is_before_subject else start :]
        elif index == start and token.word in _INTERJECTIONS:
            start += 1
    return []


def _without_question(tokens: list[Token]) -> list[Token]:
    """Return the statement in "I moved to Oslo, any tips?". Most questions leave nothing."""
    if tokens[-1].word != "?":
        return tokens
    for index, token in enumerate(tokens[:-3]):
        after = tokens[index + 1].word
        asks = after in english.WH_WORDS or after in english.AUXILIARIES or after == "any"
        is_tag = len(tokens) - index <= 5 and tokens[-2].word in english.SUBJECT_PRONOUNS
        if token.word in _ASIDES and asks and not (is_tag and after in english.AUXILIARIES):
            return tokens[:index]
    return []


def _without_label(tokens: list[Token]) -> list[Token]:
    """Read "Update: ..." and "Gate code: 4417". Any other label may put words in another mouth."""
    if not has_any(tokens, {":"}):
        return tokens
    colon = [token.word for token in tokens].index(":")
    label, body = tokens[:colon], tokens[colon + 1 :]
    if label and label[-1].word in ("decision", "decided") and verb_of(at(body, 0).word):
        return [*map(function_word, ("we", "decided", "to")), *body]
    if not without_lead_in(label) or label[-1].word in _NEWS or label[-1].kind is TIME:
        return body
    if [token.word for token in label[:-1]] == ["i", "have", "a", "new"]:
        return [function_word("my"), label[-1], function_word("is"), *body]
    if find_verb(label, 0) is not None:
        return label
    is_field = label[-1].word in nouns.ATTRIBUTES and label[0].word in english.POSSESSIVES
    is_field |= label[-1].word in ("code", "password", "pin") and any(t.is_number for t in body)
    return [*label, function_word("is"), *body] if is_field and len(body) < 6 else []


def _divided(tokens: list[Token]) -> Iterator[list[Token]]:
    """Cut where a hedge or a report stops applying."""
    start = 0
    for index, token in enumerate(tokens):
        if token.word in _DIVIDERS:
            if token.word in ("so", "though") and find_verb(tokens, index + 1) is None:
                continue
            if token.word == "but" and is_finite_verb(at(tokens, skip_adverbs(tokens, index + 1))):
                continue  # the verbs share a subject
        elif not (token.word in ("and", ",") and _opens_with_hedge(tokens, index + 1)):
            continue
        yield tokens[start:index]
        start = index + 1
    yield tokens[start:]


def _at_hedge(tokens: list[Token]) -> list[list[Token]]:
    """Part a hedged clause from the plain one before it: "I moved, it's probably too dear"."""
    if not _as_hedged(tokens) or tokens[0].word in english.WH_WORDS | english.PREPOSITIONS:
        return [tokens]
    verb = 0 if is_finite_verb(tokens[0]) else find_verb(tokens, 0) or len(tokens)
    for cut in range(len(tokens) - 1, verb, -1):
        plain, link, rest = tokens[:cut], tokens[cut].word, tokens[cut + 1 :]
        if link not in _CLAUSE_LINKS or _as_hedged(plain):
            continue
        said = [t for t in rest if t.word not in _ADVERB_HEDGES and t.kind is not PUNCTUATION]
        is_value = all(t.is_capitalized or t.is_number or t.kind is TIME for t in said)
        if is_value or _opening_hedge(said):
            break  # "on Monday, maybe Tuesday" and "at Acme, I think" doubt what came before
        if link not in (",", "and") or not verb or not any(map(is_finite_verb, rest)):
            return [plain, tokens]  # "which is probably a mistake" means nothing alone
        first = at(rest, skip_adverbs(rest, 0))
        shares_subject = is_finite_verb(first) and (link == "and" or first.word in english.MODALS)
        return [plain, tokens[:verb] * shares_subject + rest]
    return [tokens]


def _opens_with_hedge(tokens: list[Token], index: int) -> bool:
    may_open = at(tokens, index).word in _OPENERS
    found = _opening_hedge(tokens[index : index + 8]) if may_open else None
    return found is not None and index + found[0] < len(tokens)


def _without_hearsay(tokens: list[Token]) -> list[Token]:
    """Keep what stands before "and Bob said...". Otherwise a report covers the whole part."""
    if not has_any(tokens, _HEARSAY):
        return tokens
    marker = next(index for index, token in enumerate(tokens) if token.word in _HEARSAY)
    joins = [index for index in range(marker) if tokens[index].word == "and"]
    return tokens[: joins[-1]] if joins and marker < len(tokens) - 2 else []


def _opening_hedge(tokens: list[Token]) -> tuple[int, float] | None:
    """Return the length and worth of a hedge such as "I really think that" at the start."""
    seen: tuple[str, ...] = ()
    found = None
    for index, token in enumerate(tokens):
        if token.kind is ADVERB and token.word != "likely" and seen:
            continue
        seen += ("i" if token.word == "we" else token.word,)
        if seen in _OPENING_HEDGES:
            found = index + 1, _OPENING_HEDGES[seen]
        if len(seen) == _MAX_OPENING_WORDS or seen[0] not in _OPENERS:
            break
    return found


def _as_hedged(tokens: list[Token]) -> Hedged | None:
    if not has_any(tokens, _CUES):
        return None
    start = skip_adverbs(tokens, 0)
    if start and at(tokens, start).word == "sure":  # "pretty sure it is shut"
        return _hedged_clause(tokens[start + 1 :], 0.7)
    if opening := _opening_hedge(tokens[start:]):
        return _hedged_clause(tokens[start + opening[0] :], opening[1])
    for index, token in enumerate(tokens):
        if token.word in _SUPPOSITIONS or token.word in _HEARSAY:
            return None
        if token.word in _ADVERB_HEDGES:
            return _hedged_by_adverb(tokens, index)
        if token.word in _VERB_HEDGES and index > 0 and _hedges_its_verb(tokens, index):
            return Hedged(_statement(tokens), _VERB_HEDGES[token.word])
        if token.word in _OPINES and 0 < index <= 2 and tokens[0].is_capitalized:
            return _hedged_clause(tokens[index + 1 :], 0.7, spell(tokens[:index]))
        closing = _opening_hedge(tokens[index:]) if index > 2 and token.word in _OPENERS else None
        if closing and at(tokens, skip_adverbs(tokens, index + closing[0])).word in ("", ")", ","):
            return _hedged_clause(tokens[:index], closing[1])
    return None


def _hedges_its_verb(tokens: list[Token], index: int) -> bool:
    """Tell "it must be the cache" from "it must be signed", which is a rule."""
    verb, after = at(tokens, index + 1), at(tokens, index + 2)
    if tokens[index].kind is TIME:  # the month of May
        return False
    if tokens[index].word not in ("could", "must"):
        return tokens[0].word != "you" and (tokens[index].word != "appears" or verb.word == "to")
    is_remark = tokens[0].word in ("you", "that") or after.word in nouns.PASSING_STATES
    return verb.word == "be" and not after.word.endswith("ed") and not is_remark


def _hedged_by_adverb(tokens: list[Token], index: int) -> Hedged | None:
    hedge = tokens[index].word
    if hedge == "likely" and at(tokens, index + 1).word == "to":
        return Hedged(_statement(tokens), _ADVERB_HEDGES[hedge])
    start = index - (index > 0 and tokens[index - 1].word in ("most", "very", "quite"))
    text = _statement(tokens[:start] + tokens[index + 1 :])
    return Hedged(text, _ADVERB_HEDGES[hedge] if " " in text else 0.0)


def _hedged_clause(tokens: list[Token], confidence: float, holder: str | None = None) -> Hedged:
    """Return the hedged clause, with confidence 0 if there is none: "I think so"."""
    start = skip_adverbs(tokens, 0)
    start += at(tokens, start).word == ","
    start += at(tokens, start).word == "that" and not is_finite_verb(at(tokens, start + 1))
    body = tokens[start:]
    first = at(body, 0).word
    is_clause = first not in english.PREPOSITIONS and first not in english.CONJUNCTIONS
    is_clause &= any(is_finite_verb(token) or token.word.endswith("ed") for token in body[1:])
    return Hedged(_statement(body), confidence if is_clause else 0.0, holder)


def _statement(tokens: list[Token]) -> str:
    return spell(tokens).strip(" ,(")
