"""Finding the few earlier sentences that an episode may replace, without asking the judge.

A pair's score is learned, and has three parts: how near the earlier passage is to what the later
sentence would be an update of, how much that sentence sounds like news, and how much the passage
sounds like a lasting statement. It depends on the two texts alone.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._context import Context
from agidb._encode import traits
from agidb._encode.encoders import WITH_MODELS
from agidb._encode.model_catalog import FITS
from agidb._encode.passages import LANES, sentence_spans, span_of, split_passages, split_sentences
from agidb._encode.signer import LANE_BITS, PREFIX_BITS
from agidb._encode.statements import MACHINES
from agidb._encode.words import split_words
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._kernel.slots import Scope
from agidb._store.store import Snapshot
from agidb._store.tables import claims, episodes
from agidb._store.tables.episodes import EpisodeRow

Floats = NDArray[np.float32]
CharSpan = tuple[int, int]

MAX_LINKS = 8
"""The most for one episode. Each costs a run of the judge."""
MIN_SCORE = -6.0

_OF_A_FACT = 4.5  # such a statement would be an exact answer, so it is linked on far less
_BRIEF = 10  # content words
_NEAREST = 96  # passages that the scan hands on to be scored
_MAX_CHARACTERS = 4000  # of one episode; what is longer is a document, and no news
_MAX_RELINKED = 6
_SHORT, _LONGEST_QUESTION = 130, 240  # characters
# The time of these seeds is only when they were read, and an edit supersedes them exactly.
_UNDATED = ("section", "task", "outline", "overview")
_UNFITTED_SCALE, _UNFITTED_OFFSET = 14.0, -8.0


class UpdateLink(NamedTuple):
    earlier: EpisodeRow
    span: CharSpan
    """Where the earlier sentence is in its episode."""
    later_span: CharSpan
    later_text: str
    """The later sentence, with as much of its surroundings as may be needed to understand it."""
    question: int | None
    """The episode that `later_text` opens with, if it is a reply."""
    score: float
    similarity: float
    """The similarity of the two sentences' prefixes."""

    @property
    def text(self) -> str:
        return self.earlier.text[slice(*self.span)]


class _LaterSentence(NamedTuple):
    span: CharSpan
    text: str
    question: int | None
    gist: Floats


def may_update(context: Context, later: EpisodeRow, earlier: EpisodeRow, of_self: bool) -> bool:
    """Return whether order, owners and speakers allow an update.

    Only its own speaker updates what is `of_self`.
    """
    if later.source == "bootstrap" and later.parsed_metadata().get("bootstrap") in _UNDATED:
        return False
    if earlier.order >= later.order or _is_prose(later) or _is_prose(earlier):
        return False
    new, old = _owner_of(later), _owner_of(earlier)
    if new and old and new != old:
        return False
    if person_of(context, later) == person_of(context, earlier):
        return True
    return not of_self and later.speaker not in MACHINES


def _is_prose(row: EpisodeRow) -> bool:
    """Return whether this is an assistant's long answer, which explains and reports no change."""
    return row.speaker in MACHINES and row.starts is not None


