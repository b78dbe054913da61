"""`resume`, `save_session`, `timeline` and `pin`."""

from contextlib import suppress
from datetime import timedelta
from itertools import islice
from typing import Annotated, NotRequired, cast

from pydantic import Field, StringConstraints

import agidb
from agidb._base.instants import named_period
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import DEFAULT_BUDGET, Entry, Reply, fit_to_budget
from agidb.mcp.tool import Budget, about, tool
from agidb.mcp.tools import profile

_OTHER_SESSIONS, _LATER_EPISODES, _PAGE = 3, 5, 100
_TO_DO = "TODO: "  # which marks a sentence as an open end for any reader of recaps
_ALL_DONE = "Nothing is left to do."
_SEEDED = "bootstrap"  # the source of what describes the project, and not the work

# Stricter than the engine, so that a session is never refused halfway through being saved.
Note = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Notes = Annotated[list[Note], Field(max_length=100)]
Offset = Annotated[int, Field(ge=0, le=100_000), about("Where to read on, from next_offset")]


class OtherSession(Entry):
    session_id: str
    goal: str | None
    last_active_at: str


class ResumeReply(Reply, total=False):
    profile: list[profile.Statement]
    session_id: str
    goal: str | None
    outcome: str | None
    last_active_at: str
    excerpt: bool
    open_ends: list[str]
    files: list[str]
    commits: list[str]
    highlights: list[str]
    pins: list[entries.Pin]
    active_goals: list[entries.Goal]
    latest_episodes: list[entries.Episode]
    other_sessions: list[OtherSession]


class Saved(Reply):
    session_id: str


class Step(Entry):
    text: str
    kind: str
    at: str
    speaker: str | None
    episode_id: str | None
    media: list[entries.File]


class TimelineReply(Reply):
    next_offset: NotRequired[int]
    entries: list[Step | entries.Episode]


@tool(Right.READ, if_missing="resume, with no session_id, lists the latest")
def resume(
    db: "agidb.Engine", session_id: Annotated[str | None, about("Default: the latest")] = None
) -> ResumeReply:
    """Answer "where did I leave off?": the last session's goal, files and open ends.

    It also gives the user's profile, pins and goals, so it is a good first call.
    """
    sessions = db.sessions.all(limit=_OTHER_SESSIONS + 1)
    reply, since, may_be_this_one = (
        ResumeReply(summary="No session has been saved yet."),
        None,
        False,
    )
    if recaps := [db.sessions.recap(session_id)] if session_id else db.sessions.resume():
        recap = recaps[-1]
        reply, may_be_this_one = _recapped(db, recap), recap.session.is_open and not session_id
        since = recap.session.last_active_at + timedelta(microseconds=1)
        if len(recaps) > 1:
            reply["summary"] += " The latest session was slight, so this is the work before it."
    reply["pins"] = [*map(entries.pin, db.pins.all())]
    reply["active_goals"] = [*map(entries.goal, reversed(db.goals("active")))]
    if not session_id:
        later = (
            one
            for one in db.between(since, newest_first=True)
            if one.provenance.source != _SEEDED and not one.superseded_by
        )
        reply["latest_episodes"] = [*map(entries.episode, islice(later, _LATER_EPISODES))]
    reply["other_sessions"] = [
        OtherSession(
            session_id=one.id, goal=one.goal, last_active_at=entries.time(one.last_active_at)
        )
        for one in sessions
        if one.id != reply.get("session_id")
    ][:_OTHER_SESSIONS]
    if may_be_this_one and len(recaps) == 1 and reply["other_sessions"]:
        reply["summary"] += " It is still open; if it is this conversation, resume another session."
    known = None if session_id else db.profile(token_budget=profile.room_within(DEFAULT_BUDGET))
    return {"profile": profile.statements(known), **reply}


@tool(Right.WRITE)
def save_session(
    db: "agidb.Engine",
    goal: Annotated[Note, about("What this stretch of work was for")],
    outcome: Annotated[Note | None, about("What got done")] = None,
    open_ends: Annotated[Notes | None, about("All that is still to do")] = None,
    files: Annotated[Notes | None, about("The names of the files worked on")] = None,
    commits: Notes | None = None,
    session_id: Annotated[str | None, about("To update one that was saved before")] = None,
    *,
    source: str | None = None,
) -> Saved:
    """Note where the work stands before you stop, so that resume can take it up."""
    id = db.sessions.start(session_id, goal=goal)
    if open_ends is not None:
        _list_open_ends(db, id, open_ends, source)
    db.sessions.end(id, outcome=outcome, files=files or (), commits=commits or ())
    return Saved(summary="Saved.", session_id=id)


