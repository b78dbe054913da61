"""Sensing images, sounds and clips: only those unlike the latest become episodes."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

import numpy as np

from agidb._base import arguments
from agidb._context import Context
from agidb._encode.media import hypervectors
from agidb._encode.media.sources import MediaSource
from agidb._floors.episodic import captions
from agidb._floors.episodic.media import Multimodal
from agidb._floors.episodic.media_encoders import MediaEncoderCache
from agidb._floors.sensory import api
from agidb._store.tables import media
from agidb._store.tables.deferred import forgettings
from agidb._store.tables.frames import FrameRow
from agidb.errors import EncoderError
from agidb.types.episodes import SensoryFrame
from agidb.types.media import Calibration

_WINDOW = 8


class MediaGate:
    def __init__(
        self,
        context: Context,
        multimodal: Multimodal,
        encoder_cache: MediaEncoderCache,
        text_gate: api.TextGate,
    ) -> None:
        self._context, self._multimodal, self._encoder_cache = context, multimodal, encoder_cache
        self._text_gate = text_gate

    def sense(
        self, item: Mapping[str, object], sources: Sequence[MediaSource], threshold: object
    ) -> SensoryFrame:
        """Add a frame, and promote it if it is unlike the latest of the same kinds and `source`."""
        context, has_words = self._context, item["text"] is not None
        given = None if threshold is None else arguments.checked_share("threshold", threshold)
        if has_words:
            arguments.checked_text(
                "text", item["text"], arguments.MAX_CUE_BYTES, "observe it instead"
            )
        draft = self._multimodal.draft(item, sources)
        said = draft.episode
        with context.read_own() as snapshot:
            encoders = self._encoder_cache.encoders(media.pinned(snapshot))
            calibration = media.stored_calibration(snapshot, context.calendar)
        names = f"{encoders.video.name}+{encoders.audio.name}"
        least = self._threshold(calibration, names) if given is None else given
        sensed = self._encoder_cache.sense(sources, said.media)
        signature = sensed.perception().signature
        senses = " ".join([*(one.kind for one in sources), names])
        with context.read() as snapshot:
            ring, seen_forgettings = api.ring(context, snapshot), forgettings(snapshot)
        alike = [row for row in ring if (row.senses, row.source) == (senses, said.source)]
        recent = alike[-(calibration.window if calibration else _WINDOW) :]
        with (
            self._text_gate.measuring(said, least)
            if has_words
            else nullcontext((0.0, 0)) as measured
        ):
            surprise = max(_surprise(signature, recent) if sensed.roles else 0.0, measured[0])
            episode_id = self._multimodal.store(draft, sensed) if surprise >= least else None
        text = captions.with_transcripts(said.text, sensed.media)
        row = api.frame_row(context, said, surprise, episode_id)
        row = row._replace(text=text, senses=senses, signature=signature.tobytes())
        return api.add_frame(context, row, seen_forgettings)

    def _threshold(self, calibration: Calibration | None, encoders: str) -> float:
        if calibration and calibration.encoders not in (None, encoders):
            raise EncoderError(
                f"the threshold was calibrated for {calibration.encoders}, not {encoders}; "
                "calibrate again, pass a threshold, or call sensory.set_calibration(None)"
            )
        return calibration.threshold if calibration else self._text_gate.threshold


def _surprise(signature: hypervectors.Bits, recent: Sequence[FrameRow]) -> float:
    """Return a frame's surprise beside the recent frames, and beside each promoted one.

    A bundle takes some frames to follow a change, which must not be remembered each time.
    """
    signatures = hypervectors.rows_of(b"".join(row.signature or b"" for row in recent))
    promoted = signatures[np.array([row.episode_id is not None for row in recent], bool)]
    known = float(hypervectors.similarities(signature, promoted).max(initial=0))
    return min(hypervectors.surprise(signature, signatures), 1 - known)