class Linker:
    """Finds and scores links. With an encoder it was not fitted for, a score is a similarity."""

    def __init__(self, context: Context) -> None:
        self._context, settings = context, context.store.settings
        self._decoder = decoder(settings.projection, settings.dimensions)
        self._fit: dict[str, Floats] = {}
        if settings.encoder in WITH_MODELS:
            with np.load(FITS / f"linker-{settings.encoder}.npz") as file:
                self._fit = {name: array.astype(np.float32) for name, array in file.items()}
            hidden = self._fit["lasting, hidden"]  # so that it reads a prefix's bits directly
            self._fit["lasting, hidden"] = np.vstack([self._decoder @ hidden[:-1], hidden[-1]])

    def links(self, timeline: Timeline, later: EpisodeRow) -> list[UpdateLink]:
        """Return an episode's links, best first.

        Of repeated episodes, the latest stands for all.
        """
        snapshot = timeline.snapshot
        store, scope = snapshot.slots, Scope(snapshot.space_numbers, until=later.at + 1)
        found: list[tuple[float, int, _LaterSentence]] = []
        for sentence in self._sentences(snapshot, later):
            slots = store.nearest(
                self._prefix(self._query(sentence.gist)), _NEAREST, scope, by_sketch=True
            )
            scores = self._scores(sentence.gist[np.newaxis], _signs(snapshot, slots))[0]
            passing = zip(scores.tolist(), slots.tolist(), strict=True)
            found += [
                (score, slot, sentence)
                for score, slot in passing
                if score >= MIN_SCORE - _OF_A_FACT
            ]
        stating = _stating(timeline, {slot for _, slot, _ in found})
        found = [one for one in found if one[0] >= MIN_SCORE or one[1] in stating]
        found.sort(
            key=lambda one: (one[0] + _OF_A_FACT * (one[1] in stating), one[1]), reverse=True
        )
        return list(islice(self._distinct(snapshot, later, found), MAX_LINKS))

    def later_episodes(self, snapshot: Snapshot, earlier: EpisodeRow, until: int) -> list[int]:
        """Return the episodes said by `until` that may update this one, which arrived late."""
        scope = Scope(snapshot.space_numbers, since=earlier.at, until=until + 1)
        own = np.arange(min(earlier.passages, _MAX_RELINKED), dtype=np.uint32) + earlier.first_slot
        reply = _question_in(earlier) and episodes.adjacent_turn(snapshot, earlier, before=False)
        best = {reply.seq: np.inf} if reply else {}
        for signs in _signs(snapshot, own):
            gist = signs @ self._decoder
            query = self._fit["to earlier"] @ gist if self._fit else gist
            slots = snapshot.slots.nearest(self._prefix(query), _NEAREST, scope, by_sketch=True)
            scores = self._scores(_signs(snapshot, slots) @ self._decoder, signs[np.newaxis])[:, 0]
            seqs = snapshot.slots.rows(slots)["episode"].tolist()
            for seq, score in zip(seqs, scores, strict=True):
                best[seq] = max(score, best.get(seq, score))
        best.pop(earlier.seq, None)
        return sorted(best, key=best.__getitem__, reverse=True)[:_MAX_RELINKED]

    def _scores(self, later: Floats, earlier: Floats) -> Floats:
        """Score each later gist (rows) against the signs of each earlier prefix (columns)."""
        near = _matmul(_matmul(self._query(later), self._decoder.T), earlier.T)
        if not self._fit:
            return near + _UNFITTED_OFFSET
        return near + self._prior("news", later)[:, np.newaxis] + self._prior("lasting", earlier)

    def _query(self, later: Floats) -> Floats:
        if not self._fit:
            return later * np.float32(_UNFITTED_SCALE)
        return _matmul(later, self._fit["to earlier"]) + self._fit["to earlier, bias"]

    def _prior(self, name: str, inputs: Floats) -> Floats:
        """Run a network of one hidden layer. The last row of each matrix is its bias."""
        hidden, output = self._fit[f"{name}, hidden"], self._fit[f"{name}, output"]
        prior: Floats = np.maximum(_matmul(inputs, hidden[:-1]) + hidden[-1], 0) @ output[:-1]
        prior += output[-1]
        return prior

    def _prefix(self, vector: Floats) -> NDArray[np.uint8]:
        return self._context.signer.projection.prefix(vector)

    def _sentences(self, snapshot: Snapshot, row: EpisodeRow) -> Iterator[_LaterSentence]:
        """Yield the sentences. A short first one comes again, with the question that it answers."""
        signer, text = self._context.signer, row.text[:_MAX_CHARACTERS]
        if _is_prose(row) or not (sentences := list(split_sentences(text))):
            return
        spans = list(map(span_of, sentences))
        vectors = signer.in_context(split_passages(text), row.speaker)
        each = np.split(vectors, np.cumsum([len(one) for one in sentences[:-1]]))
        for at, (sentence, own) in enumerate(zip(sentences, each, strict=True)):
            if not any(word.term for _, word in sentence):
                continue
            surrounded, (start, end) = _surrounded(text, spans, at), spans[at]
            yield _LaterSentence(spans[at], surrounded, None, gist_of(own))
            if not at and end <= _SHORT and (asked := self._question(snapshot, row)):
                words = [word.text for _, word in split_words(f"{asked[1]} {text[start:end]}")]
                joined = f"{asked[1]} {surrounded}"
                yield _LaterSentence(spans[at], joined, asked[0], gist_of(signer.vectors(words)))

    def _question(self, snapshot: Snapshot, reply: EpisodeRow) -> tuple[int, str] | None:
        """Return the turn before and its last sentence, if that is somebody else's question."""
        turn = episodes.adjacent_turn(snapshot, reply, before=True)
        asked = turn and turn.speaker != reply.speaker and _question_in(turn)
        return (turn.seq, asked) if turn and asked else None

    def _distinct(
        self, snapshot: Snapshot, later: EpisodeRow, found: list[tuple[float, int, _LaterSentence]]
    ) -> Iterator[UpdateLink]:
        slots = snapshot.slots
        (own,) = slots.rows(np.array([later.first_slot], np.uint32))
        seen: set[tuple[int, int]] = set()
        for score, slot, sentence in found:
            number = np.array([slot], np.uint32)
            (place,) = slots.rows(number)
            key = (int(place["digest"]), slot - int(place["first"]))
            if key in seen or place["digest"] == own["digest"]:
                continue
            (earlier,) = episodes.by_seq(snapshot, [int(place["episode"])]).values()
            of_self = bool((place["traits"] | own["traits"]) & traits.OF_SELF)
            if may_update(self._context, later, earlier, of_self):
                seen.add(key)
                span = self._closest(earlier, slot, slots.signatures(number)[1][0], sentence.gist)
                similarity = float(slots.match_prefixes(self._prefix(sentence.gist), number)[0])
                yield UpdateLink(
                    earlier,
                    span,
                    sentence.span,
                    sentence.text,
                    sentence.question,
                    score,
                    similarity,
                )

    def _closest(
        self, row: EpisodeRow, slot: int, detail: NDArray[np.uint8], gist: Floats
    ) -> CharSpan:
        """Return the sentence of a passage whose words' lanes are nearest to a later sentence."""
        (query,) = self._context.signer.projection.lanes(self._query(gist)[np.newaxis])
        differing = np.unpackbits(detail.reshape(LANES, -1) ^ query, axis=1).sum(axis=1)
        lanes = iter((1 - 2 * differing / LANE_BITS).tolist())
        scores = {}
        for sentence in split_sentences(row.passage(slot)):
            own = [next(lanes, 0.0) for _, word in sentence if word.term]
            scores[span_of(sentence)] = sum(own) / len(own) ** 0.5 if own else -1
        start, end = max(scores, key=scores.__getitem__)
        return row.passage_start(slot) + start, row.passage_start(slot) + end


