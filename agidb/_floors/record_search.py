"""Signing a record's text, and finding records by their signatures."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from agidb._encode.passages import split_passages
from agidb._encode.signer import LANE_BITS, PREFIX_BITS, Signer
from agidb._kernel.alike import lane_similarities, prefix_similarities
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import SignedText
from agidb.types._frozen import frozen

T = TypeVar("T")
Bits = NDArray[np.uint8]
Floats = NDArray[np.float32]

PREFIX_BYTES, LANE_BYTES, DETAIL_BYTES = PREFIX_BITS // 8, LANE_BITS // 8, 1024

RELEVANT = 0.33  # of `relevance`, above what unrelated texts reach
_RELEVANT_TO_THE_BEST = 0.75
_LANE_WEIGHT = 0.6
_SHORTLIST = 24


class Probe(NamedTuple):
    """What a cue, or any text, is matched by. The weights add up to 1."""

    prefix: Bits
    lanes: Bits
    weights: Floats

    @classmethod
    def of(cls, prefixes: bytes, details: bytes) -> "Probe":
        """Return the probe for the first passage of a signed text."""
        lanes = dict.fromkeys(
            details[at:][:LANE_BYTES] for at in range(0, DETAIL_BYTES, LANE_BYTES)
        )
        weights = np.full(len(lanes), 1 / len(lanes), np.float32)
        return cls(
            rows_of(prefixes, PREFIX_BYTES)[0], rows_of(b"".join(lanes), LANE_BYTES), weights
        )

    @classmethod
    def each_of(cls, signed_text: SignedText) -> list["Probe"]:
        return [
            cls.of(
                signed_text.prefixes[at * PREFIX_BYTES :], signed_text.details[at * DETAIL_BYTES :]
            )
            for at in range(len(signed_text.prefixes) // PREFIX_BYTES)
        ]

    def relevance(self, gists: Floats, lanes: Floats) -> Floats:
        """Blend similarities, which have a column for each passage. The same text scores 1."""
        blend: Floats = _LANE_WEIGHT * (self.weights @ lanes) + (1 - _LANE_WEIGHT) * gists
        return blend


class Hit(NamedTuple):
    record: int
    first: int
    """The record that it revises, or itself."""
    relevance: float
    prefix: Bits
    detail: bytes

    def as_probe(self) -> Probe:
        return Probe.of(self.prefix.tobytes(), self.detail)


def sign_text(text: str, signer: Signer) -> SignedText:
    signed = signer.sign(split_passages(text), None)
    return SignedText(text, signed.prefixes.tobytes(), signed.details.tobytes())


def rows_of(blob: bytes, width: int) -> Bits:
    return np.frombuffer(blob, np.uint8).reshape(-1, width)


def least_relevant(scores: Iterable[float]) -> float:
    """Return the lowest score that is relevant at all, and close to the best of these."""
    return max(RELEVANT, _RELEVANT_TO_THE_BEST * max(scores, default=0))


def most_relevant(rivals: Sequence[tuple[T, float]]) -> list[tuple[T, float]]:
    """Return the rivals that score close to the best, best first."""
    least = least_relevant(score for _, score in rivals)
    return sorted((pair for pair in rivals if pair[1] >= least), key=lambda pair: -pair[1])


@frozen
class RecordIndex:
    """The prefixes of one kind of record, a row for each passage. Details stay in the database."""

    places: NDArray[np.int64]
    """Each row's record, first record and passage."""
    prefixes: Bits

    def __len__(self) -> int:
        return len(self.prefixes)

    def extended(self, added: Sequence[tuple[int, int, bytes]]) -> "RecordIndex":
        places = [
            (record, first, passage)
            for record, first, blob in added
            for passage in range(len(blob) // PREFIX_BYTES)
        ]
        prefixes = rows_of(b"".join(blob for _, _, blob in added), PREFIX_BYTES)
        return RecordIndex(np.vstack([self.places, places]), np.vstack([self.prefixes, prefixes]))

    def nearest(self, prefixes: bytes, least: float, most: int) -> list[int]:
        """Return the first records nearest to a signed text by prefix alone, best first."""
        gists = prefix_similarities(rows_of(prefixes, PREFIX_BYTES)[0], self.prefixes)
        near = np.flatnonzero(gists >= least)[::-1]
        best = near[np.argsort(-gists[near], kind="stable")[:most]]
        return list(dict.fromkeys(self.places[best, 1].tolist()))

    def search(
        self, snapshot: Snapshot, probe: Probe, rows: NDArray[np.intp] | None = None, most: int = 0
    ) -> list[Hit]:
        """Return the nearest few among these rows, best first, each record once."""
        if not len(self):
            return []
        gists = prefix_similarities(probe.prefix, self.prefixes)
        rows = np.arange(len(self)) if rows is None else rows
        depth = _SHORTLIST + 2 * most
        if len(rows) > depth:  # the later wins a tie, being the present version
            keys = np.rint(gists[rows] * PREFIX_BITS).astype(np.int64) << 32 | rows
            rows = np.sort(rows[np.argpartition(keys, -depth)[-depth:]])
        places = self.places[rows].tolist()
        blobs = records.details_of(snapshot, {record for record, _, _ in places})
        details = [blobs[seq][at * DETAIL_BYTES :][:DETAIL_BYTES] for seq, _, at in places]
        lanes = lane_similarities(probe.lanes, rows_of(b"".join(details), DETAIL_BYTES))
        scores = probe.relevance(gists[rows], lanes)
        hits: dict[int, Hit] = {}
        for at in np.argsort(scores, kind="stable")[::-1].tolist():
            record, first, _ = places[at]
            hits.setdefault(
                record, Hit(record, first, float(scores[at]), self.prefixes[rows[at]], details[at])
            )
        return list(hits.values())


_EMPTY = RecordIndex(np.empty((0, 3), np.int64), np.empty((0, PREFIX_BYTES), np.uint8))


@frozen
class RecordIndexes:
    """An index for each kind of record, as far as the record `last`."""

    last: int = 0
    by_kind: Mapping[str, RecordIndex] = field(default_factory=dict)

    def of(self, kind_name: str) -> RecordIndex:
        return self.by_kind.get(kind_name, _EMPTY)

    def caught_up(self, snapshot: Snapshot) -> "RecordIndexes":
        """Return these indexes with the records that have been stored since."""
        added, last = defaultdict(list), self.last
        for last, first, kind, prefixes in records.prefixes_after(snapshot, self.last):
            added[kind].append((last, first, prefixes))
        extended = {kind: self.of(kind).extended(rows) for kind, rows in added.items()}
        return RecordIndexes(last, {**self.by_kind, **extended})
