"""What a recall asks of the lasting statements."""

from agidb._context import Context
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._recall.cue import Cue
from agidb._recall.lasting.index import StatementCache
from agidb._recall.lasting.preferences import Preferences, asks_of
from agidb._recall.lasting.profile import Profiler
from agidb._recall.request import Request, Scopes
from agidb.types.profile import Profile
from agidb.types.recall import Match

_ASKS_FOR_PROFILE = 0.5
_MAX_UNMARKED = 1000


class Lasting:
    def __init__(self, context: Context, profiler: Profiler) -> None:
        self._preferences, self._profiler = Preferences(context), profiler
        self._cache = StatementCache(context, _MAX_UNMARKED)

    def for_cue(
        self, timeline: Timeline, cue: Cue, request: Request, scopes: Scopes
    ) -> tuple[tuple[Match, ...], Profile | None]:
        """Return the preferences that bear on a cue, or the profile if it asks for that."""
        if not request.cue or not (known := self._cache.of(timeline.snapshot)):
            return (), None
        asks = asks_of(timeline.snapshot.encoder, cue)
        if asks["profile"] >= _ASKS_FOR_PROFILE and not cue.speakers.named:
            times = request.as_of, request.now
            found = self._profiler.within(
                timeline, scopes.matches, None, *times, request.token_budget
            )
            if found.entries:
                return (), found
        return self._preferences.bearing_on(timeline, known, cue, asks, request, scopes), None