def _stating(timeline: Timeline, slots: set[int]) -> set[int]:
    """Return the slots that briefly state a fact with one value, such as a home or an employer."""
    rows = timeline.snapshot.slots.rows(np.array(list(slots), np.uint32))
    brief = dict(rows[rows["length"] <= _BRIEF][["episode", "first"]].tolist())
    stated = claims.of_episodes(timeline.snapshot, brief, implied=False)
    return {
        brief[one.episode] for one in stated if timeline.ontology.get(one.relation).single_valued
    }


def gist_of(vectors: Floats) -> Floats:
    """Return the direction of some words' vectors together."""
    gist: Floats = vectors.sum(axis=0)
    gist /= np.linalg.norm(gist)
    return gist


def decoder(projection: bytes, dimensions: int) -> Floats:
    """Return the matrix that takes a prefix's signs back to roughly its original unit vector."""
    rows = np.frombuffer(projection, np.int8).reshape(-1, dimensions)[:PREFIX_BITS]
    matrix: Floats = rows.astype(np.float32)
    matrix /= np.linalg.norm(np.sign(matrix[:, 0]) @ matrix)
    return matrix


def signs_of(prefixes: NDArray[np.uint8]) -> Floats:
    signs: Floats = 2 * np.unpackbits(prefixes, axis=1, bitorder="little").astype(np.float32) - 1
    return signs


def _matmul(rows: Floats, matrix: Floats) -> Floats:
    """Multiply without BLAS, whose idle threads would spin while the judge runs."""
    product: Floats = np.einsum("...j,jk->...k", rows, matrix)
    return product


def _signs(snapshot: Snapshot, slots: NDArray[np.uint32]) -> Floats:
    return signs_of(snapshot.slots.prefixes(slots))


def _question_in(turn: EpisodeRow) -> str | None:
    """Return a turn's last sentence, if that is a question."""
    tail = turn.text.rstrip()[-_LONGEST_QUESTION:]
    return tail[sentence_spans(tail)[-1][0] :] if tail.endswith("?") else None


def _surrounded(text: str, spans: list[CharSpan], at: int) -> str:
    """Return a sentence, with the one before and the one after if they are all short."""
    start, end = spans[at]
    if at and end - spans[at - 1][0] <= _SHORT:
        start = spans[at - 1][0]
    if spans[at + 1 :] and spans[at + 1][1] - start <= _SHORT:
        end = spans[at + 1][1]
    return text[start:end]


def _owner_of(row: EpisodeRow) -> object:
    """Return an episode's owner, where an adapter keeps many people in a namespace, or None."""
    if row.source not in ("mem0", "openai-agents", "langgraph"):
        return None
    fields = row.parsed_metadata()
    if isinstance(address := fields.get("langgraph_item"), list):
        return address[:-1]  # its namespace, without the key
    scope = fields.get("agent_id"), fields.get("run_id")
    return fields.get("user_id") or (scope if any(scope) else None)


def person_of(context: Context, row: EpisodeRow) -> object:
    """Return whom an episode's "I" stands for. The speaker "user" is its owner, if it has one."""
    person, owner = context.first_person(row.speaker), _owner_of(row)
    return owner if owner and person == context.user else person
