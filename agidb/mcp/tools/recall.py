"""`recall`, `what_about` and `get`."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, NotRequired

from pydantic import Field

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import DEFAULT_BUDGET, Reply, counted, fit_to_budget, fits
from agidb.mcp.tool import Budget, Time, about, tool
from agidb.mcp.tools import profile
from agidb.types.prompt import day

AsOf = Annotated[str | None, about("Answer as things stood at this ISO 8601 time")]
KnownAt = Annotated[str | None, about("Use only what was stored by this ISO 8601 time")]

_LATEST_EPISODES = 20
_MIN_PAGE = 60  # tokens
_GOALS_IN_A_RECALL = 3
_ENTRY_OVERHEAD, _NOT_WORTH_CUTTING = 250, 100  # bytes


class RecallReply(Reply):
    low_confidence: bool
    profile: list[profile.Statement]
    preferences: list[entries.Match]
    matches: list[entries.Match]
    in_no_memory: NotRequired[list[str]]
    pins: list[entries.Pin]
    facts: list[entries.Fact]
    beliefs: list[entries.Belief]
    procedures: list[entries.Procedure]
    active_goals: list[entries.Goal]


class AboutReply(Reply):
    aliases: list[str]
    facts: list[entries.Fact]
    beliefs: list[entries.Belief]
    episodes: list[entries.Episode]


class GetReply(Reply, total=False):
    text: str
    next_offset: int
    at: str
    speaker: str | None
    namespace: str
    source: str | None
    session_id: str | None
    superseded_by: str | None
    metadata: str | None
    media: list[entries.File]
    excerpt: bool
    records: list[dict[str, Any]]


@tool(Right.READ)
def recall(
    db: "agidb.Engine",
    cue: Annotated[str, about("A question or some keywords")],
    k: Annotated[int, Field(ge=1, le=100), about("How many matches")] = 10,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    since: Time = None,
    until: Time = None,
    speaker: str | None = None,
    source: str | None = None,
    session_id: str | None = None,
    where: Annotated[dict[str, Any] | None, about("Metadata that must be equal")] = None,
    token_budget: Budget = DEFAULT_BUDGET,
) -> RecallReply:
    """Search memory. Use it before answering about the user, their work or earlier conversations.

    The nearest memories always come back: those marked low_confidence are probably no answer.
    """
    found = db.recall(
        cue,
        k=k,
        as_of=as_of,
        known_at=known_at,
        since=since,
        until=until,
        speaker=speaker,
        source=source,
        session_id=session_id,
        where=where or None,
        token_budget=profile.room_within(token_budget),
    )
    if not found.matches:
        summary = "No memories pass the filters." if found.searched else "No memories yet."
    elif found.profile:
        summary = "The profile has what is known of the user."
    elif found.low_confidence:
        summary = "Probably not known. These are only the nearest memories."
    else:
        likely = sum(not one.low_confidence for one in found.matches)
        summary = f"{counted(likely, 'likely match', 'likely matches')}, best first."
    if any(one.updated_by and not one.superseded for one in found.matches):
        summary += " One with updated_by may be out of date: go by the later memory if it differs."
    if found.matches and found.now:
        summary += f" Today is {day(found.now)}."
    relevant = found.relevant()
    reply = RecallReply(
        summary=summary,
        low_confidence=found.low_confidence,
        profile=profile.statements(found.profile),
        preferences=[entries.match(one, False, found.now) for one in found.preferences],
        matches=_matches(relevant, token_budget, found.now),
        pins=[*map(entries.pin, found.pins)],
        facts=[*map(entries.fact, found.facts)],
        beliefs=[*map(entries.belief, found.beliefs)],
        procedures=[*map(entries.procedure, found.procedures)],
        active_goals=[*map(entries.goal, found.active_goals[:_GOALS_IN_A_RECALL])],
    )
    if found.matches and found.unknown_words:
        reply["in_no_memory"] = list(found.unknown_words)
    return _in_time_order(reply, relevant, token_budget) if found.asks_for_order else reply


@tool(Right.READ)
def what_about(
    db: "agidb.Engine",
    name: Annotated[str, about('A person, place or thing; "me" for the user')],
    hops: Annotated[int, Field(ge=1, le=3), about("How many facts away to go")] = 1,
    as_of: AsOf = None,
    known_at: KnownAt = None,
) -> AboutReply:
    """List the facts that hold about a name, the beliefs, and the latest memories that name it."""
    known = db.what_about(name, as_of=as_of, known_at=known_at, hops=hops, limit=_LATEST_EPISODES)
    some = known.facts or known.episodes or known.beliefs
    more = " There are earlier episodes; recall finds them." * known.more_episodes
    return AboutReply(
        summary=f"{counted(len(known.facts), 'fact')}, and the latest episodes first.{more}"
        if some
        else "Nothing is known by that name. Try recall, which searches by meaning.",
        aliases=list(known.concept.aliases) if known.concept else [],
        facts=[*map(entries.fact, known.facts)],
        beliefs=[*map(entries.belief, known.beliefs)],
        episodes=[*map(entries.episode, reversed(known.episodes))],
    )


@tool(Right.READ, if_missing="check the id")
def get(
    db: "agidb.Engine",
    id: str,
    offset: Annotated[int, Field(ge=0), about("Where to read on, from next_offset")] = 0,
    token_budget: Budget = DEFAULT_BUDGET,
) -> GetReply:
    """Read a record in full by its id, as when another tool gave only an excerpt."""
    entry: Any
    match record := db.get(id):
        case agidb.Episode():
            return _page(record, offset, token_budget)
        case agidb.Fact():
            entry = entries.fact(record)
        case agidb.Goal():
            entry = entries.goal(record)
        case agidb.Belief():
            entry = entries.belief_with_evidence(record)
        case agidb.Procedure():
            entry = entries.procedure(record)
        case agidb.Pin():
            entry = entries.pin(record)
        case agidb.Atom():
            entry = {"text": record.text, "episode_ids": list(record.episode_ids)}
        case agidb.SensoryFrame():
            entry = {"text": record.text, "at": entries.time(record.at)}
        case agidb.Session():
            raise agidb.InputError("that is a session's id; pass it to resume or timeline")
        case _:
            raise agidb.InputError("that is not a memory's id; pass one that a tool gave")
    return GetReply(summary="Found.", records=[entry])


def _matches(
    found: Sequence["agidb.Match"], budget: int, now: datetime | None
) -> list[entries.Match]:
    """Convert matches: whole while there is room, and after that only the part that matched."""
    spare = max(2 * budget - _ENTRY_OVERHEAD * len(found), budget)  # bytes, at about three a token
    matches = []
    for one in found:
        extra = len(one.text.encode()) - len(one.snippet.encode())
        whole = extra <= max(spare, _NOT_WORTH_CUTTING)
        spare -= extra * whole
        matches.append(entries.match(one, whole, now))
    return matches


def _in_time_order(reply: RecallReply, found: "Sequence[agidb.Match]", budget: int) -> RecallReply:
    """Put the oldest first, unless the budget, which cuts from the end, could take the best."""
    times = {one.id: one.at for one in found}
    ordered = reply.copy()
    ordered["summary"] = reply["summary"].replace("best first", "oldest first")
    ordered["matches"] = sorted(reply["matches"], key=lambda one: times[one["episode_id"]])
    return reply if "matches" in fit_to_budget(ordered, budget).get("left_out", ()) else ordered


def _page(episode: "agidb.Episode", offset: int, budget: int) -> GetReply:
    """Return as much of the text as fits, with no ellipsis, so that pages join up exactly."""
    if offset >= len(episode.text):
        raise agidb.InputError(f"offset is past the end; pass less than {len(episode.text)}")
    origin = episode.provenance
    details: Any = {
        "at": entries.time(episode.at),
        "speaker": episode.speaker,
        "namespace": origin.namespace,
        "source": origin.source,
        "session_id": origin.session_id,
        "superseded_by": episode.superseded_by,
        "metadata": json.dumps(episode.metadata, ensure_ascii=False) if episode.metadata else None,
        "media": entries.files(episode.media) or None,
    }
    details = {} if offset else fit_to_budget({"summary": "Found.", **details}, budget - _MIN_PAGE)
    size = 4 * budget
    while True:
        page = GetReply(summary="Found.", text=episode.text[offset : offset + size])
        page.update(details)
        if offset + size < len(episode.text):
            page["summary"], page["next_offset"] = "Found. It goes on.", offset + size
        if size == 1 or fits(page, budget):
            return page
        size = min(size, len(page["text"])) * 3 // 4 or 1
