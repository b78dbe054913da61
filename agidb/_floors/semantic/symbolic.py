"""`db.symbolic`: between triples and hypervectors, in both directions."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._base import arguments
from agidb._base.keywords import strict_keywords
from agidb._context import Context
from agidb._floors.semantic.facts.api import pattern_keys
from agidb._floors.semantic.facts.structure import BITS, ROLES, fit, similarities, structure
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._kernel import algebra
from agidb._kernel.symbols import bundle, symbol
from agidb._language.name_keys import name_key
from agidb._store.tables import claims, concepts, episodes
from agidb.errors import InputError, LimitError
from agidb.types.facts import BlendedMatch, Fact, Triple
from agidb.types.recall import Recall

MAX_TRIPLES = 12

# Chance similarity has a deviation of 1/sqrt(8192) = 0.011, and a filler of one among 12 triples
# scores 0.11. This lies 5.8 deviations above the one and 4 below the other.
_CLEAR_SIMILARITY = 0.064
_CLEANUP_ROWS = 4096
_MAX_REMEMBERED = 65_536


class Symbolic:
    """Facts as hypervectors, and searches that combine a pattern of facts with a cue."""

    def __init__(self, context: Context, vocabulary: Vocabulary, recall: Callable[..., Recall]):
        self._context, self._vocabulary, self._recall = context, vocabulary, recall
        self._encoded: dict[str, str] = {}

    def triples_to_signature(self, triples: Iterable[Sequence[str] | Fact]) -> NDArray[np.uint8]:
        """Return one hypervector for up to 12 triples, each rotated by its place in the list.

        Args:
            triples: Facts, or tuples of (subject, predicate, object).
        """
        if not isinstance(triples, Iterable):
            raise InputError("triples must be a list of (subject, predicate, object)")
        given = [_checked_triple(triple) for triple in triples]
        if not given:
            raise InputError("there are no triples; pass at least one")
        if len(given) > MAX_TRIPLES:
            raise LimitError(f"a signature holds {MAX_TRIPLES} triples; use several signatures")
        if len(self._encoded) > _MAX_REMEMBERED:
            self._encoded = {}
        self._encoded |= {name_key(name): name for triple in given for name in triple}
        structures = [structure((name_key(s), name_key(p), name_key(o))) for s, p, o in given]
        return bundle(np.array([algebra.rotate(one, at) for at, one in enumerate(structures)]))

    @strict_keywords
    def signature_to_triples(
        self, signature: NDArray[np.uint8], *, vocabulary: Iterable[str] = ()
    ) -> list[Triple]:
        """Read the triples back out of a hypervector, by matching each part to a known name.

        Args:
            signature: A hypervector, as `triples_to_signature` returns it.
            vocabulary: Names to try beside the store's and those that this engine has encoded.
        """
        shape, dtype = getattr(signature, "shape", None), getattr(signature, "dtype", None)
        if shape != (BITS // 8,) or dtype != np.uint8:
            raise InputError("signature must be a NumPy uint8 array of shape (1024,)")
        signature = np.ascontiguousarray(signature)
        noisy = [
            algebra.bind(algebra.rotate(signature, -at % BITS), role)
            for at in range(MAX_TRIPLES)
            for role in ROLES
        ]
        with self._context.read() as snapshot:
            stored = concepts.names(snapshot) + claims.wordings(snapshot)
        known = {name_key(name): name for name in stored} | self._encoded
        known |= {
            name_key(arguments.checked_label("vocabulary", name)): name for name in vocabulary
        }
        fillers = _clean_up(noisy, known)
        triples = [Triple(*fillers[at : at + 3]) for at in range(0, len(fillers), 3)]
        return [triple for triple in triples if any(triple)]

    @strict_keywords
    def neurosymbolic_query(
        self,
        pattern: Sequence[str | None] | None = None,
        cue: str | None = None,
        *,
        structure_weight: float = 0.5,
        similarity_weight: float = 0.5,
        k: int = 10,
    ) -> list[BlendedMatch]:
        """Rank episodes both by the facts that they state and by how well they answer a cue.

        Args:
            pattern: A (subject, predicate, object) to compare with the facts that still hold. None
                in any place matches anything.
            cue: A question or a few words, as for `recall`.
            structure_weight: The weight of the pattern, from 0 to 1.
            similarity_weight: The weight of the cue, from 0 to 1.
            k: The most matches to return.
        """
        k = arguments.checked_count("k", k, 1, arguments.MAX_MATCHES)
        by_structure = arguments.checked_share("structure_weight", structure_weight) * bool(pattern)
        by_similarity = arguments.checked_share("similarity_weight", similarity_weight) * bool(cue)
        if not (total := by_structure + by_similarity):
            raise InputError("there is nothing to match; pass a pattern or a cue, with a weight")
        depth = min(10 * k + 100, arguments.MAX_MATCHES)
        matches = self._recall(cue, k=depth).matches if by_similarity else ()
        calendar = self._context.calendar
        with self._context.read() as snapshot:
            ontology = self._vocabulary.ontology(snapshot)
            timeline = Timeline(snapshot, ontology, self._context.user, NOW_KNOWN)
            fits = _fits(timeline, pattern, calendar.now()) if pattern and by_structure else {}
            recalled = [(episodes.by_id(snapshot, m.episode_id), m.confidence) for m in matches]
            similar = {row.seq: confidence for row, confidence in recalled if row}
            parts = {seq: (fits.get(seq, 0.0), similar.get(seq, 0.0)) for seq in similar | fits}
            scores = {
                seq: (by_structure * fitness + by_similarity * similarity) / total
                for seq, (fitness, similarity) in parts.items()
            }
            best = sorted(scores, key=lambda seq: -scores[seq])[:k]
            rows = episodes.by_seq(snapshot, best)
        return [BlendedMatch(rows[seq].record(calendar), scores[seq], *parts[seq]) for seq in best]


def _checked_triple(triple: object) -> tuple[str, str, str]:
    if isinstance(triple, Fact):
        if triple.negated:
            raise InputError("a signature cannot hold a negation; leave negated facts out")
        return triple.subject, triple.predicate, triple.object
    if not isinstance(triple, tuple | list) or len(triple) != 3:
        raise InputError(f"a triple must be (subject, predicate, object), not {triple!r:.60}")
    subject, predicate, target = (
        arguments.checked_label("a triple's part", part) for part in triple
    )
    return subject, predicate, target


def _clean_up(noisy: list[NDArray[np.uint8]], known: dict[str, str]) -> list[str | None]:
    best: list[tuple[float, str | None]] = [(_CLEAR_SIMILARITY, None)] * len(noisy)
    keys = list(known)
    for start in range(0, len(keys), _CLEANUP_ROWS):
        symbols = np.array([symbol(key) for key in keys[start : start + _CLEANUP_ROWS]])
        for at, vector in enumerate(noisy):
            found = similarities(vector, symbols)
            if found.max() > best[at][0]:
                best[at] = (found.max(), known[keys[start + int(found.argmax())]])
    return [name for _, name in best]


def _fits(timeline: Timeline, pattern: Sequence[str | None], now: int) -> dict[int, float]:
    if not isinstance(pattern, tuple | list) or len(pattern) != 3 or not any(pattern):
        raise InputError("pattern must be (subject, predicate, object), with at least one given")
    subject, relation, target = keys = pattern_keys(timeline, *pattern)
    rows = timeline.matching(None, relation, None) if relation else []
    for key in filter(None, (subject, target)):  # in either role, for the structure to tell apart
        rows += timeline.of_subject(key) + timeline.of_object(key)
    holding = [s for s in timeline.spans(rows) if s.covers(now) and not s.claims[0].negated]
    fits: dict[int, float] = {}
    for span, fitness in zip(
        holding, fit(keys, [timeline.keys(s.claims[0]) for s in holding]), strict=True
    ):
        for claim in span.claims:
            fits[claim.episode] = max(fits.get(claim.episode, 0.0), float(fitness))
    return fits
