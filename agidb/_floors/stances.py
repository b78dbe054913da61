"""Whether a text is for a belief or against it: by wording, by facts, or by the user's judge."""

import functools
import warnings
from collections.abc import Iterable, Sequence

from agidb._arguments.moments import LATEST
from agidb._context import Context
from agidb._encode.lexical import LexicalEncoder
from agidb._extract.ontology import Ontology
from agidb._facts.keys import key_terms
from agidb._facts.paraphrase import LONGEST, Reading, agreement, reading_of
from agidb._facts.timeline import Timeline
from agidb._floors.learning import Learner
from agidb._store.claims import ClaimRow
from agidb.errors import ExtractionWarning, InputError
from agidb.types.beliefs import Judge

RELATED = 0.25  # the least similarity of prefixes at which facts, or a judge, are consulted

_OPPOSITES_DIFFER_BY = 0.12


def checked_judge(judge: object) -> Judge | None:
    if judge is None or callable(judge):
        return judge
    raise InputError("judge must be a function of (claim, text) that returns True, False or None")


class Stances:
    def __init__(self, context: Context, judge: Judge | None) -> None:
        self._context, self.judge = context, judge
        is_lexical = isinstance(context.signer.encoder, LexicalEncoder)
        self.alike = 0.5 if is_lexical else 0.58
        """The least similarity of two paraphrases' prefixes."""
        self.opposed = self.alike - _OPPOSITES_DIFFER_BY
        self.triples = functools.lru_cache(maxsize=1 << 14)(self._triples)

    def reading(self, text: str | None, speaker: str | None) -> Reading | None:
        return reading_of(text, self._context.first_person(speaker)) if text else None

    def by_wording(
        self, claim: Reading | None, text: Reading | None, similarity: float
    ) -> bool | None:
        verdict = agreement(claim, text) if claim and text and similarity >= self.opposed else None
        return None if verdict and similarity < self.alike else verdict

    def by_judge(self, claim: str, text: str) -> bool | None:
        """A judge that fails costs its verdict, and nothing else."""
        if self.judge is None:
            return None
        try:
            verdict = self.judge(claim, text)
            if verdict not in (True, False, None):
                raise TypeError(f"it returned {type(verdict).__name__}, not True, False or None")
        except Exception as error:
            message = f"the judge failed, so a belief was left as it was: {error!r}"
            warnings.warn(message, ExtractionWarning, stacklevel=2)
            return None
        return None if verdict is None else bool(verdict)

    def _triples(self, text: str, speaker: str | None, ontology: Ontology) -> tuple[ClaimRow, ...]:
        """What a belief would state as facts, if it were one."""
        if len(text) > LONGEST:
            return ()
        context = self._context
        learner = Learner(context, "builtin", ontology)
        lesson = learner.lesson(text, context.calendar.now(), speaker, None, ())
        rest = {"seq": 0, "id": "", "episode": 0, "known_from": 0, "known_to": LATEST}
        blank = dict.fromkeys(ClaimRow._fields) | rest
        return tuple(ClaimRow._make((blank | one._asdict()).values()) for one in lesson.claims)


def by_facts(timeline: Timeline, held: Sequence[ClaimRow], said: Iterable[ClaimRow]) -> bool | None:
    """Against if it contradicts any part of the belief, and for it if it states every part."""
    parts, said = [part for part in held if not part.is_implied], list(said)
    if any(_denies(timeline, claim, part) for part in parts for claim in said):
        return False
    stated = {timeline.value(claim) for claim in said if not claim.is_implied}
    return (bool(parts) and all(timeline.value(part) in stated for part in parts)) or None


def _denies(timeline: Timeline, claim: ClaimRow, part: ClaimRow) -> bool:
    """Saying the same more fully, as "9am" and "9am sharp" do, is no objection."""
    if timeline.names.root(claim.subject_key) != timeline.names.root(part.subject_key):
        return False
    one, other = set(key_terms(claim.object_key)), set(key_terms(part.object_key))
    is_fuller = claim.negated == part.negated and (one <= other or other <= one)
    return not is_fuller and timeline.contradicts(claim, part)
