"""`observe`, `supersede`, `dismiss_update` and `import_from`."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, model_validator

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import Reply, counted
from agidb.mcp.tool import about, tool

_MAY_REPLACE = (
    " It may replace the memories under may_replace. For each that is no longer true, call"
    " supersede with its episode_id and this text. For each that still is, call dismiss_update."
)


class GivenFact(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    subject: str
    predicate: str
    object: str
    negated: bool | None = None
    valid_from: str | None = None
    valid_to: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_triple(cls, given: Any) -> Any:
        if isinstance(given, list) and len(given) == 3:
            return dict(zip(("subject", "predicate", "object"), given, strict=True))
        return given


Facts = Annotated[
    list[GivenFact] | None,
    about('What the text states, like Ana / "lives in" / Berlin. Default: extracted from it'),
]


class Stored(Reply):
    id: str
    stated: list[entries.Fact]
    superseded: list[entries.Fact]
    conflicts: list[entries.Fact]
    may_replace: list[entries.Episode]


class ImportReply(Reply):
    added: int
    already_stored: int
    superseded: int
    masked: int
    skipped: list[str]


@tool(Right.WRITE)
def observe(
    db: "agidb.Engine",
    text: Annotated[str, about("A statement that stands alone, with names and not pronouns")],
    facts: Facts = None,
    speaker: Annotated[str | None, about('Whom "I" means. Default: the user')] = None,
    at: Annotated[str | None, about("When it was said, in ISO 8601. Default: now")] = None,
    source: str | None = None,
    session_id: str | None = None,
    metadata: dict[str, Any] | None = None,
    key: Annotated[str | None, about("Makes a retry harmless: a key is stored once")] = None,
) -> Stored:
    """Remember something for later conversations: a fact, preference, decision or event.

    Never store secrets.
    """
    labels = {"speaker": speaker, "source": source, "session_id": session_id, "key": key}
    return _stored(db, db.observe(text, at=at, facts=_plain(facts), metadata=metadata, **labels))


@tool(Right.WRITE, if_missing="pass an episode_id that a tool gave")
def supersede(
    db: "agidb.Engine",
    id: Annotated[str, about("The episode_id of the memory that is wrong or outdated")],
    text: str,
    reason: str | None = None,
    facts: Facts = None,
    at: Annotated[str | None, about("When it changed, in ISO 8601. Default: now")] = None,
) -> Stored:
    """Put a new text in a memory's place. The old one stays as history."""
    return _stored(db, db.supersede(id, text, reason=reason, at=at, facts=_plain(facts)))


@tool(Right.WRITE, idempotent=True, if_missing="pass episode_ids that a tool gave")
def dismiss_update(db: "agidb.Engine", id: str, update_id: str) -> Reply:
    """Say that memory `id` is still true, though the later `update_id` seemed to replace it."""
    db.dismiss_update(id, update_id)
    return Reply(summary="Both stand.")


@tool(Right.WRITE | Right.PATHS, idempotent=True)
def import_from(
    db: "agidb.Engine",
    path: Annotated[str, about("An absolute path")],
    day_first: Annotated[bool | None, about("For dates such as 03/04/2025")] = None,
    me: Annotated[str | None, about("The user's name in a chat")] = None,
) -> ImportReply:
    """Remember what a file, folder or zip on this machine holds, once."""
    report = db.import_from(path, day_first=day_first, me=me, refine=False)  # idle time goes on
    return ImportReply(
        summary=f"{counted(report.added, 'memory', 'memories')} added."
        + " All can be recalled now; their facts follow in idle time." * bool(report.unrefined),
        added=report.added,
        already_stored=report.already_stored,
        superseded=report.superseded,
        masked=report.masked,
        skipped=list(report.skipped),
    )


def _plain(facts: list[GivenFact] | None) -> list[dict[str, Any]] | None:
    """Convert facts to dicts. Models send an empty list for none, so that leaves extraction on."""
    given = [{name: one for name, one in fact if one or name == "object"} for fact in facts or ()]
    return given or None


def _stored(db: "agidb.Engine", id: str) -> Stored:
    changes = db.facts.changes(id)
    summary = f"Remembered{', but no facts could be extracted' * bool(changes.extraction_error)}."
    return Stored(
        summary=summary + _MAY_REPLACE * bool(changes.may_replace),
        id=id,
        stated=[*map(entries.fact, changes.stated)],
        superseded=[*map(entries.fact, changes.superseded)],
        conflicts=[*map(entries.fact, changes.conflicts)],
        may_replace=[*map(entries.episode, changes.may_replace)],
    )
