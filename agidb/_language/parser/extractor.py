"""The built-in extractor: the stages of the parser, joined."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime

from agidb._base.patterns import lazy_pattern
from agidb._language.ontology import Ontology
from agidb._language.parser.clauses import clauses_of
from agidb._language.parser.endings import (
    ENDING_CUES,
    breakups_in,
    called_off,
    cancellations_in,
    staying,
    with_decision_as_plan,
    without_closing,
)
from agidb._language.parser.entities import References, names_in, typed
from agidb._language.parser.mood import Hedged, asserted_parts
from agidb._language.parser.readings import read, roles_in
from agidb._language.parser.statements import Statement
from agidb._language.parser.syntax import Clause
from agidb._language.parser.time_phrases import fold_times
from agidb._language.parser.tokens import Token, has_any, sentences
from agidb._language.parser.validity import GUESS, Validity, is_guess, is_restricted, validity_of
from agidb.types.extraction import Claim, Entity, Extraction, StatedBelief, Utterance

IsOwn = Callable[[str, int, int], bool]
"""Whether the sentence between two positions of a text is the speaker's own, meant literally."""

# A longer run without a stop is not prose. The cap also keeps the parser's look-ahead linear.
_MAX_SENTENCE_TOKENS = 100
# Below a caller's own facts, which are certain.
_CONFIDENCE = 0.9
# These take back a whole short remark. In a long text there is no telling how much they cover.
_UNREAL = lazy_pattern(
    r"\b(in (my|a) dream\b(?! \w*(job|house|home))|(just|only) (kidd|jok)ing|jk\b)", re.I
)
_MAX_JOKE_CHARACTERS = 300


class BuiltinExtractor:
    """Finds claims, names and hedged beliefs in English, by rule. Safe to share between threads."""

    def __init__(self, ontology: Ontology | None = None, is_own: IsOwn | None = None) -> None:
        """Make the extractor.

        Args:
            ontology: The predicates to recognise. Default: the built-in ones.
            is_own: Called with the text and the two ends of each sentence that says something of
                the speaker. It returns whether the sentence is the speaker's own and meant
                literally.
        """
        self._ontology, self._is_own = ontology or Ontology(), is_own

    @property
    def name(self) -> str:
        """The name in the provenance of its facts, which is "builtin"."""
        return "builtin"

    def extract(self, utterance: Utterance) -> Extraction:
        """Return the claims, names and hedged beliefs in an utterance.

        Args:
            utterance: The text, with its time and speaker.
        """
        references = References(utterance.speaker)
        claims: list[Claim] = []
        names: list[Entity] = []
        beliefs: list[StatedBelief] = []
        for tokens in sentences(utterance.text):
            sentence = fold_times(tokens)
            names += names_in(sentence)
            stated, hedged = self._read(sentence, references, utterance)
            if (stated or hedged) and self._is_borrowed(utterance, tokens, stated, hedged):
                references.forget()
            else:
                claims += stated
                beliefs += hedged
        if (
            claims
            and len(utterance.text) <= _MAX_JOKE_CHARACTERS
            and _UNREAL.search(utterance.text)
        ):
            claims = []
        claims = list(dict.fromkeys(claims))
        return Extraction(tuple(claims), typed(names, claims), tuple(dict.fromkeys(beliefs)))

    def _read(
        self, sentence: list[Token], references: References, utterance: Utterance
    ) -> tuple[list[Claim], list[StatedBelief]]:
        claims: list[Claim] = []
        beliefs: list[StatedBelief] = []
        parts = list(asserted_parts(sentence)) if len(sentence) <= _MAX_SENTENCE_TOKENS else []
        if not parts:
            references.forget()
        for part in parts:
            if not isinstance(part, Hedged):
                claims += self._claims(part.tokens, references, utterance.at)
                continue
            references.forget()
            if part.confidence:
                holder = part.holder or utterance.speaker
                beliefs.append(StatedBelief(holder, part.text, part.confidence))
        return claims, beliefs

    def _is_borrowed(
        self, said: Utterance, tokens: list[Token], claims: list[Claim], beliefs: list[StatedBelief]
    ) -> bool:
        """Return whether a sentence's "I" is in words that are pasted, made up or figurative."""
        names = [name for claim in claims for name in (claim.subject, claim.object)]
        is_personal = any(name.partition("'s ")[0] == said.speaker for name in names)
        if self._is_own is None or not (is_personal or beliefs):
            return False
        return not self._is_own(said.text, tokens[0].start, tokens[-1].end)

    def _claims(self, tokens: list[Token], references: References, now: datetime) -> list[Claim]:
        claims: list[Claim] = []
        is_understood = False
        if may_end := has_any(tokens, ENDING_CUES):
            tokens = with_decision_as_plan(without_closing(tokens))
        for clause in clauses_of(tokens):
            references.replace_it(clause)
            references.replace_there(clause)
            for statement, validity in self._valid_statements(clause, now):
                for claim in self._named(statement, validity, references):
                    is_sure = not is_guess(statement, clause)
                    claims.append(claim if is_sure else replace(claim, confidence=GUESS))
            references.note(clause)
            is_understood = True
        for statement, dated in breakups_in(tokens) if may_end else ():
            if parted := validity_of(statement, dated, now):
                claims += self._named(statement, parted, references)
        for statement in cancellations_in(tokens) if may_end else ():
            claims += self._named(statement, Validity(statement.negated), references)
        if not is_understood:
            references.forget()
        return claims

    def _valid_statements(
        self, clause: Clause, now: datetime
    ) -> Iterator[tuple[Statement, Validity]]:
        for aside in (*roles_in(clause), *staying(clause)):
            yield aside, Validity(negated=False)
        understood, statements = read(clause, self._ontology)
        for statement in statements:
            cancelled = called_off(statement, understood)
            validity = (
                Validity(cancelled.negated)
                if cancelled
                else validity_of(statement, understood, now)
            )
            is_denial = cancelled or (validity and validity.negated)
            if validity and not (is_denial and is_restricted(statement, understood, statements)):
                yield cancelled or statement, validity

    def _named(
        self, statement: Statement, validity: Validity, references: References
    ) -> Iterator[Claim]:
        subject = references.subject(statement.subject)
        thing = "" if statement.object is None else references.object(statement.object)
        if subject and thing is not None and subject != thing:
            known = self._ontology.lookup(statement.predicate)
            predicate = known.name if known else statement.predicate
            yield Claim(
                subject,
                predicate,
                thing,
                validity.negated,
                _CONFIDENCE,
                validity.start,
                validity.end,
            )
