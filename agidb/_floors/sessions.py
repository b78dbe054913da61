"""`db.sessions`: stretches of work, and what is needed to take one up again."""

from collections.abc import Iterable, Iterator
from typing import Literal

from agidb._arguments import values
from agidb._arguments.keywords import strict_keywords
from agidb._arguments.moments import LATEST
from agidb._context import Context
from agidb._floors.origins import checked_origin
from agidb._floors.recaps import MOST_EPISODES, recap_of
from agidb._store import episodes, records, sessions
from agidb._store.episodes import EpisodeRow
from agidb._store.records import Record
from agidb._store.store import Snapshot, Transaction
from agidb.errors import NotFoundError
from agidb.types.events import EventKind
from agidb.types.records import When
from agidb.types.working import Recap, Session, TimelineEntry

Step = Literal["start", "touch", "end"]

_EVENTS = {
    "start": EventKind.SESSION_STARTED,
    "touch": EventKind.SESSION_TOUCHED,
    "end": EventKind.SESSION_ENDED,
}


class Sessions:
    """A session's id is the `session_id` of its episodes."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @strict_keywords
    def start(
        self, id: str | None = None, *, goal: str | None = None, at: When | None = None
    ) -> str:
        """Open a session, or one that has ended again. Recall leans toward the latest open one."""
        name, text = values.optional_label("id", id), values.optional_note("goal", goal)
        with self._context.write() as transaction:
            name = name or transaction.new_id("session")
            self._step(transaction, name, "start", at, text, {})
            return name

    @strict_keywords
    def touch(
        self,
        id: str,
        *,
        files: Iterable[str] = (),
        commits: Iterable[str] = (),
        at: When | None = None,
    ) -> None:
        """Note the files and commits that it worked on, once each."""
        given = _lists(files, commits)
        with self._context.write() as transaction:
            if lists := self._unnoted(transaction, id, given):
                self._step(transaction, id, "touch", at, None, lists)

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
        text, given = values.optional_note("outcome", outcome), _lists(files, commits)
        with self._context.write() as transaction:
            self._step(transaction, id, "end", at, text, self._unnoted(transaction, id, given))

    def get(self, id: str) -> Session:
        with self._context.read() as snapshot:
            return self._session(snapshot, id)

    @strict_keywords
    def all(self, *, limit: int = 100) -> list[Session]:
        """The latest to have been active, latest first."""
        limit = values.checked_count("limit", limit, 1)
        with self._context.read() as snapshot:
            return [self._session(snapshot, id) for id in sessions.latest_active(snapshot, limit)]

    def timeline(self, id: str) -> list[TimelineEntry]:
        """Its start, episodes, files, commits and end, in time order."""
        moment = self._context.calendar.moment
        with self._context.read() as snapshot:
            self._session(snapshot, id)
            steps = [entry for step in _steps(snapshot, id) for entry in self._entries(step)]
            said = [
                TimelineEntry(moment(row.at), "episode", row.text, row.speaker, row.id)
                for row in _episodes(snapshot, id, -1)
            ]
        order = {"start": 0, "end": 2}
        return sorted(said + steps, key=lambda one: (one.at.timestamp(), order.get(one.kind, 1)))

    def recap(self, id: str | None = None) -> Recap:
        """Its goal, files, main points and open ends, in its own words.

        By default that of this namespace's latest session in which anything happened.
        """
        with self._context.read_own() if id is None else self._context.read() as snapshot:
            if id is None:
                latest = sessions.latest_active(snapshot, 1, worked_in=True)
                id = next(iter(latest or sessions.latest_active(snapshot, 1)), None)
            if id is None:
                raise NotFoundError(
                    "there is no session yet; start one, or observe with session_id"
                )
            return recap_of(self._session(snapshot, id), _episodes(snapshot, id, MOST_EPISODES))

    def _step(
        self,
        transaction: Transaction,
        id: str,
        step: Step,
        at: object,
        text: str | None,
        lists: dict[str, list[str]],
    ) -> None:
        fields = (step, self._context.calendar.optional("at", at, transaction.now), text)
        origin = checked_origin(None, id, None)
        records.add(transaction, "session", _EVENTS[step], fields, origin, lists=lists)

    def _unnoted(
        self, snapshot: Snapshot, id: str, given: dict[str, list[str]]
    ) -> dict[str, list[str]]:
        session = self._session(snapshot, id)
        noted = {"files": set(session.files), "commits": set(session.commits)}
        new = {name: [one for one in own if one not in noted[name]] for name, own in given.items()}
        return {name: lines for name, lines in new.items() if lines}

    def _session(self, snapshot: Snapshot, id: object) -> Session:
        name, moment = values.checked_label("id", id), self._context.calendar.moment
        steps = _steps(snapshot, name)
        count, *said = sessions.summary(snapshot, name)
        times = [at for at in (*said, *(step.fields[1] for step in steps)) if at is not None]
        if not times:
            raise NotFoundError(f"there is no session {name!r}; start it, or see sessions.all()")
        texts = {kind: text for kind, _, text in (step.fields for step in steps) if text}
        turns = [step.fields[:2] for step in steps if step.fields[0] != "touch"]
        last, last_at = turns[-1] if turns else (None, 0)
        return Session(
            id=name,
            goal=texts.get("start"),
            started_at=moment(min(times)),
            last_active_at=moment(max(times)),
            ended_at=moment(last_at) if last == "end" else None,
            is_open=last == "start",
            outcome=texts.get("end"),
            files=_noted(steps, "files"),
            commits=_noted(steps, "commits"),
            episodes=count,
        )

    def _entries(self, record: Record) -> Iterator[TimelineEntry]:
        step, instant, text = record.fields
        at = self._context.calendar.moment(instant)
        yield from (TimelineEntry(at, "file", one) for one in record.lists.get("files", ()))
        yield from (TimelineEntry(at, "commit", one) for one in record.lists.get("commits", ()))
        if step != "touch":
            yield TimelineEntry(at, step, text or "")


def _lists(files: object, commits: object) -> dict[str, list[str]]:
    given = {"files": files, "commits": commits}
    return {name: [*dict.fromkeys(values.checked_lines(name, own))] for name, own in given.items()}


def _noted(steps: list[Record], name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line for step in steps for line in step.lists.get(name, ())))


def _steps(snapshot: Snapshot, id: str) -> list[Record]:
    histories = records.histories(snapshot, "session", sessions.steps(snapshot, id), LATEST)
    return [record for record, *_ in histories]


def _episodes(snapshot: Snapshot, id: str, latest: int) -> list[EpisodeRow]:
    seqs = sessions.latest_episodes(snapshot, id, latest)[::-1]
    rows = episodes.by_seq(snapshot, seqs)
    return [rows[seq] for seq in seqs]
