"""Estimating an update from words alone, and wording a claim for the judge."""

from collections.abc import Sequence

from agidb._encode import ngrams
from agidb._encode.model_catalog import MULTILINGUAL
from agidb._encode.words import terms_of
from agidb._floors.semantic.facts.replacement import announces_change
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.facts.void_claims import is_guess
from agidb._language.paraphrase import circumstances
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.verdicts import LIKELY, PLAUSIBLE
from agidb.types.extraction import Claim

# Words tell an update from a look-alike far less well than the judge, so they must say more.
_PLAUSIBLE, _LIKELY = 0.1, 0.65
_NEAR = 0.2  # to the statement and the cue; the words that were learned are English alone


def chance_by_words(encoder: str, earlier: str, later: str, similarities: Sequence[float]) -> float:
    """Return the chance that `later` replaces `earlier`, on a verdict's scale, up to `LIKELY`.

    Denying it for some occasions ("not on Fridays") replaces nothing.
    """
    chance = ngrams.replaces(encoder, earlier, later, similarities)
    if encoder == MULTILINGUAL.name and sum(similarities[:2]) / 2 >= _NEAR:
        chance = max(chance, _PLAUSIBLE)
    if chance < _PLAUSIBLE:
        return PLAUSIBLE * chance / _PLAUSIBLE
    if occasions := circumstances(later):
        said = set(terms_of(earlier))
        if occasions - said and said.issubset(terms_of(later)):
            return 0
    share = (chance - _PLAUSIBLE) / (_LIKELY - _PLAUSIBLE)
    return min(PLAUSIBLE + share * (LIKELY - PLAUSIBLE), LIKELY)


def uncued_chance(encoder: str, earlier: str, later: str, similarity: float) -> float:
    """Return `chance_by_words` where no cue has brought the two texts together.

    Unless they are on one topic, the later must then sound very much like news.
    """
    chance = chance_by_words(encoder, earlier, later, (similarity, similarity, 1.0))
    is_related = similarity >= _NEAR or not set(terms_of(earlier)).isdisjoint(terms_of(later))
    return chance if is_related or chance >= LIKELY else 0


def hold_together(timeline: Timeline, earlier: int, later: EpisodeRow) -> bool:
    """Return whether the claims already settle a pair, or show that it only lengthens a list."""
    if timeline.relates(earlier, later.seq):
        return True
    return not announces_change(later.text) and any(
        new.relation == old.relation and new.object_key != old.object_key and not is_guess(new)
        for old, new in timeline.pairs(earlier, later.seq)
    )


def claim_as_text(claim: Claim | ClaimRow, speaker: str) -> str:
    """Word a claim as "I lives in Leeds", the form that the judge was trained on."""
    subject = "I" if claim.subject == speaker else claim.subject.replace(f"{speaker}'s", "my")
    words = (subject, "not" * claim.negated, claim.predicate.replace("_", " "), claim.object)
    return " ".join(filter(None, words))
