"""A request to unlearn, checked, and the rows that it covers directly."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from agidb._base import arguments
from agidb._floors.semantic import atoms
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._forgetting.concept import take_concept
from agidb._forgetting.name_matching import Name, NameSet
from agidb._forgetting.plan import Cause, Plan
from agidb._forgetting.repeats import take_repeats
from agidb._forgetting.report import revived_facts
from agidb._store.forgetting import reach, tombstones
from agidb._store.store import Snapshot
from agidb._store.tables import claims
from agidb._store.transfer import imported
from agidb.errors import InputError, LimitError, NotFoundError
from agidb.types.beliefs import Trigger

_MAX_NAME_CHARACTERS = 256
_ASKED = Cause("was asked for by its id")


@dataclass(frozen=True, slots=True)
class Target:
    kind: Literal["concept", "ids", "source", "session_id"]
    label: str = ""
    ids: tuple[str, ...] = ()
    repeats: bool = False
    """Whether what repeats a record with one of the ids goes too."""


def checked_target(
    concept: object, ids: object, source: object, session_id: object, repeats: object
) -> Target:
    with_repeats = arguments.checked_flag("repeats", repeats)
    given = {"concept": concept, "ids": ids, "source": source, "session_id": session_id}
    named = [name for name, value in given.items() if value is not None]
    if len(named) != 1:
        raise InputError(
            "say what to unlearn with exactly one of concept, ids, source and session_id; "
            f"this has {' and '.join(named) or 'none'}"
        )
    if source is not None:
        return Target("source", arguments.checked_label("source", source))
    if session_id is not None:
        return Target("session_id", arguments.checked_label("session_id", session_id))
    if concept is not None:
        name = arguments.checked_label("concept", concept)
        if len(name) > _MAX_NAME_CHARACTERS:
            raise LimitError("concept is over the limit of 256 characters; pass a name, or use ids")
        if not any(one.isalnum() or unicodedata.category(one) == "So" for one in name):
            raise InputError(f"the concept {name!r} has no letter or digit; pass a name")
        return Target("concept", name)
    if not isinstance(ids, Iterable):
        raise InputError(f"ids must be a list of ids, not {type(ids).__name__}")
    listed = [
        arguments.checked_label("an id", id) for id in ([ids] if isinstance(ids, str) else ids)
    ]
    if not listed:
        raise InputError("ids is empty; pass at least one")
    return Target("ids", ids=tuple(dict.fromkeys(listed)), repeats=with_repeats)


def take_target(timeline: Timeline, plan: Plan, target: Target, user: str) -> NameSet:
    """Add the target's rows to the plan, and return the names that the audit must not keep."""
    snapshot, label = timeline.snapshot, target.label
    if target.kind == "concept":
        naming = take_concept(snapshot, plan, label, user)
    elif target.kind == "ids":
        _take_ids(timeline, plan, target.ids, target.repeats)
        twins = imported.twins(snapshot, plan.rows["episodes"])
        plan.take("episodes", twins, Cause("is a copy of one asked for"))
        naming = NameSet([])
    else:
        _take_labelled(snapshot, plan, target.kind, label)
        naming = NameSet([Name(label)])
    plan.revived = revived_facts(timeline, plan.rows["episodes"])
    return naming


def _take_labelled(snapshot: Snapshot, plan: Plan, column: str, label: str) -> bool:
    """Take all that has this source or session, and return whether there was any."""
    if column == "source":
        cause, episodes = Cause("is from the source"), reach.from_source(snapshot, label)
    else:
        sessions = reach.labelled(snapshot, "sessions", "name", label)
        in_session = reach.among(snapshot, "episodes", "seq", "session", sessions)
        cause, episodes = Cause("is in the session"), [seq for (seq,) in in_session]
    found = {
        table: reach.labelled(snapshot, table, column, label) for table in ("records", "frames")
    }
    for table, seqs in (("episodes", episodes), *found.items()):
        plan.take(table, seqs, cause)
    return bool(episodes) or any(found.values())


def _take_ids(timeline: Timeline, plan: Plan, ids: tuple[str, ...], repeats: bool) -> None:
    """Take records by id. A derived one takes its episodes, or it would be derived again."""
    snapshot, unknown = timeline.snapshot, set(ids)
    for table in ("episodes", "records", "frames", "traces"):
        found = reach.with_ids(snapshot, table, unknown)
        plan.take(table, found.values(), _ASKED)
        unknown -= found.keys()
    if repeats:
        take_repeats(snapshot, plan)
    plan.take("records", _other_versions(snapshot, plan), Cause("is a version of one asked for"))
    plan.take("episodes", _sources(snapshot, plan), Cause("gave rise to a belief asked for"))

    facts = reach.with_ids(snapshot, "claims", unknown)
    stating = [seq for (seq,) in reach.among(snapshot, "claims", "episode", "seq", facts.values())]
    for id in facts:
        if (claim := claims.by_id(snapshot, id)) and claim.known_to > NOW_KNOWN:
            stating += [row.episode for span in timeline.spans_of(claim) for row in span.claims]
    plan.take("episodes", stating, Cause("states a fact asked for"))
    unknown -= facts.keys()

    firsts = {atoms.episode_id(id): id for id in unknown if id.startswith("atom_")}
    unknown -= {firsts[id] for id in tombstones.erased_ids(snapshot, firsts)}
    for id, seq in reach.with_ids(snapshot, "episodes", firsts).items():
        members = reach.among(snapshot, "statements", "episode", "cluster", [seq])
        if len(members) >= atoms.EPISODES_FOR_AN_ATOM:
            plan.take("episodes", [one for (one,) in members], Cause("is in an atom asked for"))
            unknown.remove(firsts[id])

    started = [id for id in unknown if id.startswith("session_")]  # as `sessions.start` names them
    unknown -= {id for id in started if _take_labelled(snapshot, plan, "session_id", id)}

    if unknown := unknown - tombstones.erased_ids(snapshot, unknown):
        first = next(id for id in ids if id in unknown)
        others = f" (nor {len(unknown) - 1} more of the ids)" * (len(unknown) > 1)
        raise NotFoundError(
            f"there is no record {first!r}{others}, so nothing was unlearned; "
            "check the id and the namespace, or for a name use --concept (concept=)"
        )


def _other_versions(snapshot: Snapshot, plan: Plan) -> list[int]:
    """Return every version of the procedures among the plan's records."""
    named = reach.among(snapshot, "procedures", "name", "record", plan.rows["records"])
    names = {name for (name,) in named if name}
    seqs = [seq for (seq,) in reach.among(snapshot, "procedures", "record", "name", names)]
    spaces = reach.among(snapshot, "records", "seq, space", "seq", seqs)
    return [seq for seq, space in spaces if space in snapshot.space_numbers]


def _sources(snapshot: Snapshot, plan: Plan) -> list[int]:
    """Return the episodes from which an extractor or consolidation formed the plan's beliefs."""
    beliefs = reach.among(snapshot, "beliefs", "record, trigger", "record", plan.rows["records"])
    stated = [seq for seq, trigger in beliefs if trigger == Trigger.STATED]
    formed = [seq for seq, trigger in beliefs if trigger == Trigger.CONSOLIDATED]
    drawn = reach.among(snapshot, "records", "episode", "seq", stated + formed)
    formed += [seq for (seq,) in reach.among(snapshot, "records", "seq", "parent", formed)]
    cited = reach.among(snapshot, "evidence", "episode, supports", "record", formed)
    return [seq for (seq,) in drawn if seq] + [seq for seq, supports in cited if supports]
