"""`db.sessions`: stretches of work, and what is needed to take one up again."""

from collections.abc import Iterable, Iterator

from agidb._base import arguments
from agidb._base.keywords import strict_keywords
from agidb._base.masking import Masking, warning_once
from agidb._context import Context
from agidb._floors.lookup import found_episode
from agidb._floors.origins import checked_origin
from agidb._floors.working.recaps import MAX_EPISODES, is_slight, recap_of
from agidb._store.kinds import SESSION_STEP, StepRow
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import episodes, media, records, sessions
from agidb._store.tables.episodes import EpisodeRow
from agidb.errors import NotFoundError
from agidb.types.episodes import When
from agidb.types.working import Recap, Session, TimelineEntry

_LOOK_BACK = 10  # sessions


class Sessions:
    """Stretches of work. A session's id is the `session_id` of its episodes."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @warning_once()
    @strict_keywords
    def start(
        self,
        id: str | None = None,
        *,
        goal: str | None = None,
        at: When | None = None,
        episode_id: str | None = None,
    ) -> str:
        """Open a session, or reopen one that has ended. Recall favours the latest open one.

        Args:
            id: The session's id. Default: a new one.
            goal: What the session is for.
            at: When it happened. Default: now.
            episode_id: The episode that the goal is quoted from, so that they are unlearned
                together.

        Returns:
            The session's id.
        """
        masking = self._context.masking
        name, text = masking.optional_label("id", id), masking.optional_note("goal", goal)
        source = arguments.optional_label("episode_id", episode_id)
        with self._context.write() as transaction:
            name, when = name or transaction.new_id("session"), self._when(transaction, at)
            _add(transaction, name, StepRow("start", when, None))
            if text:
                episode = found_episode(transaction, source).seq if source else None
                _add(transaction, name, StepRow("goal", when, text), episode=episode)
            return name

    @warning_once()
    @strict_keywords
    def touch(
        self,
        id: str,
        *,
        files: Iterable[str] = (),
        commits: Iterable[str] = (),
        at: When | None = None,
    ) -> None:
        """Note the files and commits that a session worked on, once each.

        Args:
            id: The session's id.
            files: The paths of the files that it worked on.
            commits: The commits that it made.
            at: When it happened. Default: now.
        """
        id, touched = self._name(id), _touched(files, commits, self._context.masking)
        with self._context.write() as transaction:
            self._note(transaction, id, touched, self._when(transaction, at))

    @warning_once()
    @strict_keywords
    def end(
        self,
        id: str,
        *,
        outcome: str | None = None,
        files: Iterable[str] = (),
        commits: Iterable[str] = (),
        at: When | None = None,
    ) -> None:
        """End a session, noting its outcome and the files and commits that it worked on.

        Args:
            id: The session's id.
            outcome: How it went.
            files: The paths of the files that it worked on.
            commits: The commits that it made.
            at: When it happened. Default: now.
        """
        id, masking = self._name(id), self._context.masking
        text, touched = masking.optional_note("outcome", outcome), _touched(files, commits, masking)
        with self._context.write() as transaction:
            when = self._when(transaction, at)
            self._note(transaction, id, touched, when)
            if text:
                _add(transaction, id, StepRow("outcome", when, text))
            _add(transaction, id, StepRow("end", when, None))

    def get(self, id: str) -> Session:
        """Return the session with this id.

        Args:
            id: The session's id.
        """
        with self._context.read() as snapshot:
            return self._session(snapshot, self._name(id))

    @strict_keywords
    def all(self, *, limit: int = 100) -> list[Session]:
        """Return the sessions, most recently active first.

        Args:
            limit: The most sessions to return.
        """
        limit = arguments.checked_count("limit", limit, 1)
        with self._context.read() as snapshot:
            return [self._session(snapshot, id) for id in sessions.latest_active(snapshot, limit)]

    def timeline(self, id: str) -> list[TimelineEntry]:
        """Return a session's start, episodes, files, commits and end, in time order.

        Args:
            id: The session's id.
        """
        id, moment = self._name(id), self._context.calendar.moment
        with self._context.read() as snapshot:
            self._session(snapshot, id)
            steps = list(self._entries(sessions.steps(snapshot, id)))
            said = [
                TimelineEntry(
                    moment(row.at),
                    "episode",
                    row.text,
                    row.speaker,
                    row.id,
                    media.parsed(row.media),
                )
                for row in _episodes(snapshot, id, -1)
            ]
        order = {"start": 0, "end": 2}
        return sorted(said + steps, key=lambda one: (one.at.timestamp(), order.get(one.kind, 1)))

    def recap(self, id: str | None = None) -> Recap:
        """Return a session's goal, files, main points and open ends, in its own words.

        Args:
            id: The session's id. Default: this namespace's latest session in which anything
                happened.
        """
        with self._context.read_own() if id is None else self._context.read() as snapshot:
            id = _latest(snapshot) if id is None else self._name(id)
            if id is None:
                raise NotFoundError(
                    "there is no session yet; start one, or observe with session_id"
                )
            return recap_of(self._session(snapshot, id), _episodes(snapshot, id, MAX_EPISODES))

    def resume(self) -> list[Recap]:
        """Return where this namespace's work was left: the default `recap`, if there is one.

        A quick question must not hide the work before it. So if that session is slight, the recap
        of the latest with more work in it follows.
        """
        with self._context.read_own() as snapshot:
            if (last := _latest(snapshot)) is None:
                return []
            recaps = []
            for id in dict.fromkeys([last, *sessions.latest_active(snapshot, _LOOK_BACK)]):
                session, rows = self._session(snapshot, id), _episodes(snapshot, id, MAX_EPISODES)
                has_work = not is_slight(session, rows)
                if has_work or id == last:
                    recaps.append(recap_of(session, rows))
                if has_work:
                    break
            return recaps

    def _name(self, id: object) -> str:
        return self._context.masking.quiet.checked_label("id", id)

    def _when(self, transaction: Transaction, at: object) -> int:
        return self._context.calendar.optional("at", at, transaction.now)

    def _note(self, transaction: Transaction, id: str, touched: list[StepRow], when: int) -> None:
        steps = sessions.steps(transaction, id)
        if not steps:
            self._session(transaction, id)
        noted = {(one.step, one.text) for one in steps}
        new = (one for one in touched if (one.step, one.text) not in noted)
        for position, one in enumerate(new):  # one event stands for them all
            _add(transaction, id, one._replace(at=when), is_logged=not position)

    def _session(self, snapshot: Snapshot, name: str) -> Session:
        moment = self._context.calendar.moment
        steps = sessions.steps(snapshot, name)
        count, *said = sessions.summary(snapshot, name)
        times = [at for at in (*said, *(one.at for one in steps)) if at is not None]
        if not times:
            raise NotFoundError(f"there is no session {name!r}; start it, or see sessions.all()")
        latest = {one.step: one.text for one in steps}
        turn = next((one for one in reversed(steps) if one.step in ("start", "end")), None)
        return Session(
            id=name,
            goal=latest.get("goal"),
            started_at=moment(min(times)),
            last_active_at=moment(max(times)),
            ended_at=moment(turn.at) if turn and turn.step == "end" else None,
            is_open=bool(turn and turn.step == "start"),
            outcome=latest.get("outcome"),
            files=_texts(steps, "file"),
            commits=_texts(steps, "commit"),
            episodes=count,
        )

    def _entries(self, steps: list[StepRow]) -> Iterator[TimelineEntry]:
        """Yield the steps as timeline entries. A start shows its goal, and an end its outcome."""
        texts = {(one.step, one.at): one.text for one in steps}
        for step, at, text in steps:
            if step != "goal" and step != "outcome":
                shown = text or texts.get(("goal" if step == "start" else "outcome", at))
                yield TimelineEntry(self._context.calendar.moment(at), step, shown or "")


def _add(
    transaction: Transaction,
    id: str,
    step: StepRow,
    *,
    episode: int | None = None,
    is_logged: bool = True,
) -> None:
    origin, event = checked_origin(None, id, None), ... if is_logged else None
    records.add(transaction, SESSION_STEP, step, origin, event=event, episode=episode)


def _latest(snapshot: Snapshot) -> str | None:
    latest = sessions.latest_active(snapshot, 1, worked_in=True)
    return next(iter(latest or sessions.latest_active(snapshot, 1)), None)


def _touched(files: object, commits: object, masking: Masking) -> list[StepRow]:
    steps = [StepRow("file", 0, path) for path in masking.checked_lines("files", files)]
    steps += [StepRow("commit", 0, commit) for commit in masking.checked_lines("commits", commits)]
    return list(dict.fromkeys(steps))


def _texts(steps: list[StepRow], kind: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one.text for one in steps if one.step == kind and one.text))


def _episodes(snapshot: Snapshot, id: str, latest: int) -> list[EpisodeRow]:
    seqs = sessions.latest_episodes(snapshot, id, latest)[::-1]
    rows = episodes.by_seq(snapshot, seqs)
    return [rows[seq] for seq in seqs]
