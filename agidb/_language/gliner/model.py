"""Runs an exported GLiNER model over a text, window by window, and decodes its scores."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._encode.runtime import ALL_CORES, start_session
from agidb._language.gliner.files import (
    ENTITY_GRAPH,
    EXPORT_REMEDY,
    RELATION_GRAPH,
    GlinerSettings,
    find,
)
from agidb._language.gliner.inputs import InputBuilder, WordWindow
from agidb._language.gliner.predictions import PredictedEntity, Prediction, Relation
from agidb.errors import ExtractorError

Tensors = Mapping[str, NDArray[Any]]


class WordSpan(NamedTuple):
    """The words `first` to `last` of a window, both included, and the index of a label."""

    first: int
    last: int
    label: int
    score: float


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    probabilities: NDArray[np.float32] = np.exp(-np.logaddexp(0, -logits))  # cannot overflow
    return probabilities


def from_span_scores(scores: NDArray[np.float32], threshold: float) -> list[WordSpan]:
    """Return candidates from scores by (first word, width, label), with their best labels."""
    best = scores.max(axis=-1)
    return [
        WordSpan(
            first, first + width, int(scores[first, width].argmax()), float(best[first, width])
        )
        for first, width in np.argwhere(best > threshold).tolist()
        if first + width < len(scores)
    ]


def from_word_scores(scores: NDArray[np.float32], threshold: float) -> list[WordSpan]:
    """Return candidates from scores by (word, label, role), each with its weakest score."""
    starts, ends, insides = np.moveaxis(scores, -1, 0)
    spans = []
    for first, label in np.argwhere(starts > threshold).tolist():
        weakest = starts[first, label]
        for last in range(first, len(scores)):
            weakest = min(weakest, insides[last, label])
            if weakest <= threshold:
                break
            if ends[last, label] > threshold:
                spans.append(WordSpan(first, last, label, float(min(weakest, ends[last, label]))))
    return spans


def best_spans(candidates: list[WordSpan]) -> list[int]:
    """Return the indices of the candidates that no better one overlaps, in text order."""
    taken: set[int] = set()
    chosen = []
    for index, span in sorted(enumerate(candidates), key=lambda item: -item[1].score):
        words = range(span.first, span.last + 1)
        if taken.isdisjoint(words):
            taken.update(words)
            chosen.append(index)
    return sorted(chosen, key=lambda index: candidates[index].first)


class GlinerModel:
    """A model with its labels. It keeps no state between texts, so threads may share it."""

    def __init__(
        self,
        folder: Path,
        settings: GlinerSettings,
        entities: Sequence[str],
        relations: Sequence[str],
        threshold: float,
    ) -> None:
        self._token_level = settings.token_level
        self._entities = entities
        self._relations = relations
        self._threshold = threshold
        self._inputs = InputBuilder(folder, settings, entities, relations)
        self._relation_graph = _Graph(find(folder, RELATION_GRAPH)) if relations else None
        self._entity_graph = _Graph(find(folder, ENTITY_GRAPH))

    def predict(self, text: str) -> Prediction:
        # Where windows overlap, the first to find something keeps it.
        mentions: dict[tuple[int, int], PredictedEntity] = {}
        relations: dict[tuple[int, str, int], Relation] = {}
        for window in self._inputs.windows(text):
            found = self._predict_window(text, window)
            for mention in found.mentions:
                mentions.setdefault((mention.start, mention.end), mention)
            for each in found.relations:
                relations.setdefault((each.head.start, each.label, each.tail.start), each)
        in_text_order = tuple(mentions[place] for place in sorted(mentions))
        return Prediction(in_text_order, tuple(relations.values()))

    def _predict_window(self, text: str, window: WordWindow) -> Prediction:
        tensors = self._inputs.tensors(window)
        tensors |= self._entity_graph.run(tensors)
        candidates = self._candidates(tensors["logits"], len(window.words))
        mentions = {
            index: self._mention(text, window, candidates[index])
            for index in best_spans(candidates)
            if not _touches_a_cut(candidates[index], window)
        }
        relations = self._relate(tensors, candidates, mentions)
        return Prediction(tuple(mentions.values()), tuple(relations))

    def _candidates(self, logits: NDArray[np.float32], word_count: int) -> list[WordSpan]:
        if self._token_level:
            decode, label_axis = from_word_scores, 2
        else:
            decode, label_axis = from_span_scores, 3
        if (
            logits.ndim != 4
            or logits.shape[:2] != (1, word_count)
            or logits.shape[label_axis] != len(self._entities)
        ):
            raise ExtractorError(
                f"the GLiNER model gave scores of shape {logits.shape} for {word_count} words "
                f"and {len(self._entities)} labels; {EXPORT_REMEDY}"
            )
        return decode(sigmoid(logits[0]), self._threshold)

    def _mention(self, text: str, window: WordWindow, span: WordSpan) -> PredictedEntity:
        start, end = window.words[span.first].start, window.words[span.last].end
        return PredictedEntity(text[start:end], start, end, self._entities[span.label], span.score)

    def _relate(
        self, tensors: Tensors, candidates: list[WordSpan], mentions: Mapping[int, PredictedEntity]
    ) -> Iterator[Relation]:
        """Score every ordered pair of mentions. The losing candidates still give them context."""
        pairs = list(permutations(mentions, 2))
        if self._relation_graph is None or not pairs:
            return
        bounds = [(span.first, span.last) for span in candidates]
        scored = self._relation_graph.run({**tensors, **pair_tensors(tensors, bounds, pairs)})
        scores = sigmoid(scored["relation_logits"])
        linked = scored["adjacency"][:, None] > self._threshold
        for pair, label in np.argwhere(linked & (scores > self._threshold)).tolist():
            head, tail = (mentions[index] for index in pairs[pair])
            yield Relation(head, self._relations[label], tail, float(scores[pair, label]))


def pair_tensors(
    tensors: Tensors, candidates: Sequence[tuple[int, int]], pairs: Sequence[tuple[int, int]]
) -> dict[str, NDArray[np.int64]]:
    """Return the relation graph's inputs: `pairs` index `candidates`, which index `spans`."""
    bounds = np.array(candidates, np.int64)
    if "span_idx" in tensors:  # a span model can only embed its whole grid of spans
        all_spans = tensors["span_idx"] * tensors["span_mask"][..., None]
        max_width = all_spans.shape[1] // tensors["text_lengths"].item()
        rows = bounds[:, 0] * max_width + bounds[:, 1] - bounds[:, 0]
    else:
        all_spans, rows = bounds[None], np.arange(len(bounds), dtype=np.int64)
    return {"spans": all_spans, "candidates": rows, "pairs": np.array(pairs, np.int64)}


def _touches_a_cut(span: WordSpan, window: WordWindow) -> bool:
    """Return whether a span may be half a name, which the neighbouring window sees whole."""
    return (window.cut_before and span.first == 0) or (
        window.cut_after and span.last == len(window.words) - 1
    )


class _Graph:
    """An ONNX graph that picks its inputs from named tensors. onnxruntime has no base error."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._session = start_session(path, threads=ALL_CORES)
        except Exception as error:
            raise ExtractorError(f"{path} cannot be loaded ({error}); {EXPORT_REMEDY}") from error

    def run(self, tensors: Tensors) -> dict[str, NDArray[Any]]:
        try:
            feed = {node.name: tensors[node.name] for node in self._session.get_inputs()}
            values = self._session.run(None, feed)
        except Exception as error:
            raise ExtractorError(f"{self._path} failed ({error!r}); {EXPORT_REMEDY}") from error
        return dict(zip((node.name for node in self._session.get_outputs()), values, strict=True))
