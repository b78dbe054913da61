"""Whether a text is for a belief or against it: by wording, by facts, or by the user's judge."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agidb._base.instants import LATEST
from agidb._base.warn import warn
from agidb._context import Context
from agidb._encode.lexical import LexicalEncoder
from agidb._floors.record_search import DETAIL_BYTES, LANE_BYTES, PREFIX_BYTES, rows_of
from agidb._floors.semantic.facts.extraction import ClaimExtractor
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._kernel.alike import lane_similarities
from agidb._language.name_keys import key_terms
from agidb._language.ontology import Ontology
from agidb._language.paraphrase import LONGEST, Reading, agreement, reading_of
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.records import SignedText
from agidb.errors import ExtractionWarning
from agidb.types.beliefs import Judge

RELATED = 0.25  # the least similarity of prefixes at which facts, or a judge, are consulted

# With other words, both the whole and each word of one text must be this near to the other.
_REWORDED, _SYNONYM = 0.66, 0.43


class SignedStatement(NamedTuple):
    """A statement of one passage, with its parse and its signature."""

    reading: Reading
    prefix: bytes
    detail: bytes

    def similarity(self, other: "SignedStatement") -> float:
        differing = (int.from_bytes(self.prefix) ^ int.from_bytes(other.prefix)).bit_count()
        return 1 - differing / (4 * PREFIX_BYTES)

    def worst_word(self, other: "SignedStatement") -> float:
        lanes, theirs = rows_of(self.detail, LANE_BYTES), rows_of(other.detail, DETAIL_BYTES)
        return float(lane_similarities(lanes, theirs).min())


class Stances:
    """Decides whether a text is for a belief (True), against it (False) or neither (None)."""

    def __init__(self, context: Context, judge: Judge | None) -> None:
        self._context, self.judge = context, judge
        self._knows_meaning = not isinstance(context.signer.encoder, LexicalEncoder)
        self.alike = 0.55 if self._knows_meaning else 0.44
        """The least similarity of the prefixes of two paraphrases, or of two opposites."""
        self.triples = functools.lru_cache(maxsize=1 << 14)(self._triples)

    def reading(self, text: str | None, speaker: str | None) -> Reading | None:
        return reading_of(text, self._context.first_person(speaker)) if text else None

    def said(self, signed_text: SignedText, speaker: str | None) -> SignedStatement | None:
        reading = self.reading(signed_text.text, speaker)
        is_brief = len(signed_text.prefixes) == PREFIX_BYTES
        return (
            SignedStatement(reading, signed_text.prefixes, signed_text.details)
            if reading and is_brief
            else None
        )

    def by_wording(self, one: SignedStatement | None, other: SignedStatement | None) -> bool | None:
        if not one or not other or (similarity := one.similarity(other)) < self.alike:
            return None

        def encoder_agrees() -> bool:
            return (
                self._knows_meaning
                and similarity >= _REWORDED
                and max(one.worst_word(other), other.worst_word(one)) >= _SYNONYM
            )

        return agreement(one.reading, other.reading, encoder_agrees)

    def by_judge(self, claim: str, text: str) -> bool | None:
        """Ask the user's judge. If it fails, warn and give no verdict."""
        if self.judge is None:
            return None
        try:
            verdict = self.judge(claim, text)
            if verdict not in (True, False, None):
                raise TypeError(f"it returned {type(verdict).__name__}, not True, False or None")
        except Exception as error:
            message = f"the judge failed, so its verdict was done without: {error!r}"
            warn(message, ExtractionWarning)
            return None
        return None if verdict is None else bool(verdict)

    def _triples(self, text: str, speaker: str | None, ontology: Ontology) -> tuple[ClaimRow, ...]:
        """Extract the facts that a belief's words would state."""
        if len(text) > LONGEST:
            return ()
        context = self._context
        claim_extractor = ClaimExtractor(context, "builtin", ontology)
        extracted = claim_extractor.extract(text, context.calendar.now(), speaker, None, ())
        rest = {"seq": 0, "id": "", "episode": 0, "known_from": 0, "known_to": LATEST}
        blank = dict.fromkeys(ClaimRow._fields) | rest
        return tuple(ClaimRow._make((blank | one._asdict()).values()) for one in extracted.claims)


def by_facts(timeline: Timeline, held: Sequence[ClaimRow], said: Iterable[ClaimRow]) -> bool | None:
    """Return False if `said` contradicts any part of a belief, and True if it states them all."""
    parts, said = [part for part in held if not part.is_implied], list(said)
    if any(_denies(timeline, claim, part) for part in parts for claim in said):
        return False
    stated = {timeline.value(claim) for claim in said if not claim.is_implied}
    return (bool(parts) and all(timeline.value(part) in stated for part in parts)) or None


def _denies(timeline: Timeline, claim: ClaimRow, part: ClaimRow) -> bool:
    """Whether a claim contradicts a part. A fuller form, as "9am sharp" of "9am", does not."""
    if timeline.names.root(claim.subject_key) != timeline.names.root(part.subject_key):
        return False
    one, other = set(key_terms(claim.object_key)), set(key_terms(part.object_key))
    is_fuller = claim.negated == part.negated and (one <= other or other <= one)
    return not is_fuller and timeline.contradicts(claim, part)
