"""Parses one clause: its subject, its chain of verbs, and their complements."""

from dataclasses import dataclass, field

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.parser import nouns
from agidb._language.parser.phrases import Phrase, at, parse_list
from agidb._language.parser.tokens import (
    ADVERB,
    CONTENT,
    FUNCTION,
    PUNCTUATION,
    QUOTED,
    TIME,
    Token,
    has_any,
)
from agidb._language.parser.verbs import ALSO_NOUNS, Form, verb_of

PREVERBAL = english.NEGATIVE_ADVERBS | {"no-longer"}
_FINITE_AUXILIARIES = english.AUXILIARIES - {"be", "been", "being"}
_FINITE = Form.BASE | Form.THIRD_PERSON | Form.PAST
_SUBJECT_LINKS = word_set("for of at in on to with from")
_CAN_END_SUBJECT = word_set("i me this that")
_MAX_SUBJECT_WORDS = 14

_BE = word_set("am is are was were be been being")
_PAST_WORDS = word_set("was were quit put set reset cut split")  # the rest could be present
_PARTICLES = word_set("up off out over down")
# Among the adverbs of a question, where "do" is always followed by a verb.
ASKED = "<asked>"

# Verbs that only say how the next verb holds: "stopped drinking", "decided to use".
_STOPS = word_set("stop quit give_up")
_STARTS = word_set("start begin end_up take_up finish")
_DECISIONS = word_set("decide agree choose opt")
_CONTINUES = word_set("continue keep")

_TAKE_ACTIVITIES = word_set("hobby favorite favourite major job passion")
_ALSO_PLACES = word_set("port park store support design")
_REJECTIONS = frozenset({("instead", "of"), ("rather", "than"), (",", "not"), ("and", "not")})
_AWAY = frozenset({("out", "of"), ("off", "of")})


def skip_adverbs(tokens: list[Token], index: int) -> int:
    while index < len(tokens) and (tokens[index].kind is ADVERB or tokens[index].word in PREVERBAL):
        index += 1
    return index


def is_finite_verb(token: Token) -> bool:
    if token.word in _FINITE_AUXILIARIES or token.word == "like":
        return True
    verb = verb_of(token.word)
    if verb is None or not verb[1] & _FINITE:
        return False
    is_name = token.is_capitalized and not token.opens_sentence and not token.text.isupper()
    return not is_name


def find_verb(tokens: list[Token], start: int) -> int | None:
    """Return where the verb phrase begins, if a subject begins at `start`."""
    if at(tokens, start).word in english.SUBJECT_PRONOUNS:
        after = start + 1 + (at(tokens, start + 1).word in ("both", "all"))
        verb = at(tokens, skip_adverbs(tokens, after))
        is_verb = verb.kind is CONTENT or is_finite_verb(verb)
        if is_verb or at(tokens, start + 1).word != "and":
            return start + 1 if is_verb else None
    doubtful = None
    for index in range(start + 1, min(len(tokens), start + _MAX_SUBJECT_WORDS)):
        token, before = tokens[index], tokens[index - 1]
        if before.kind is FUNCTION and before.word not in _CAN_END_SUBJECT:
            continue
        is_adverb = token.kind is ADVERB or token.word in PREVERBAL
        verb = at(tokens, skip_adverbs(tokens, index)) if is_adverb else token
        if verb.word in _FINITE_AUXILIARIES:
            return index
        # An unknown verb counts only straight after a name.
        if (index == start + 1 or verb_of(verb.word)) and _agrees(verb, tokens[start:index]):
            if not _could_be_noun(verb):
                return index
            doubtful = doubtful or index
        elif token.kind is not CONTENT and (doubtful or not _may_be_in_subject(token)):
            break
    return doubtful


def _may_be_in_subject(token: Token) -> bool:
    if token.kind in (ADVERB, TIME, QUOTED):
        return True
    word = token.word
    is_marker = word in english.ARTICLES or word in english.POSSESSIVES or word in _SUBJECT_LINKS
    return is_marker or word in ("'s", "and", ",", "(", ")")


def _agrees(token: Token, subject: list[Token]) -> bool:
    verb = verb_of(token.word)
    if verb is None:  # an unknown verb shows itself by its ending, after a name
        is_inflected = token.word.endswith(("ed", "s")) and token.text.islower()
        is_after_name = len(subject) == 1 and subject[0].is_capitalized
        return token.kind is CONTENT and is_inflected and is_after_name
    if not is_finite_verb(token):
        return False
    if verb[1] & (Form.THIRD_PERSON | Form.PAST):
        return True
    last = subject[-1].word
    is_plural = nouns.singular(last) != last or last in ("children", "people", "team", "family")
    return is_plural or has_any(subject, ("and",))


def _could_be_noun(token: Token) -> bool:
    verb = verb_of(token.word)
    return verb is None or (verb[0] in ALSO_NOUNS and not token.word.endswith("ed"))


