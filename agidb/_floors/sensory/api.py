"""`db.sensory`: a ring of the latest frames, of which only the surprising become episodes."""

import json
import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from numbers import Real
from typing import Any

from agidb._base import arguments
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._floors.beliefs.api import Beliefs
from agidb._floors.episodic.api import Episodic
from agidb._floors.episodic.drafts import draft_of
from agidb._floors.sensory.surprise import FrameShape, RecentFrames, shape_of
from agidb._store.index.appending import NewEpisode
from agidb._store.store import Snapshot
from agidb._store.tables import frames, media
from agidb._store.tables.deferred import forgettings
from agidb._store.tables.frames import FrameRow
from agidb.errors import InputError, NotFoundError, StoreError
from agidb.types.episodes import Provenance, SensoryFrame
from agidb.types.media import Calibration


class TextGate:
    """Decides which text frames are surprising enough to become episodes."""

    def __init__(
        self, context: Context, episodic: Episodic, beliefs: Beliefs, threshold: float
    ) -> None:
        self._context, self._episodic, self._beliefs = context, episodic, beliefs
        self.threshold = threshold
        self._lock = threading.Lock()
        self._recent, self._forgettings = RecentFrames(frames.RING), -1

    @warning_once()
    def sense(self, item: Mapping[str, object], threshold: object) -> SensoryFrame:
        """Add a frame. Only one that surprises among the recent ones is encoded, or synced."""
        context = self._context
        context.store.require_writable()
        least = (
            self.threshold if threshold is None else arguments.checked_share("threshold", threshold)
        )
        arguments.checked_text("text", item["text"], arguments.MAX_CUE_BYTES, "observe it instead")
        draft = draft_of(item, context)
        said = draft.episode
        with self.measuring(said, least) as (surprise, seen_forgettings):
            episode_id = self._episodic.observe_draft(draft) if surprise >= least else None
        return add_frame(context, frame_row(context, said, surprise, episode_id), seen_forgettings)

    @contextmanager
    def measuring(self, said: NewEpisode, least: float) -> Iterator[tuple[float, int]]:
        """Yield a text's surprise, and the count of forgettings when it was measured."""
        shape = shape_of(said.text, said.speaker)
        surprise, seen_forgettings = self._among_recent(shape)
        if surprise >= least:
            surprise = min(surprise, 1 - self._beliefs.likeness(said.text, said.speaker))
        yield surprise, seen_forgettings
        with self._lock:  # only now, so that a frame whose promotion failed may be tried again
            self._recent.add(shape)

    def _among_recent(self, shape: FrameShape) -> tuple[float, int]:
        with self._context.read() as snapshot, self._lock:
            if self._forgettings != forgettings(snapshot):
                self._recent, self._forgettings = RecentFrames(frames.RING), forgettings(snapshot)
                for row in ring(self._context, snapshot):
                    seen = shape_of(row.text, row.speaker)
                    # What it repeated may have been unlearned, and then it is news again.
                    is_known = row.episode_id or not self._forgettings
                    if is_known or self._recent.surprise(seen) < self.threshold:
                        self._recent.add(seen)
            return self._recent.surprise(shape), self._forgettings


class Sensory:
    """The ring of frames that `sense` fills, and its threshold for media."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def frames(self) -> list[SensoryFrame]:
        """Return the latest 1,000 frames of this namespace, oldest first."""
        with self._context.read() as snapshot:
            return [_frame(self._context, row) for row in ring(self._context, snapshot)]

    def get(self, id: str) -> SensoryFrame:
        """Return a frame that is still in the ring.

        Args:
            id: The frame's id.
        """
        context, id = self._context, arguments.checked_label("id", id)
        with context.read() as snapshot:
            waiting = context.deferred.frames.valid(forgettings(snapshot))
            if row := waiting.get(id) or frames.by_id(snapshot, id):
                return _frame(context, row)
        raise NotFoundError(f"there is no frame {id!r}; only the latest {frames.RING:,} are kept")

    def calibration(self) -> Calibration | None:
        """Return the namespace's threshold for media, if one has been fitted."""
        with self._context.read_own() as snapshot:
            return media.stored_calibration(snapshot, self._context.calendar)

    def set_calibration(self, calibration: Calibration | None) -> None:
        """Set the threshold and the window that `sense` uses for media.

        Args:
            calibration: A fitted calibration, or None to go back to the default.
        """
        checked = None if calibration is None else _checked_calibration(calibration, self._context)
        with self._context.write() as transaction:
            media.save_calibration(transaction, checked)


def _checked_calibration(given: object, context: Context) -> Calibration:
    if not isinstance(given, Calibration):
        raise InputError(f"calibration must be an agidb.Calibration, not {type(given).__name__}")
    arguments.checked_share("threshold", given.threshold)
    arguments.checked_flag("measured", given.measured)
    arguments.optional_label("encoders", given.encoders)
    labels: dict[str, Any] = {
        name: context.masking.checked_label(name, getattr(given, name))
        for name in ("stimulus", "stimulus_sha256", "brain", "brain_sha256")
    }
    numbers: dict[str, Any] = {
        "threshold": float(given.threshold),
        "window": arguments.checked_count("window", given.window, 1, frames.RING),
        "samples": arguments.checked_count("samples", given.samples, 1, 2**53),
    }
    for name in ("interval_s", "neural_threshold", "correlation", "held_out_correlation"):
        if not isinstance(value := getattr(given, name), Real) or not math.isfinite(value):
            raise InputError(f"{name} must be a number, not {value!r:.60}")
        numbers[name] = float(value)
    return replace(given, **labels, **numbers)


def frame_row(
    context: Context, said: NewEpisode, surprise: float, episode_id: str | None
) -> FrameRow:
    now = context.calendar.now()
    return FrameRow(
        *(context.store.new_id("frame", now), context.namespace, said.at, now, surprise),
        *(episode_id, said.speaker, said.session_id, said.source, said.trace_id),
        *(said.metadata, said.text),
    )


def add_frame(context: Context, row: FrameRow, seen_forgettings: int) -> SensoryFrame:
    if context.deferred.add_frame(row, seen_forgettings):
        # If the store is busy or full they go on waiting, and `close` warns of a last failure.
        with suppress(StoreError), context.write(timeout_s=0):
            pass
    return _frame(context, row)


def ring(context: Context, snapshot: Snapshot) -> list[FrameRow]:
    stored = {row.id: row for row in frames.ring(snapshot) if row.namespace == context.namespace}
    waiting = context.deferred.frames.valid(forgettings(snapshot))
    return [*(stored | waiting).values()][-frames.RING :]


def _frame(context: Context, row: FrameRow) -> SensoryFrame:
    moment = context.calendar.moment
    return SensoryFrame(
        id=row.id,
        text=row.text,
        at=moment(row.at),
        speaker=row.speaker,
        surprise=row.surprise,
        episode_id=row.episode_id,
        provenance=Provenance(
            row.namespace, moment(row.recorded_at), row.source, row.session_id, row.trace_id
        ),
        metadata=json.loads(row.metadata) if row.metadata else {},
    )
