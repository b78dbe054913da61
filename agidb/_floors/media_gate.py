"""Sensing images, sounds and clips: only those unlike the latest become episodes."""

from collections.abc import Mapping, Sequence

import numpy as np

from agidb._arguments import values
from agidb._context import Context
from agidb._encode.media import signing
from agidb._encode.media.perceiving import SENSES
from agidb._encode.media.sources import Source
from agidb._floors import captions, sensory
from agidb._floors.multimodal import Multimodal
from agidb._senses import Senses
from agidb._store import calibrations, media
from agidb._store.deferred import forgettings
from agidb._store.frames import FrameRow
from agidb.errors import EncoderError
from agidb.types.media import Calibration, MediaEncoders
from agidb.types.sensory import SensoryFrame

THRESHOLD, WINDOW = 0.5, 8


class MediaGate:
    def __init__(self, context: Context, multimodal: Multimodal, senses: Senses) -> None:
        self._context, self._multimodal, self._senses = context, multimodal, senses

    def sense(
        self, item: Mapping[str, object], sources: Sequence[Source], threshold: object
    ) -> SensoryFrame:
        """A frame is compared with the latest of the same kinds and `source`."""
        context = self._context
        given = None if threshold is None else values.checked_share("threshold", threshold)
        if item["text"] is not None:
            values.checked_text("text", item["text"], values.MOST_CUE_BYTES, "observe it instead")
        draft = self._multimodal.draft(item, sources)
        with context.read_own() as snapshot:
            encoders = self._senses.encoders(media.pinned(snapshot))
            least, window = _settings(
                calibrations.stored(snapshot, context.calendar), encoders, given
            )
        sensed = self._senses.sense(sources, draft.episode.media)
        signature = sensed.perception().signature
        senses = " ".join(
            [*(one.kind for one in sources), encoders.video.name, encoders.audio.name]
        )
        with context.read() as snapshot:
            alike = [
                row
                for row in sensory.ring(context, snapshot)
                if (row.senses, row.source) == (senses, draft.episode.source)
            ]
            seen_forgettings = forgettings(snapshot)
        surprise = _surprise(signature, alike[-window:]) if sensed.roles else 0.0
        episode_id = self._multimodal.store(draft, sensed) if surprise >= least else None
        text = captions.with_transcripts(draft.episode.text, sensed.media)
        row = sensory.frame_row(context, draft.episode, surprise, episode_id)
        row = row._replace(text=text, senses=senses, signature=signature.tobytes())
        return sensory.keep(context, row, seen_forgettings)


def _surprise(signature: signing.Bits, recent: Sequence[FrameRow]) -> float:
    """A bundle takes some frames to follow a change, which must not be remembered each time."""
    signatures = signing.rows_of(b"".join(row.signature or b"" for row in recent))
    promoted = signatures[np.array([row.episode_id is not None for row in recent], bool)]
    known = float(signing.similarities(signature, promoted).max(initial=0))
    return min(signing.surprise(signature, signatures), 1 - known)


def _settings(
    calibration: Calibration | None, encoders: MediaEncoders, given: float | None
) -> tuple[float, int]:
    if calibration is None:
        return THRESHOLD if given is None else given, WINDOW
    if given is not None:
        return given, calibration.window
    video, audio = (getattr(encoders, role).name for role in SENSES)
    if calibration.encoders not in (None, video, audio, f"{video}+{audio}"):
        raise EncoderError(
            f"the threshold was calibrated for {calibration.encoders}, not {video}+{audio}; "
            "calibrate again, pass a threshold, or call sensory.set_calibration(None)"
        )
    return calibration.threshold, calibration.window