def parse_subject(tokens: list[Token]) -> list[Phrase]:
    """Return the subjects, or none if the tokens are more than noun phrases."""
    subjects, end = parse_list(tokens, 0)
    if len(subjects) == 1 and at(tokens, end).word in _SUBJECT_LINKS:
        # "The code for the gate" is "the gate's code"; "the meeting with Ana" is one name.
        others, after = parse_list(tokens, end + 1)
        first = subjects[0]
        if len(others) == 1 and after == len(tokens) and not first.is_pronoun:
            is_owned = first.is_a(nouns.ATTRIBUTES) or first.is_a(nouns.PEOPLE)
            if is_owned and first.owner is None and tokens[end].word in ("for", "of", "to", "on"):
                return [Phrase(first.core, owner=others[0])]
            return [Phrase([*first.core, *tokens[end:]], first.determiner, first.owner)]
    return subjects if end == len(tokens) else []


@dataclass(slots=True)
class Clause:
    """A parsed clause. If passive, its verb is "be" and the participle is first in `objects`."""

    subjects: list[Phrase]
    verb: str = ""
    """In its base form, with any particle: "give_up"."""
    modal: str = ""
    past: bool = False
    plural: bool = False
    """The verb has the form that a single third person cannot take: "are", "have", "love"."""
    perfect: bool = False
    progressive: bool = False
    negated: bool = False
    ended: bool = False
    """It held once and holds no more: "used to", "stopped", "no longer"."""
    started: bool = False
    decided: bool = False
    adverbs: set[str] = field(default_factory=set)
    objects: list[Phrase] = field(default_factory=list)
    second_object: Phrase | None = None
    links: list[tuple[str, list[Phrase]]] = field(default_factory=list)
    """Prepositional phrases, in order."""
    times: list[tuple[str, Token]] = field(default_factory=list)
    """Time phrases, each with its preposition or ""."""
    rejected: list[Phrase] = field(default_factory=list)
    """What follows "instead of" or ", not"."""
    purpose: list[Phrase] = field(default_factory=list)
    """The first words of an infinitive: "join Acme" in "left to join Acme"."""
    rest: list[Token] = field(default_factory=list)
    """What could not be parsed."""
    sentence: list[Token] = field(default_factory=list)
    """Its own tokens and those of the clauses around it."""
    has_alternatives: bool = False
    conditional: bool = False
    """A neighbouring clause or an opening phrase says when it applies."""

    def after(self, *prepositions: str) -> list[Phrase]:
        return next((found for link, found in self.links if link in prepositions), [])


def parse_predicate(clause: Clause, tokens: list[Token]) -> Clause:
    """Fill in `clause` from the tokens that follow its subject."""
    index = _read_verbs(clause, tokens)
    while index < len(tokens):
        following = _read_complement(clause, tokens, index)
        if following == index:
            clause.rest = tokens[index:]
            break
        index = following
    clause.ended |= clause.negated and "anymore" in clause.adverbs
    return clause


def _read_adverbs(clause: Clause, tokens: list[Token], index: int) -> int:
    while True:
        end = skip_adverbs(tokens, index)
        for token in tokens[index:end]:
            clause.adverbs.add(token.word)
            clause.negated |= token.word in PREVERBAL
            clause.ended |= token.word == "no-longer"
        if clause.verb or at(tokens, end).word not in ("both", "all"):
            return end
        index = end + 1


def _read_verbs(clause: Clause, tokens: list[Token]) -> int:
    index = _read_adverbs(clause, tokens, 0)
    while index < len(tokens):
        word = tokens[index].word
        base, form = ("be", Form.BASE) if word in _BE else verb_of(word) or _guess_verb(word)
        if not clause.verb and not clause.modal:
            is_tensed = not form & (Form.BASE | Form.THIRD_PERSON | Form.GERUND)
            clause.past |= is_tensed or word in _PAST_WORDS
            is_base = form == Form.BASE and base != "be" and verb_of(word) is not None
            clause.plural = is_base or word in ("are", "were")
        index += 1
        if word in english.MODALS:
            clause.modal = word
            index = _read_adverbs(clause, tokens, index)
            continue
        if at(tokens, index).word in _PARTICLES and base != "be":
            base = f"{base}_{tokens[index].word}"
            index += 1
        clause.verb = base
        if base in ("be", "have", "do"):
            index = _read_adverbs(clause, tokens, index)
        following = _next_verb(clause, tokens, index, word)
        if following is None:
            break
        index = following
    return index


def _guess_verb(word: str) -> tuple[str, int]:
    """Guess an unknown verb's form. It keeps its spelling, for the ontology to look up."""
    if word.endswith("ed") and word not in ("red", "bed", "shed"):
        return word, Form.PAST | Form.PARTICIPLE
    return word, Form.GERUND if word.endswith("ing") else Form.BASE


