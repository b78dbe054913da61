"""Splits an asserted run of tokens into clauses, and gives each its subject."""

from collections.abc import Iterator

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.parser import nouns
from agidb._language.parser.phrases import Phrase, at, pronoun
from agidb._language.parser.syntax import (
    Clause,
    find_verb,
    is_finite_verb,
    parse_predicate,
    parse_subject,
    skip_adverbs,
)
from agidb._language.parser.tokens import ADVERB, CONTENT, TIME, Token, function_word, has_any
from agidb._language.parser.verbs import ALSO_NOUNS, Form, verb_of

_COORDINATORS = word_set("and but , then plus")
_SUBORDINATORS = word_set("since as while when after before until once where whenever")
_OPEN_CONDITIONS = word_set("when once after before until whenever")
_OCCASIONS = _OPEN_CONDITIONS | word_set("around at during in on over where while with without")
_RELATIVES = word_set("who which")
# What follows these is wished for or relayed, to the end of the run.
_OPAQUE = word_set(
    """announce ask believe claim deny doubt dream expect explain fear feel guess hope imagine
    intend lie mention plan promise propose read say suggest suppose tell think want wonder worry
    write"""
)
# What follows these is as true as they are.
_FACTIVE = word_set(
    """remember note forget know learned learnt realized realised discovered confirmed out glad
    happy sad excited thrilled announce share mention decided agreed showed shows revealed proved"""
)
# A bare verb opens a command, unless no one would give that command.
_NEVER_COMMANDS = word_set("love hate adore prefer dislike live own")
_OPEN_A_FRAGMENT = frozenset({"allergic to", "based in", "born in", "fluent in", "married to"})
_DESCRIBE_A_PERSON = word_set("living working based studying")

_BEFORE_FIRST_DAY = word_set("i just today yesterday")
_TASTES = word_set("like love hate prefer dislike enjoy speak")

_LINKS = _COORDINATORS | _SUBORDINATORS | _RELATIVES
_REWORDED = _DESCRIBE_A_PERSON | _FACTIVE | _RELATIVES | {"first"}


def clauses_of(tokens: list[Token]) -> Iterator[Clause]:
    previous: Clause | None = None
    if has_any(tokens, _REWORDED):
        tokens = _first_day_as_start(_with_verbs(tokens))
        pieces = _pieces(_without_factive(_lift_relative(tokens)))
    else:
        pieces = _pieces(tokens)
    # "When I was ten we moved to Rome" has no date to put it before the present.
    is_anecdote = "when" in dict(pieces)
    for index, (link, piece) in enumerate(pieces):
        clause = _parse(piece, link, previous)
        if clause is not None:
            clause.sentence = tokens
            is_led = index == 1 and previous is None and at(pieces[0][1], 0).word in _OCCASIONS
            is_followed = index + 1 < len(pieces) and pieces[index + 1][0] in _OCCASIONS
            clause.conditional = is_led or is_followed or (index == 1 and pieces[0][0] == "while")
        if clause is not None and clause.past and is_anecdote and not clause.times:
            previous = clause
            continue
        if clause is not None and link in _OPEN_CONDITIONS and not clause.past:
            if previous is None:
                return  # "When I live in Oslo, I cycle" says neither thing
            continue
        if clause is not None:
            yield clause
            if clause.verb in _OPAQUE and (clause.rest or not clause.objects):
                return
        elif previous is None and _is_command(piece):
            return
        previous = clause


def _without_factive(tokens: list[Token]) -> list[Token]:
    """Drop "just so you know", "remember that" or "turns out" before a clause."""
    for index, token in enumerate(tokens[:7]):
        if token.word in _FACTIVE:
            start = index + 1 + (at(tokens, index + 1).word in ("that", ","))
            before = {part.word for part in tokens[:index]}
            is_denied = "not" in before and token.word != "forget"
            is_asked = at(tokens, 0).word in english.AUXILIARIES and "not" not in before
            opens_clause = at(tokens, start).word not in english.PREPOSITIONS | english.WH_WORDS
            if opens_clause and not is_denied and not is_asked and _has_subject(tokens, start):
                return tokens[start:]
    return tokens


