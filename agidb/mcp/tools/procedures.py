"""`add_procedure`, `record_run` and `procedures`."""

from typing import Annotated

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import Reply, counted
from agidb.mcp.tool import about, tool


class ProceduresReply(Reply):
    procedures: list[entries.Procedure]


class AddProcedureReply(Reply):
    id: str
    version: int


class RunReply(Reply):
    successes: int
    failures: int


@tool(Right.WRITE, idempotent=True)
def add_procedure(
    db: "agidb.Engine",
    name: str,
    trigger: Annotated[str, about("The situation that calls for it")],
    steps: list[str],
    preconditions: list[str] | None = None,
    *,
    source: str | None = None,
) -> AddProcedureReply:
    """Remember how to do something, step by step. A known name gets a new version."""
    id = db.procedures.add(
        name, trigger=trigger, steps=steps, preconditions=preconditions or (), source=source
    )
    return AddProcedureReply(summary="Learned.", id=id, version=db.procedures.get(id).version)


@tool(Right.WRITE, if_missing="the procedures tool lists them")
def record_run(
    db: "agidb.Engine",
    name: str,
    succeeded: bool,
    note: str | None = None,
    *,
    source: str | None = None,
) -> RunReply:
    """Say whether a procedure worked, so that those that do come first."""
    db.procedures.record_run(name, succeeded=succeeded, note=note, source=source)
    now = db.procedures.get(name)
    return RunReply(summary="Recorded.", successes=now.successes, failures=now.failures)


@tool(Right.READ)
def procedures(
    db: "agidb.Engine",
    situation: Annotated[str | None, about("What you are about to do. Default: list all")] = None,
) -> ProceduresReply:
    """Find the procedures that fit a situation, and how often each has worked."""
    found = db.procedures.find(situation) if situation else db.procedures.all()[::-1]
    return ProceduresReply(
        summary=f"{counted(len(found), 'procedure')}.", procedures=[*map(entries.procedure, found)]
    )
