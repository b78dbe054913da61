"""`db.sensory`: a ring of the latest frames, of which only the surprising become episodes."""

import json
import threading
from collections.abc import Mapping

from agidb._arguments import values
from agidb._context import Context
from agidb._floors.beliefs import Beliefs
from agidb._floors.drafts import draft_of
from agidb._floors.episodic import Episodic
from agidb._floors.surprise import Recent, Shape, shape_of
from agidb._store import frames
from agidb._store.deferred import forgettings
from agidb._store.frames import FrameRow
from agidb._store.store import Snapshot
from agidb.errors import NotFoundError
from agidb.types.records import Provenance
from agidb.types.sensory import SensoryFrame

THRESHOLD = 0.4


class Gate:
    def __init__(
        self, context: Context, episodic: Episodic, beliefs: Beliefs, threshold: float
    ) -> None:
        self._context, self._episodic, self._beliefs = context, episodic, beliefs
        self._threshold = threshold
        self._lock = threading.Lock()
        self._recent, self._forgettings = Recent(frames.RING), -1

    def sense(self, item: Mapping[str, object], threshold: object) -> SensoryFrame:
        """Only a frame that surprises among the recent ones is encoded, or synced."""
        context = self._context
        context.store.require_writable()
        least = (
            self._threshold if threshold is None else values.checked_share("threshold", threshold)
        )
        values.checked_text("text", item["text"], values.MOST_CUE_BYTES, "observe it instead")
        said = draft_of(item, context.calendar).episode
        shape = shape_of(said.text, said.speaker)
        surprise, seen_forgettings = self._among_recent(shape)
        if surprise >= least:
            surprise = min(surprise, 1 - self._beliefs.likeness(said.text, said.speaker))
        episode_id = None
        if surprise >= least:
            episode_id = self._episodic.observe({**item, "at": context.calendar.moment(said.at)})
        with self._lock:  # only now, so that a frame whose promotion failed may be tried again
            self._recent.add(shape)
        now = context.calendar.now()
        frame_id = context.store.new_id("frame", now)
        row = FrameRow(
            *(frame_id, context.namespace, said.at, now, surprise, episode_id),
            *(said.speaker, said.session_id, said.source, said.trace_id, said.metadata, said.text),
        )
        context.deferred.frames.add(row.id, row, seen_forgettings)
        context.deferred.activity += 1
        return _frame(context, row)

    def _among_recent(self, shape: Shape) -> tuple[float, int]:
        with self._context.read() as snapshot, self._lock:
            if self._forgettings != forgettings(snapshot):
                self._recent, self._forgettings = Recent(frames.RING), forgettings(snapshot)
                for row in _ring(self._context, snapshot):
                    seen = shape_of(row.text, row.speaker)
                    # What it repeated may have been unlearned, and then it is news again.
                    is_known = row.episode_id or not self._forgettings
                    if is_known or self._recent.surprise(seen) < self._threshold:
                        self._recent.add(seen)
            return self._recent.surprise(shape), self._forgettings


class Sensory:
    def __init__(self, context: Context) -> None:
        self._context = context

    def frames(self) -> list[SensoryFrame]:
        """The latest 1,000 of this namespace, oldest first."""
        with self._context.read() as snapshot:
            return [_frame(self._context, row) for row in _ring(self._context, snapshot)]

    def get(self, id: str) -> SensoryFrame:
        context, id = self._context, values.checked_label("id", id)
        with context.read() as snapshot:
            waiting = context.deferred.frames.valid(forgettings(snapshot))
            if row := waiting.get(id) or frames.by_id(snapshot, id):
                return _frame(context, row)
        raise NotFoundError(f"there is no frame {id!r}; only the latest {frames.RING:,} are kept")


def _ring(context: Context, snapshot: Snapshot) -> list[FrameRow]:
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