def _next_verb(clause: Clause, tokens: list[Token], index: int, word: str) -> int | None:
    """If the verb just read only helps another, note what it adds and say where that one is."""
    if clause.verb in ("be", "have", "do"):
        return index if _helps(clause, at(tokens, index)) else None
    token = at(tokens, index)
    if token.word == "to" and _is_infinitive(at(tokens, index + 1)):
        return index + 1 if _takes_infinitive(clause, word) else None
    if token.word.endswith("ing") and (verb_of(token.word) or token.word == "being"):
        if clause.verb in _STOPS:
            clause.ended = True
        elif clause.verb in _STARTS:
            clause.started = True
        elif clause.verb not in _CONTINUES:
            return None
        return index
    if clause.verb == "get" and token.word.endswith(("ed", "laid")):
        clause.verb, clause.started = "be", True  # "got married"
    elif word == "got" and clause.perfect:
        clause.verb, clause.perfect = "have", False
    return None


def _is_infinitive(token: Token) -> bool:
    verb = verb_of(token.word)
    is_base = verb is not None and bool(verb[1] & Form.BASE) and not token.is_capitalized
    return is_base or token.word == "be"


def _helps(clause: Clause, token: Token) -> bool:
    verb = None if token.is_capitalized and not token.text.isupper() else verb_of(token.word)
    form = verb[1] if verb else _guess_verb(token.word)[1]
    if clause.verb == "do":
        is_supported = verb is not None or clause.negated or ASKED in clause.adverbs
        return is_supported and bool(form & Form.BASE) and token.word != ""
    if clause.verb == "have":
        is_perfect = token.word == "been" or bool(form & Form.PARTICIPLE)
        clause.perfect |= is_perfect
        return is_perfect
    is_progressive = bool(form & Form.GERUND) and token.word not in nouns.PASSING_STATES
    is_progressive &= token.kind is not TIME and not token.is_capitalized
    if clause.subjects and clause.subjects[0].mentions(_TAKE_ACTIVITIES):
        return False  # "my hobby is running"
    clause.progressive |= is_progressive
    return is_progressive


def _takes_infinitive(clause: Clause, word: str) -> bool:
    if word in ("used", "use") and clause.past:
        clause.ended = True
    elif word == "going" and clause.progressive:
        clause.modal, clause.progressive = "will", False
    elif clause.verb in _DECISIONS and not clause.negated and (clause.past or clause.perfect):
        clause.decided = True
    elif clause.verb in _STARTS:
        clause.started = True
    else:
        return clause.verb in _CONTINUES
    return True


def _read_complement(clause: Clause, tokens: list[Token], index: int) -> int:
    """Read one object, adverb, time or prepositional phrase."""
    token, after = tokens[index], at(tokens, index + 1)
    if token.kind is TIME:
        clause.times.append(("", token))
        return index + 1
    if (token.word, after.word) in _REJECTIONS:
        clause.rejected, end = parse_list(tokens, index + 2)
        return end
    if token.word == "to" and _is_infinitive(after) and after.word not in _ALSO_PLACES:
        clause.purpose, _ = parse_list(tokens, index + 1)
        return index
    if token.word in english.PREPOSITIONS:
        return _read_link(clause, tokens, index)
    if token.kind is ADVERB:
        clause.adverbs.add(token.word)
        return index + 1
    if token.kind is PUNCTUATION:
        is_aside = after.kind in (ADVERB, TIME, PUNCTUATION)
        return index + (is_aside or after.word in english.PREPOSITIONS)
    if clause.links or clause.second_object:
        return index
    found, end = parse_list(tokens, index)
    clause.has_alternatives |= has_any(tokens[index:end], ("or",))
    if not clause.objects:
        clause.objects = found
        clause.negated |= token.word == "no"  # "I have no car"
    elif found:
        clause.second_object = found[0]
    return end


def _read_link(clause: Clause, tokens: list[Token], index: int) -> int:
    preposition = tokens[index].word
    start = index + 1
    while at(tokens, start).word in english.PREPOSITIONS:  # "out of", "over to", "in with"
        preposition = "from" if (preposition, tokens[start].word) in _AWAY else tokens[start].word
        start += 1
    if at(tokens, start).kind is TIME:
        clause.times.append((preposition, tokens[start]))
        return start + 1
    found, end = parse_list(tokens, start)
    clause.has_alternatives |= has_any(tokens[start:end], ("or",))
    if found:
        _undo_gapping(clause, preposition)
        clause.links.append((preposition, found))
    elif preposition == "before":
        clause.adverbs.add("previously")
    return end


def _undo_gapping(clause: Clause, preposition: str) -> None:
    """Make B an object of the verb, not of "for", in "use A for tests and B for linting"."""
    if clause.objects and clause.links and clause.links[-1][0] == preposition:
        listed = clause.links[-1][1]
        if len(listed) == 2:
            clause.objects.append(listed.pop())
