"""Reads a question as a statement with a gap, so that both name the same subject and predicate."""

from collections.abc import Iterator
from dataclasses import field
from itertools import islice

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.ontology import Ontology
from agidb._language.parser import nouns
from agidb._language.parser.entities import References
from agidb._language.parser.mood import without_lead_in
from agidb._language.parser.phrases import Phrase, at, attribute_of, parse_phrase
from agidb._language.parser.readings import read
from agidb._language.parser.statements import GAP, TIME_GAP, Aspect, Statement, is_gap
from agidb._language.parser.syntax import (
    ASKED,
    Clause,
    is_finite_verb,
    parse_predicate,
    parse_subject,
)
from agidb._language.parser.time_phrases import fold_times
from agidb._language.parser.tokens import Kind, Token, function_word, sentences
from agidb._language.parser.verbs import Form, verb_of
from agidb.types._frozen import frozen

_MAX_CUE_CHARACTERS = 200
_MAX_SUBJECT_WORDS = 7
_REQUESTS = word_set("please tell remind me do you know remember can could again")
_KINDS = {
    **nouns.TECHNOLOGIES,
    "language": nouns.TECHNOLOGIES["language"] | nouns.LANGUAGES,
    "db": nouns.TECHNOLOGIES["database"],
    "provider": nouns.TECHNOLOGIES["cloud"],
    "tool": nouns.TECHNOLOGY,
    "pet": nouns.PETS,
    "sport": nouns.GAMES,
    "instrument": nouns.GAMES,
    "food": nouns.FOODS,
    "drink": nouns.DRINKS,
}
# Kinds that every object of the predicate is of.
_IMPLIED_KINDS = {
    "lives_in": word_set("city town place"),
    "comes_from": word_set("city town country"),
    "born_in": word_set("city town"),
    "located_in": word_set("city room"),
    "works_at": word_set("company firm employer"),
    "studies_at": nouns.SCHOOLS,
    "graduated_from": nouns.SCHOOLS,
    "drives": word_set("car vehicle"),
    "speaks": word_set("language"),
    "written_in": word_set("language"),
    "takes": word_set("medication medicine med drug"),
    "studies": word_set("subject"),
    "teaches": word_set("subject"),
    "works_on": word_set("project"),
}
_KNOWN_KINDS = frozenset({None, *_KINDS}).union(*_IMPLIED_KINDS.values())
_ANSWERABLE = word_set("who whom what where when") | {"how much", "how old", ""}
_OCCASIONAL = word_set("does drinks eats has met owns plays recommends visited wears")
_PLACES = word_set(
    """lives_in comes_from born_in works_at studies_at located_in runs_on graduated_from visited
    volunteers_at"""
)

_TIME_LINKS = word_set("in on at during before since")
_JOB_QUESTIONS = (["do"], ["do", "for", "work"])


@frozen
class ParsedQuestion:
    """A pattern over facts. None is the part that is asked for."""

    subject: str | None
    predicate: str
    object: str | None
    negated: bool = False
    past: bool = False
    kind: str | None = field(default=None, compare=False)
    """The "database" of "which database do we use", when the predicate does not imply it."""

    def accepts(self, answer: str) -> bool:
        """Return whether a fact's object is of the kind that was asked for."""
        if self.kind is None:
            return True
        members = _KINDS[self.kind] | {self.kind}
        return any(nouns.is_among(word, members) for word in answer.lower().split())


def parse_question(cue: str, speaker: str, ontology: Ontology) -> ParsedQuestion | None:
    """Return the fact that would answer `cue`, or None if no single fact would."""
    said = list(islice(sentences(cue), 2)) if len(cue) <= _MAX_CUE_CHARACTERS else []
    if len(said) != 1:
        return None
    tokens = _without_request([token for token in fold_times(said[0]) if token.word != "?"])
    asked, kind, tokens = _split_question_word(tokens)
    if asked not in _ANSWERABLE or kind not in _KNOWN_KINDS:
        return None
    if asked == "what" and any(token.word == "owe" for token in tokens[:-1]):
        asked = "how much"  # "What does Bob owe Carla?"
    for clause in _declaratives(asked, tokens):
        # The links of a passive, whose verb is "be", are counted once it is made active.
        if clause.verb != "be" and not _is_simple(clause):
            continue
        understood, found = read(clause, ontology)
        if len(found) == 1 and _is_simple(understood) and _answers(found[0], understood, asked):
            return _question(found[0], understood, kind, References(speaker), ontology)
    return None


