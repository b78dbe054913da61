"""What an engine asks of its lasting statements."""

from agidb._base import arguments
from agidb._base.instants import LATEST
from agidb._context import Context
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._kernel.slots import Scope
from agidb._recall.cue import Cue
from agidb._recall.lasting.index import StatementCache
from agidb._recall.lasting.preferences import Preferences, asks_of
from agidb._recall.lasting.profile import Profiler
from agidb._recall.request import Request, Scopes
from agidb.types.profile import PROFILE_BUDGET, Profile
from agidb.types.recall import Match

_ASKS_FOR_PROFILE = 0.5
_MAX_UNMARKED = 1000


class Lasting:
    def __init__(self, context: Context, vocabulary: Vocabulary) -> None:
        self._context, self._vocabulary = context, vocabulary
        self._preferences, self._profiler = Preferences(context), Profiler(context)
        self._cache = StatementCache(context, _MAX_UNMARKED)

    def profile(
        self, subject: object, as_of: object, known_at: object, token_budget: object
    ) -> Profile:
        context, calendar = self._context, self._context.calendar
        name = context.masking.quiet.optional_label("subject", subject)
        said_by = calendar.optional("as_of", as_of, LATEST - 1)
        known = calendar.optional("known_at", known_at, LATEST - 1)
        now = min(known, calendar.now()) if as_of is None else said_by
        budget = PROFILE_BUDGET if token_budget is None else token_budget
        budget = arguments.checked_count("token_budget", budget, 1)
        with context.read(signatures=True) as snapshot:
            timeline = Timeline(snapshot, self._vocabulary.ontology(snapshot), context.user, known)
            scope = Scope(snapshot.space_numbers, until=said_by + 1, known_at=known)
            return self._profiler.within(timeline, scope, name, said_by, now, budget)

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
