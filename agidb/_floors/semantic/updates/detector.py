"""Giving linked pairs their verdicts: at once for one episode, and from the queue for many."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

from agidb._base.instants import LATEST
from agidb._base.warn import warn
from agidb._context import Context
from agidb._encode import ngrams
from agidb._encode.judge import JudgeModel
from agidb._encode.runtime import cores
from agidb._encode.words import fold
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.facts.void_claims import is_guess, is_plan
from agidb._floors.semantic.updates.heuristics import claim_as_text, hold_together, uncued_chance
from agidb._floors.semantic.updates.linker import MIN_SCORE, Linker, UpdateLink
from agidb._store.store import Snapshot
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.verdicts import LIKELY, PLAUSIBLE, Verdict
from agidb.errors import EncoderError, Error, UpkeepWarning

Opinion = Callable[[str, str], bool | None]
"""The user's judge: True if a later text supports a statement, and False if it is against it."""
Map = Callable[..., Iterator[Any]]

UNJUDGED = "updates are linked but not judged, so fewer are understood"

_BATCH = 32  # episodes in one transaction
_MAX_CLAIMS = 4  # of one sentence

# In log-odds. They were chosen on model-labelled stories, in stores that also held real chat.
_BY_SCORE, _MAX_SCORE = 0.5, 3.0
_BY_SIMILARITY, _USUAL_SIMILARITY, _MAX_SIMILARITY = 5.0, 0.2, 0.25


class UpdateDetector:
    def __init__(self, context: Context, vocabulary: Vocabulary, opinion: Opinion | None) -> None:
        self._context, self._vocabulary, self._opinion = context, vocabulary, opinion

    @cached_property
    def _linker(self) -> Linker:
        return Linker(self._context)

    def is_own(self, text: str, start: int, end: int) -> bool:
        """Return whether a sentence of a text is the speaker's own, and meant literally."""
        return (self._model() or ngrams).is_own(text, start, end)

    def after_write(self, id: str) -> None:
        """Judge a new episode. It is on disk already, so a failure only leaves it in the queue."""
        try:
            if self._is_ready():
                with self._context.read_own() as snapshot:
                    row = episodes.by_id(snapshot, id)
                    if row is None or verdicts.judged_among(snapshot, [row.seq]):
                        return  # unlearned since, or a retry under its key
                    is_late = episodes.any_said_after(snapshot, row)
                self._judge([row.seq], LATEST - 1 if is_late else None, cores())
        except Error as error:
            message = f"stored, but not yet judged against earlier statements: {error}"
            warn(message, UpkeepWarning)

    def work(self, checkpoint: Callable[[], None], threads: int) -> int:
        """Judge all that is in the queue, and return how many episodes that was."""
        with self._context.read_own() as snapshot:
            waiting = verdicts.waiting(snapshot) if self._has_judge() else []
            until = verdicts.last_judged_at(snapshot) if waiting else None
        if not waiting or not self._is_ready():
            return 0
        for start in range(0, len(waiting), _BATCH):
            checkpoint()
            self._judge(waiting[start : start + _BATCH], until, threads)
        return len(waiting)

    def waiting(self, snapshot: Snapshot) -> int:
        """Return the length of the queue. A store that nothing would judge has none."""
        return verdicts.count_waiting(snapshot) if self._has_judge() else 0

    def may_replace(self, timeline: Timeline, later: EpisodeRow) -> list[EpisodeRow]:
        """Return the earlier episodes that this one puts in doubt, likeliest first."""
        snapshot, encoder = timeline.snapshot, self._context.store.settings.encoder
        found = verdicts.by_episode(snapshot, later.seq, timeline.known_at)
        doubts = [(one.chance, one.earlier) for one in found if one.claim is None]
        if not verdicts.judged_among(snapshot, [later.seq]) and self._context.can_encode:
            doubts += [
                (uncued_chance(encoder, one.text, one.later_text, one.similarity), one.earlier.seq)
                for one in self._linker.links(timeline, later)
                if (one.earlier.seq, later.seq) not in timeline.dismissed
                and not hold_together(timeline, one.earlier.seq, later)
            ]
        seqs = [seq for chance, seq in sorted(doubts, reverse=True) if chance >= PLAUSIBLE]
        rows = episodes.by_seq(snapshot, seqs)
        return [rows[seq] for seq in dict.fromkeys(seqs) if not rows[seq].superseded_by]

    def _has_judge(self) -> bool:
        return bool(self._context.judge or self._opinion)

    def _is_ready(self) -> bool:
        """Return whether it can judge. Warn the first time that a store finds the model missing."""
        context = self._context
        if not context.can_encode or context.judge is None:
            return context.can_encode and self._opinion is not None
        try:
            context.judge.require()
        except EncoderError as error:
            with context.read_own() as snapshot:
                was_told = verdicts.was_told_of_missing_judge(snapshot)
            if not was_told:
                with context.write() as transaction:
                    verdicts.note_told_of_missing_judge(transaction)
                warn(f"{UNJUDGED}: {error}", UpkeepWarning)
            return self._opinion is not None
        return True

    def _judge(self, seqs: Sequence[int], until: int | None, threads: int) -> None:
        """Judge outside the write lock, then save. A user's judge may not be safe in threads."""
        with ThreadPoolExecutor(threads) as pool:
            spread: Map = pool.map if threads > 1 and not self._opinion else map
            by_episode, by_pair = (spread, map) if len(seqs) > 1 else (map, spread)
            results = list(by_episode(partial(self._verdicts_around, until, by_pair), seqs))
        with self._context.write() as transaction:
            for result in results:
                for later, found in result.items():
                    verdicts.save(transaction, later, found)

    def _verdicts_around(self, until: int | None, each: Map, seq: int) -> dict[int, list[Verdict]]:
        """Judge an episode, and again the later ones up to `until` that it arrived after."""
        with self._context.read_own(signatures=True) as snapshot:
            ontology = self._vocabulary.ontology(snapshot)
            timeline = Timeline(snapshot, ontology, self._context.user, NOW_KNOWN)
            rows = episodes.by_seq(snapshot, [seq])
            if rows and until is not None and rows[seq].at <= until:
                later = self._linker.later_episodes(snapshot, rows[seq], until)
                rows |= episodes.by_seq(snapshot, later)
            return {one: list(self._verdicts(timeline, row, each)) for one, row in rows.items()}

    def _verdicts(self, timeline: Timeline, later: EpisodeRow, each: Map) -> Iterator[Verdict]:
        """Yield an episode's verdicts.

        A pair keeps a stored one, and needs none if claims settle it.
        """
        snapshot = timeline.snapshot
        links = {
            (link.earlier.seq, later.seq, link.question, *link.span, link.later_span[0]): link
            for link in self._linker.links(timeline, later)
            if not timeline.relates(link.earlier.seq, later.seq)
        }
        stored = verdicts.stored(snapshot, later.seq)
        readings: dict[Any, float | None] = {v[:6]: v.reading for v in stored if v.claim is None}
        new = [pair for pair in links if pair not in readings]
        readings |= zip(new, each(partial(self._read, later), map(links.get, new)), strict=True)
        read = {pair: (links[pair], one) for pair in links if (one := readings[pair]) is not None}
        ceiling = min(map(_ceiling, claims.of_episodes(snapshot, [later.seq])), default=1)
        for (pair, (link, reading)), chance in zip(
            read.items(), _chances([*read.values()]), strict=True
        ):
            chance = min(chance, ceiling)
            yield Verdict(*pair, None, chance, reading)
            for claim in _claims_in(timeline, link) if chance >= LIKELY else ():
                if self._reaches(claim, link):
                    yield Verdict(*pair, claim.id, chance, reading)

    def _read(self, later: EpisodeRow, link: UpdateLink) -> float | None:
        """Return the chance of an update, or None if nobody can tell.

        The user's judge settles all that the model cannot rule out.
        """
        model = self._model()
        chance = model.replaces(link.text, link.later_text) if model else None
        if model and chance and chance >= PLAUSIBLE:
            start, end = link.later_span  # the judge has learned sentences without their stops
            chance *= model.is_own(
                later.text, start, start + len(later.text[start:end].rstrip(".!"))
            )
        if self._opinion and (chance is None or chance >= PLAUSIBLE):
            supports = self._opinion(link.text, link.later_text)
            return chance if supports is None else float(not supports)
        return chance

    def _reaches(self, claim: ClaimRow, link: UpdateLink) -> bool:
        """Return whether this claim is what changed: a pill's new hour does not end taking it."""
        text = claim_as_text(claim, self._context.first_person(link.earlier.speaker))
        if self._opinion and (supports := self._opinion(text, link.later_text)) is not None:
            return not supports
        model = self._model()
        return bool(model and (model.replaces(text, link.later_text) or 0) >= LIKELY)

    def _model(self) -> JudgeModel | None:
        judge = self._context.judge
        return judge if judge and judge.is_available() else None


