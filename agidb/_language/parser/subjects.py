"""Finds where a clause's subject ends and its verbs begin, and parses the subject."""

from agidb._language.parser import nouns, words
from agidb._language.parser.phrases import Phrase, at, parse_list
from agidb._language.parser.tokens import Kind, Token
from agidb._language.parser.verbs import ALSO_NOUNS, Form, verb_of
from agidb._language.word_sets import word_set

PREVERBAL = words.NEGATIONS | {"no-longer"}
_FINITE_AUXILIARIES = words.AUXILIARIES - {"be", "been", "being"}
_FINITE = Form.BASE | Form.THIRD_PERSON | Form.PAST
_SUBJECT_LINKS = word_set("for of at in on to with from")
_CAN_END_SUBJECT = word_set("i me this that")
_LONGEST_SUBJECT = 14


def skip_adverbs(tokens: list[Token], index: int) -> int:
    while (token := at(tokens, index)).kind is Kind.ADVERB or token.word in PREVERBAL:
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
    """Where the verb phrase begins, if a subject begins at `start`."""
    if at(tokens, start).word in words.SUBJECT_PRONOUNS:
        after = start + 1 + (at(tokens, start + 1).word in ("both", "all"))
        verb = at(tokens, skip_adverbs(tokens, after))
        is_verb = verb.kind is Kind.CONTENT or is_finite_verb(verb)
        if is_verb or at(tokens, start + 1).word != "and":
            return start + 1 if is_verb else None
    doubtful = None
    for index in range(start + 1, min(len(tokens), start + _LONGEST_SUBJECT)):
        token, before = tokens[index], tokens[index - 1]
        if before.kind is Kind.FUNCTION and before.word not in _CAN_END_SUBJECT:
            continue
        verb = at(tokens, skip_adverbs(tokens, index))
        if verb.word in _FINITE_AUXILIARIES:
            return index
        if _agrees(verb, tokens[start:index]):
            if not _could_be_noun(verb):
                return index
            doubtful = doubtful or index
        elif token.kind is not Kind.CONTENT and (doubtful or not _may_be_in_subject(token)):
            break
    return doubtful


def _may_be_in_subject(token: Token) -> bool:
    if token.kind in (Kind.ADVERB, Kind.TIME, Kind.QUOTED):
        return True
    word = token.word
    is_marker = word in words.ARTICLES or word in words.POSSESSIVES or word in _SUBJECT_LINKS
    return is_marker or word in ("'s", "and", ",", "(", ")")


def _agrees(token: Token, subject: list[Token]) -> bool:
    verb = verb_of(token.word)
    if verb is None:  # an unknown verb shows itself by its ending, after a name
        is_inflected = token.word.endswith(("ed", "s")) and token.text.islower()
        is_after_name = len(subject) == 1 and subject[0].is_capitalized
        return token.kind is Kind.CONTENT and is_inflected and is_after_name
    if not is_finite_verb(token):
        return False
    if verb[1] & (Form.THIRD_PERSON | Form.PAST):
        return True
    last = subject[-1].word
    is_plural = nouns.singular(last) != last or last in ("children", "people", "team", "family")
    return is_plural or any(part.word == "and" for part in subject)


def _could_be_noun(token: Token) -> bool:
    verb = verb_of(token.word)
    return verb is None or (verb[0] in ALSO_NOUNS and not token.word.endswith("ed"))


def parse_subject(tokens: list[Token]) -> list[Phrase]:
    """The subjects, or none if the tokens are more than noun phrases."""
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