def _with_verbs(tokens: list[Token]) -> list[Token]:
    """Make "is a nurse living in Leeds" into "is a nurse and is living in Leeds"."""
    for index, token in enumerate(tokens[3:-2], 3):
        if token.word in _DESCRIBE_A_PERSON and tokens[index + 1].word in ("in", "at", "for"):
            start = index - (tokens[index - 1].word == ",")
            is_copula = any(part.word in ("am", "is") for part in tokens[:start])
            if is_copula and nouns.is_relation(tokens[start - 1].word):
                return [*tokens[:start], function_word("and"), function_word("is"), *tokens[index:]]
    return tokens


def _first_day_as_start(tokens: list[Token]) -> list[Token]:
    """Make "today was my first day at Globex" into "I started at Globex"."""
    said = [token.word for token in tokens[:8]]
    for index, word in enumerate(said):
        is_first_day = said[index + 1 : index + 5] == ["my", "first", "day", "at"]
        if is_first_day and word in ("was", "had") and _BEFORE_FIRST_DAY.issuperset(said[:index]):
            started = Token("started", "started", CONTENT)
            return [function_word("i"), started, *tokens[index + 4 :]]
    return tokens


def _lift_relative(tokens: list[Token]) -> list[Token]:
    """Make "Ana, who lives in Porto, owns a kayak" into two verbs with one subject."""
    for index, token in enumerate(tokens[:8]):
        if is_finite_verb(token):
            break
        if token.word == "," and at(tokens, index + 1).word in _RELATIVES:
            return tokens[:index] + tokens[index + 2 :]
    return tokens


def _has_subject(tokens: list[Token], start: int) -> bool:
    verb = find_verb(tokens, start)
    return verb is not None and bool(parse_subject(tokens[start:verb]))


def _pieces(tokens: list[Token]) -> list[tuple[str, list[Token]]]:
    """Return each clause's tokens, with the word that linked it to the one before."""
    pieces, link, start, verb = [], "", 0, None
    if at(tokens, 0).word in _SUBORDINATORS and _has_subject(tokens, 1):
        link, start = tokens[0].word, 1
    for index, token in enumerate(tokens):
        if token.word in _LINKS and index > start and _opens_clause(tokens, index):
            verb = _main_verb(tokens, start) if verb is None else verb
            if index > verb:
                pieces.append((link, tokens[start:index]))
                link, start, verb = token.word, index + 1, None
    return [*pieces, (link, tokens[start:])]


def _main_verb(tokens: list[Token], start: int) -> int:
    """Return the verb's index. Links before it are within the subject: "Ana and Bob live"."""
    start, _ = _skip_opening(tokens, start)
    verb = None if _opens_with_verb(tokens, start) else find_verb(tokens, start)
    return verb if verb and parse_subject(tokens[start:verb]) else start - 1


def _opens_clause(tokens: list[Token], index: int) -> bool:
    link = tokens[index].word
    start, _ = _skip_opening(tokens, index + 1)
    if link in _RELATIVES:
        return True
    if link in _COORDINATORS and _opens_with_verb(tokens, start):
        return True
    verb = find_verb(tokens, start)
    if verb is None or not parse_subject(tokens[start:verb]):
        return False
    # In "I like tea, jazz and Ana likes gin" the clause opens at the last link.
    inner = {token.word for token in tokens[start:verb]}
    return "and" not in inner or "i" in inner


def _opens_with_verb(tokens: list[Token], start: int) -> bool:
    start = skip_adverbs(tokens, start)
    token, after = at(tokens, start), at(tokens, start + 1)
    if token.word in english.AUXILIARIES:
        return True
    if not is_finite_verb(token) or after.word in english.AUXILIARIES or after.word == "'s":
        return False
    verb = verb_of(token.word)
    if verb is None or verb[0] not in ALSO_NOUNS or token.word.endswith("ed"):
        return after.word != ""
    is_marked = after.word in english.DETERMINERS or after.word in english.PREPOSITIONS
    is_marked |= after.word == "me"
    return is_marked or (after.kind is CONTENT and not is_finite_verb(after))


def _skip_opening(tokens: list[Token], index: int) -> tuple[int, list[tuple[str, Token]]]:
    """Pass "now" or "since 2019," before a subject, and keep the times."""
    times = []
    while True:
        token, after = at(tokens, index), at(tokens, index + 1)
        if token.kind is TIME and after.word not in ("'s", "is", "are", "was"):
            times.append((tokens[index - 1].word if index else "", token))
        elif token.word in english.PREPOSITIONS or token.word in ("starting", "effective"):
            if after.kind is not TIME and after.word not in ("of", "now"):
                return index, times
        elif not (token.kind is ADVERB or token.word in (",", "and")):
            return index, times
        index += 1