def _without_request(tokens: list[Token]) -> list[Token]:
    """Drop "can you remind me" and the like."""
    tokens = without_lead_in(tokens) if at(tokens, 0).word not in ("what", "the") else tokens
    length = next((i for i, token in enumerate(tokens) if token.word not in _REQUESTS), 0)
    is_request = any(token.word in ("me", "you") for token in tokens[:length])
    return tokens[length:] if is_request else tokens


def _split_question_word(tokens: list[Token]) -> tuple[str, str | None, list[Token]]:
    """Split off what is asked ("where", "how much", "" for yes or no), and of what kind."""
    first, second = at(tokens, 0).word, at(tokens, 1).word
    if first == "how":
        return f"how {second}", None, tokens[2 + (at(tokens, 2).word == "money") :]
    if first not in english.WH_WORDS:
        parsed = parse_phrase(tokens, 0)
        if parsed and parsed[1] == len(tokens) > 1 and attribute_of(parsed[0]):  # "my address"
            return "what", None, [function_word("is"), *tokens]
        return "", None, tokens
    if first not in ("what", "which"):
        return first, None, tokens[1:]
    if second in ("time", "day", "date") and at(tokens, 2).word in english.AUXILIARIES:
        return "when", None, tokens[2:]
    end = 1
    while at(tokens, end).kind is Kind.CONTENT and not (end == 1 and _is_verb(tokens, end)):
        end += 1
    return "what", nouns.singular(tokens[end - 1].word) if end > 1 else None, tokens[end:]


def _is_verb(tokens: list[Token], index: int) -> bool:
    return is_finite_verb(tokens[index]) and at(tokens, index + 1).word not in english.AUXILIARIES


def _declaratives(asked: str, tokens: list[Token]) -> Iterator[Clause]:
    """Yield the statements that the question could have been made from."""
    if not tokens:
        return
    if tokens[0].word not in english.AUXILIARIES:
        yield from _uninverted(asked, tokens)
        return
    verbs = tokens[: 2 if at(tokens, 1).word == "not" else 1]
    rest = tokens[len(verbs) :]
    for cut in range(min(len(rest), _MAX_SUBJECT_WORDS), 0, -1):
        ends_subject = cut == len(rest) or rest[cut].word != "'s"
        if verbs[0].word in ("do", "does", "did"):
            ends_subject = any(verb_of(t.word) or t.word == "like" for t in rest[cut : cut + 2])
            ends_subject |= cut == 1
        if (
            ends_subject
            and not _is_participle(rest[cut - 1])
            and (subjects := parse_subject(rest[:cut]))
        ):
            yield from _gapped(asked, subjects, verbs + rest[cut:])
    if asked in ("who", "what"):
        yield _clause([Phrase([GAP])], tokens)


def _is_participle(token: Token) -> bool:
    verb = verb_of(token.word)
    is_verb = verb is not None and not verb[1] & (Form.BASE | Form.THIRD_PERSON)
    is_verb &= token.word not in nouns.EVENTS and not token.is_capitalized
    return is_verb or token.word in ("born", "based", "located")


def _uninverted(asked: str, tokens: list[Token]) -> Iterator[Clause]:
    """Read "where I live" and "who works at Acme"."""
    if asked and tokens[0].word in english.SUBJECT_PRONOUNS and tokens[1:]:
        yield from _gapped(asked, [Phrase(tokens[:1])], tokens[1:])
    elif asked in ("who", "what"):
        yield _clause([Phrase([GAP])], tokens)