@tool(Right.READ, if_missing="resume, with no session_id, lists the latest")
def timeline(
    db: "agidb.Engine",
    session_id: str | None = None,
    since: Annotated[str | None, about("ISO 8601")] = None,
    until: Annotated[str | None, about("ISO 8601, and not included")] = None,
    offset: Offset = 0,
    token_budget: Budget = DEFAULT_BUDGET,
) -> TimelineReply:
    """List what happened in one session, or else in a period, newest first."""
    if session_id and (since or until):
        raise agidb.InputError("pass either session_id, or since and until")
    rest = slice(offset, offset + _PAGE + 1)
    found: list[Step | entries.Episode]
    if session_id:
        found = [*map(_step, db.sessions.timeline(session_id)[::-1][rest])]
    else:
        episodes = db.between(*named_period(since, until), newest_first=True)
        found = [*map(entries.episode, islice(episodes, rest.start, rest.stop))]
    page = TimelineReply(summary="Newest first.", next_offset=offset + _PAGE, entries=found[:_PAGE])
    page["entries"] = fit_to_budget(page, token_budget)["entries"]
    page["next_offset"] = offset + len(page["entries"])
    if len(page["entries"]) == len(found):
        del page["next_offset"]
    return page if found else TimelineReply(summary="Nothing happened then.", entries=[])


@tool(Right.WRITE, idempotent=True, if_missing="resume lists them")
def pin(
    db: "agidb.Engine",
    name: str,
    text: str | None = None,
    remove: bool = False,
    *,
    source: str | None = None,
) -> Reply:
    """Keep a short text in view in every recall and resume, in place of any under that name."""
    if remove == (text is not None):
        raise agidb.InputError("pass either text to pin it, or remove=true to unpin the name")
    if text is None:
        db.pins.remove(name)
    else:
        db.pins.set(name, text, source=source)
    return Reply(summary="Unpinned." if remove else "Pinned.")


def _recapped(db: "agidb.Engine", recap: "agidb.Recap") -> ResumeReply:
    """Convert a recap. The list given to `save_session` appears in full, not just a selection."""
    session, listed = recap.session, _to_do_list(db, recap.session.id)
    lines = listed.text.split("\n") if listed else []
    open_ends = [line.removeprefix(_TO_DO) for line in lines if line != _ALL_DONE]
    open_ends += [one.text for one in recap.open_ends if not listed or one.episode_id != listed.id]
    return ResumeReply(
        summary="Where the work stood.",
        session_id=session.id,
        goal=session.goal,
        outcome=session.outcome,
        last_active_at=entries.time(session.last_active_at),
        open_ends=open_ends,
        files=list(session.files),
        commits=list(session.commits),
        highlights=[
            one.text for one in recap.highlights if not listed or one.episode_id != listed.id
        ],
    )


def _list_open_ends(
    db: "agidb.Engine", session_id: str, open_ends: list[str], source: str | None
) -> None:
    """Store the open ends as one episode, which recall finds, replacing the session's last list."""
    from agidb.types.working import OPEN_ENDS_MARK  # not at the top, which the handshake waits for

    text = "\n".join(_TO_DO + " ".join(one.split()) for one in open_ends)
    earlier = _to_do_list(db, session_id)
    if text == (earlier.text if earlier else ""):
        return
    if earlier:
        with suppress(agidb.NotFoundError):  # it is a teammate's, which only they can replace
            db.supersede(earlier.id, text or _ALL_DONE, facts=[])
            return
    db.observe(
        text or _ALL_DONE, session_id=session_id, source=source, facts=[], metadata=OPEN_ENDS_MARK
    )


def _to_do_list(db: "agidb.Engine", session_id: str) -> "agidb.Episode | None":
    from agidb.types.working import OPEN_ENDS_MARK

    for step in reversed(db.sessions.timeline(session_id)):
        if step.episode_id and step.text.startswith((_TO_DO, _ALL_DONE)):
            found = cast(agidb.Episode, db.get(step.episode_id))
            if found.metadata == OPEN_ENDS_MARK and not found.superseded_by:
                return found
    return None


def _step(one: "agidb.TimelineEntry") -> Step:
    at = entries.time(one.at)
    return Step(
        text=one.text,
        kind=one.kind,
        at=at,
        speaker=one.speaker,
        episode_id=one.episode_id,
        media=entries.files(one.media),
    )