def _parse(tokens: list[Token], link: str, previous: Clause | None) -> Clause | None:
    start, times = _skip_opening(tokens, 0)
    clause = Clause([], times=times, adverbs={token.word for token in tokens[:start]})
    if "here" in clause.adverbs and at(tokens, start).word in english.AUXILIARIES:
        return None
    if link in _RELATIVES:
        clause.subjects = _antecedent(previous) if link == "who" else []
    elif previous is not None and link in _COORDINATORS and _opens_with_verb(tokens, start):
        _share_subject(clause, previous, at(tokens, skip_adverbs(tokens, start)))
    elif not _opens_with_verb(tokens, start) and (verb := find_verb(tokens, start)):
        clause.subjects = parse_subject(tokens[start:verb])
        start = verb
    elif not link:
        return _without_subject(clause, tokens[start:])
    return parse_predicate(clause, tokens[start:]) if clause.subjects else None


def _antecedent(previous: Clause | None) -> list[Phrase]:
    if previous is None or previous.rest or previous.modal:
        return []
    phrases = previous.links[-1][1] if previous.links else previous.objects
    if previous.verb == "have" and phrases and nouns.is_relation(phrases[-1].head):
        return [Phrase(phrases[-1].core[-1:], owner=previous.subjects[0])]
    return [phrase for phrase in phrases[-1:] if phrase.is_name or phrase.owner]


def _share_subject(clause: Clause, previous: Clause, first: Token) -> None:
    verb = verb_of(first.word)
    if first.word not in english.AUXILIARIES and verb and verb[1] & Form.BASE:
        if previous.rest or previous.negated or previous.progressive:
            return  # "I need to quit and join Acme" may be one verb phrase
        clause.modal, clause.ended = previous.modal, previous.ended
        clause.past = previous.past and previous.ended
        clause.ended &= "now" not in clause.adverbs
        clause.past &= clause.ended
    elif previous.modal and first.word not in english.AUXILIARIES:
        clause.modal = previous.modal
    # With a verb among what was not parsed, this one may belong to another subject.
    if "now" in clause.adverbs or not any(map(is_finite_verb, previous.rest[2:])):
        clause.subjects = previous.subjects


def _without_subject(clause: Clause, tokens: list[Token]) -> Clause | None:
    """Read a note such as "Moved to Berlin" or "allergic to nuts" as the speaker's own."""
    clause.subjects = [pronoun("i")]
    said = [token.word for token in tokens]
    is_fan = "fan" in said[:4] and not any(map(is_finite_verb, tokens))
    is_noted = "allergy" in said[:4] and parse_subject(tokens) and not has_any(tokens, ("'s",))
    if is_noted and (said[-1] == "allergy" or said[said.index("allergy") + 1] == "to"):
        return parse_predicate(clause, [function_word("have"), *tokens])
    if is_fan or " ".join(said[skip_adverbs(tokens, 0) :][:2]) in _OPEN_A_FRAGMENT:
        tokens = [function_word("am"), *tokens]
        return parse_predicate(clause, tokens)
    if at(tokens, 0).word.endswith("ing") and verb_of(tokens[0].word):
        if {"now", "currently", "still"}.isdisjoint(clause.adverbs | {t.word for t in tokens}):
            return None
        clause.progressive = True
    elif _is_command(tokens) or not _opens_with_verb(tokens, 0) or _is_inverted(tokens):
        return None
    parse_predicate(clause, tokens)
    is_about_work = clause.verb in ("work", "live")
    if tokens[0].word.endswith("s") and not is_about_work and clause.verb not in _TASTES:
        return None  # "Uses Redis for caching" describes something else
    is_heading = clause.verb == "recommend"  # "Recommended reading"
    return None if is_heading or any(map(is_finite_verb, clause.rest[:1])) else clause


def _is_inverted(tokens: list[Token]) -> bool:
    first = tokens[0].word
    is_denial = first in ("can", "do") and at(tokens, 2).word in ("stand", "like")
    return first in english.AUXILIARIES and not is_denial


def _is_command(tokens: list[Token]) -> bool:
    first = at(tokens, skip_adverbs(tokens, 0)).word
    verb = verb_of(first)
    if verb is None or first in _NEVER_COMMANDS or first in english.AUXILIARIES:
        return False
    is_terse = f"{first} {at(tokens, 1).word}" in ("work at", "work as", "work for", "call me")
    return bool(verb[1] & Form.BASE) and first != "quit" and not is_terse
