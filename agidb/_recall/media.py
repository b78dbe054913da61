"""Recall with an image, a sound or a clip as the cue, alone or together with words.

Picture, sound and words each give a chance of being right. With a built-in encoder, the odds are
even half-way between a typical copy and a typical best rival, which is only a rough scale.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agidb._base.arguments import MAX_CUE_BYTES
from agidb._base.warn import warn
from agidb._context import Context
from agidb._encode.media import hypervectors, pipeline, presets
from agidb._encode.media.pipeline import EncodedMedia, RoleSignatures
from agidb._floors.episodic.media_encoders import ROLES_OF, MediaEncoderCache
from agidb._kernel.slots import Scope
from agidb._recall.ranking import MAX_INEXACT, Ranked
from agidb._recall.request import Request
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, media
from agidb.errors import InputError, MediaWarning
from agidb.types.media import MediaKind, Role

_MAX_PARTS_OF_A_CUE = 8
_PAGE_BYTES = 1 << 20
_SAME_FILE = 100.0  # more evidence than any likeness gives


class MediaMatch(NamedTuple):
    slot: int
    evidence: dict[str, float]
    """From each signal: minus the logarithm of the chance that it leaves of being wrong."""


def read_media(
    context: Context, encoder_cache: MediaEncoderCache, request: Request
) -> tuple[Request, "MediaCue"]:
    """Encode a request's media, and add the words that were heard to its cue."""
    with context.read() as snapshot:
        pinned = media.pinned(snapshot)
        roles = {role for role in pipeline.MEDIA_ROLES if role in pinned}
        if any(source.kind is MediaKind.AUDIO for source in request.media):
            roles.add(Role.AUDIO)  # a spoken question may find a text
        roles &= {role for source in request.media for role in ROLES_OF[source.kind]}
        encoders = encoder_cache.require_pinned(snapshot, roles)
    for role in roles:
        presets.fetch(getattr(encoders, role), download=False)
    described = [pipeline.described(source) for source in request.media]
    sensed = pipeline.encode_media(encoders, request.media, described, roles)
    for source, medium in zip(request.media, sensed.media, strict=True):
        if medium.silent and medium.kind is MediaKind.AUDIO:
            raise InputError(f"{source} is silent, so it resembles nothing; pass another cue")
    heard = sensed.perception().transcript.encode()[:MAX_CUE_BYTES].decode(errors="ignore")
    words = " ".join(filter(None, [request.cue, context.masking.quiet.text(heard)]))
    shown = words or " ".join(f"[{source.kind}]" for source in request.media)
    return replace(request, cue=shown), MediaCue(sensed, has_words=bool(words))


class MediaCue:
    def __init__(self, sensed: EncodedMedia, has_words: bool) -> None:
        self._sensed, self._has_words = sensed, has_words
        self.signals: dict[int, dict[str, float]] = {}
        """The signals of each episode that `ranked` returned."""

    def ranked(
        self, snapshot: Snapshot, request: Request, scope: Scope, by_words: list[Ranked], most: int
    ) -> list[Ranked]:
        """Rank by media and words together, taking each signal as an independent chance."""
        found = self._media_matches(snapshot, scope)
        worded = {entry.seq: entry for entry in by_words} if self._has_words else {}
        for seq, entry in worded.items():
            evidence = -np.log1p(-min(entry.confidence, MAX_INEXACT))
            found.setdefault(seq, MediaMatch(entry.slot, {})).evidence["words"] = float(evidence)
        if not found:  # nothing in scope has media, and the result is still not empty
            return [replace(entry, confidence=0.0, column=None) for entry in by_words[:1]]
        totals = {seq: sum(one.evidence.values()) for seq, one in found.items()}
        best = sorted(found, key=lambda seq: (totals[seq], seq), reverse=True)[:most]
        replaced = episodes.successors(snapshot, best, request.as_of, request.known_at)
        entries = []
        for seq in best:
            self.signals[seq] = evidence_of = found[seq].evidence
            chance = min(float(-np.expm1(-totals[seq])), MAX_INEXACT)
            entry = worded.get(seq) or Ranked(seq, found[seq].slot, 0, 0.0)
            entries.append(
                replace(
                    entry,
                    confidence=1.0 if "same file" in evidence_of else chance,
                    superseded=entry.superseded or seq in replaced,
                )
            )
        return entries

    def _media_matches(self, snapshot: Snapshot, scope: Scope) -> dict[int, MediaMatch]:
        found: dict[int, MediaMatch] = {}
        for role, signed in self._sensed.roles.items():
            fit = hypervectors.fit_of(signed.encoder)
            for seq, slot, similarity in _similarities(snapshot, scope, role, signed):
                evidence = np.logaddexp(0, (similarity - fit.even_odds) / fit.spread)
                found.setdefault(seq, MediaMatch(slot, {})).evidence[role] = float(evidence)
        same = media.with_hashes(snapshot, [one.sha256 for one in self._sensed.media])
        admitted = snapshot.slots.admitted(np.array(list(same.values()), np.uint32), scope)
        for (seq, slot), is_admitted in zip(same.items(), admitted, strict=True):
            if is_admitted:
                found.setdefault(seq, MediaMatch(slot, {})).evidence["same file"] = _SAME_FILE
        return found


def _similarities(
    snapshot: Snapshot, scope: Scope, role: str, cue: RoleSignatures
) -> Iterator[tuple[int, int, float]]:
    """Yield each episode's similarity: by the whole cue or the mean of its parts, if better."""
    whole, parts = cue.signatures[0], cue.signatures[1:]
    parts = parts[:: -(-len(parts) // _MAX_PARTS_OF_A_CUE) or 1]
    unreadable = 0
    for page in _pages(media.in_role(snapshot, role)):
        admitted = snapshot.slots.admitted(np.array([row[1] for row in page], np.uint32), scope)
        in_scope = [row for row, is_admitted in zip(page, admitted, strict=True) if is_admitted]
        rows = [row for row in in_scope if row[2] == cue.encoder]
        unreadable += len(in_scope) - len(rows)
        if not rows:
            continue
        stored = hypervectors.rows_of(b"".join(row[3] for row in rows))
        starts = np.cumsum([0, *(len(row[3]) // hypervectors.BYTES for row in rows[:-1])])
        best = [
            np.maximum.reduceat(hypervectors.similarities(one, stored), starts)
            for one in (whole, *parts)
        ]
        scores = np.maximum(best[0], np.mean(best[1:] or best, axis=0))
        yield from (
            (row[0], row[1], score) for row, score in zip(rows, scores.tolist(), strict=True)
        )
    if unreadable:
        message = (
            f"the {role} of {unreadable} episode(s) was signed by another encoder, and was not "
            "searched; run `agidb reindex --media PRESET`"
        )
        warn(message, MediaWarning)


def _pages(rows: Iterator[media.RoleRow]) -> Iterator[Sequence[media.RoleRow]]:
    page, size = [], 0
    for row in rows:
        page.append(row)
        if (size := size + len(row[3])) >= _PAGE_BYTES:
            yield page
            page, size = [], 0
    if page:
        yield page