def _ceiling(claim: ClaimRow) -> float:
    """Return the highest chance that a claim allows an update.

    A plan may yet fall through, and nobody here knows whether "PureGym" is an employer.
    """
    if is_guess(claim) and not claim.object.islower():
        return PLAUSIBLE
    return LIKELY if is_plan(claim) else 1


def _claims_in(timeline: Timeline, link: UpdateLink) -> list[ClaimRow]:
    stated = timeline.known(claims.of_episodes(timeline.snapshot, [link.earlier.seq]))
    return [claim for claim in stated if fold(claim.object) in fold(link.text)][:_MAX_CLAIMS]


def _chances(read: Sequence[tuple[UpdateLink, float]]) -> list[float]:
    """Turn the judge's reading of each of an episode's links into the chance of an update.

    The judge sees a pair alone, and is quick to take any news for news of whatever it is shown. So
    a loose link counts against a pair, and so does a better target for the same sentence. A reading
    of 0 or 1 is final.
    """
    odds = [_log_odds(link, reading) if 0 < reading < 1 else -math.inf for link, reading in read]
    best: dict[tuple[int, int], float] = {}
    for (link, _), own in zip(read, odds, strict=True):
        best[link.later_span] = max(own, best.get(link.later_span, own))
    return [
        min(1 / (1 + math.exp(best[link.later_span] - 2 * own)), reading)
        if 0 < reading < 1
        else reading
        for (link, reading), own in zip(read, odds, strict=True)
    ]


def _log_odds(link: UpdateLink, reading: float) -> float:
    return (
        math.log(reading / (1 - reading))
        + _BY_SCORE * min(max(link.score, MIN_SCORE), _MAX_SCORE)
        + _BY_SIMILARITY * (min(link.similarity, _MAX_SIMILARITY) - _USUAL_SIMILARITY)
    )