def _gapped(asked: str, subjects: list[Phrase], predicate: list[Token]) -> Iterator[Clause]:
    end = len(predicate)
    while end > 1 and predicate[end - 1].kind in (Kind.TIME, Kind.ADVERB):
        end -= 1 + (predicate[end - 1].kind is Kind.TIME and predicate[end - 2].word in _TIME_LINKS)
    end -= end > 1 and predicate[end - 1].word == "before"
    body, tail = predicate[:end], predicate[end:]
    said = [token.word for token in body]
    if asked == "what" and (
        said[-4:] == ["do", "for", "a", "living"] or said[1:] in _JOB_QUESTIONS
    ):
        body = [body[0], function_word("work"), function_word("as")]
    for filler in _fillers(asked, said[-1], subjects[0]):
        yield _clause(subjects, body + filler + tail)


def _fillers(asked: str, last: str, subject: Phrase) -> list[list[Token]]:
    """Return the tokens that may stand where the answer would."""
    if asked == "" or (asked == "how much" and last not in ("cost", "is")):
        return [[]]
    if asked == "how old":
        return [[Token("0", "0", Kind.CONTENT)]]
    if asked == "when":
        return [[function_word("on"), TIME_GAP] if last == "due" else [TIME_GAP]]
    if asked == "how much":
        return [[GAP]] if last == "cost" or attribute_of(subject) else []
    if asked != "where" or last in english.PREPOSITIONS:
        return [[GAP]]
    links = (
        ("at",) if last in ("work", "working", "study", "studying") else ("in", "at", "on", "to")
    )
    return [[function_word(link), GAP] for link in links]


def _clause(subjects: list[Phrase], predicate: list[Token]) -> Clause:
    return parse_predicate(Clause(subjects, adverbs={ASKED}), predicate)


def _answers(statement: Statement, clause: Clause, asked: str) -> bool:
    if clause.modal not in ("", "can") or statement.object is None:
        return False
    is_occasion = clause.times or (clause.past and statement.aspect is Aspect.STATE)
    if is_occasion and statement.predicate in _OCCASIONAL:
        return False  # what I eat does not tell what I ate yesterday
    if asked == "how old":
        return statement.predicate == "age"
    has_gap = is_gap(statement.subject) != is_gap(statement.object)
    if asked == "how much" and not has_gap:
        return statement.predicate == "owes"
    if asked == "where":
        return has_gap and statement.predicate in _PLACES
    if asked == "when":
        return has_gap and statement.object.is_time
    # "Who is Ana?" asks for more than one fact holds.
    is_open = statement.predicate in ("is", "name") and not attribute_of(clause.subjects[0])
    return has_gap == bool(asked) and not (has_gap and is_open)


def _is_simple(clause: Clause) -> bool:
    """Return whether one fact can cover a question, unlike "What does Ana like about Porto?"."""
    objects = 0 if clause.verb == "be" else len(clause.objects)
    return objects + len(clause.links) <= 1 and not clause.rest and clause.second_object is None


def _question(
    statement: Statement,
    clause: Clause,
    kind: str | None,
    references: References,
    ontology: Ontology,
) -> ParsedQuestion | None:
    assert statement.object is not None
    asks_subject = is_gap(statement.subject)
    asks_object = is_gap(statement.object) or statement.object.text == "0"
    subject = None if asks_subject else references.subject(statement.subject)
    thing = None if asks_object else references.object(statement.object)
    if (subject is None) != asks_subject or (thing is None) != asks_object:
        return None  # "she" means nothing in a cue
    if kind in _IMPLIED_KINDS.get(statement.predicate, ()):
        kind = None
    if GAP.text in f"{subject}{thing}" or (kind is not None and kind not in _KINDS):
        return None
    known = ontology.lookup(statement.predicate)
    # "Did I move?" asks about the present, and "did I live?" about the past.
    is_past = clause.past and statement.aspect is Aspect.STATE
    negated = statement.negated != (clause.negated or (clause.ended and not is_past))
    name = known.name if known else statement.predicate
    return ParsedQuestion(subject, name, thing, negated, is_past, kind)
