"""`unlearn`, `restore` and `erase`. The last is a tool apart, so that clients can ask first."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import Reply
from agidb.mcp.tool import about, tool

Concept = Annotated[str | None, about("Everything that names this person or thing")]
Source = Annotated[str | None, about("Everything from this source")]
Session = Annotated[str | None, about("Everything in this session")]
Reason = Annotated[str | None, about("Kept for good in the audit log, so leave the content out")]
Repeats = Annotated[bool, about("With ids: also what says the same. False takes only those")]
DryRun = Annotated[bool, about("Only show what would go")]

_PREVIEW, _MAX_LISTED = 10, 25


class Forgotten(Reply):
    audit_id: str | None
    counts: dict[str, int]
    preview: list[entries.Episode]
    in_doubt: list[entries.Episode]


class Restored(Reply):
    counts: dict[str, int]


@tool(Right.UNLEARN, destructive=True, if_missing="check the id")
def unlearn(
    db: "agidb.Engine",
    ids: list[str] | None = None,
    concept: Concept = None,
    source: Source = None,
    session_id: Session = None,
    reason: Reason = None,
    dry_run: DryRun = False,
    repeats: Repeats = True,
) -> Forgotten:
    """Forget one of ids, concept, source or session_id, and all that rests on it.

    Use it only when asked to forget, and try dry_run first. restore undoes it for 30 days.
    """
    target = {"ids": ids or None, "concept": concept, "source": source, "session_id": session_id}
    return _forget(db, target | {"repeats": repeats}, reason, dry_run, for_good=False)


@tool(Right.UNLEARN, if_missing="pass the audit_id that unlearn gave")
def restore(
    db: "agidb.Engine", audit_id: Annotated[str, about("From unlearn's reply")]
) -> Restored:
    """Bring back what an unlearn took, within 30 days."""
    report = db.restore(audit_id)
    partly = " Another unlearning still covers some of it." * bool(report.still_forgotten)
    partly += " The next sync restores it on the other devices too." * report.synced
    return Restored(summary=f"Restored.{partly}", counts=_some(report.counts))


@tool(Right.UNLEARN | Right.ERASE, destructive=True, if_missing="check the id")
def erase(
    db: "agidb.Engine",
    ids: list[str] | None = None,
    concept: Concept = None,
    source: Source = None,
    session_id: Session = None,
    reason: Reason = None,
    dry_run: DryRun = False,
    repeats: Repeats = True,
) -> Forgotten:
    """Like unlearn, but removes the bytes at once. It is final, so confirm with the user."""
    target = {"ids": ids or None, "concept": concept, "source": source, "session_id": session_id}
    return _forget(db, target | {"repeats": repeats}, reason, dry_run, for_good=True)


def _forget(
    db: "agidb.Engine", target: dict[str, Any], reason: str | None, dry_run: bool, for_good: bool
) -> Forgotten:
    report = db.unlearn(**target, reason=reason, erase=for_good, dry_run=dry_run)
    counts = _some(report.counts)
    if not counts:
        summary = "Nothing matched in the namespace that you write to."
    elif dry_run:
        summary = "A dry run: nothing changed. This would go."
    elif not for_good:
        summary = "Forgotten. restore undoes it for 30 days."
    else:
        summary = "Erased."
        if not report.complete:
            summary += " Bytes may remain in the store's folder; `agidb doctor` says where."
    if undone := [f"{one.id} {one.what}" for one in report.reversals]:
        summary += f" Tell the user what this undoes: {_first(undone)}."
    if repeats := sum(edge.why == "repeats" for edge in report.graph):
        summary += f" That includes {repeats:,} that said the same."
    if doubtful := report.partial_matches:
        call = {"ids": doubtful[:_MAX_LISTED], "repeats": False, "reason": report.reason}
        summary += (
            f" {len(doubtful):,} more may be meant, and stay. Ask the user which should go, then"
            f" call {'erase' if for_good else 'unlearn'} with those of {json.dumps(call)}."
        )
        summary += " Repeat this request to see the rest." * (len(doubtful) > _MAX_LISTED)
    if readable := [name for name in report.other_namespaces if name in db.namespaces]:
        summary += f" Not searched: {_first(readable)}."
    concept = target["concept"]
    naming = db.what_about(concept).episodes if concept and not dry_run else ()
    if any(one.provenance.namespace != db.namespaces[0] for one in naming):
        summary += " A namespace that you only read still names it."
    return Forgotten(
        summary=summary,
        audit_id=report.audit_id,
        counts=counts,
        preview=list(_visible(db, report.episodes[:_PREVIEW])) if dry_run else [],
        in_doubt=list(_visible(db, doubtful[:_MAX_LISTED])),
    )


def _visible(db: "agidb.Engine", ids: Iterable[str]) -> Iterator[entries.Episode]:
    """Yield the episodes that can be shown. An erasure also takes unlearned ones, which cannot."""
    for id in ids:
        with suppress(agidb.NotFoundError):
            if isinstance(record := db.get(id), agidb.Episode):
                yield entries.episode(record)


def _first(items: Sequence[str]) -> str:
    more = len(items) - _PREVIEW
    return "; ".join(items[:_PREVIEW]) + f"; and {more:,} more" * (more > 0)


def _some(counts: Mapping[str, int]) -> dict[str, int]:
    return {kind: count for kind, count in counts.items() if count}
