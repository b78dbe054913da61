"""Trying a configured server as its client would: a handshake, a write and a recall."""

import os
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import anyio
from mcp import Client, StdioServerParameters, stdio_client

import agidb
from agidb._base.secrets import masked
from agidb.integrations.clients import servers
from agidb.integrations.clients.files import InstallPlan
from agidb.integrations.clients.installer import InstallTarget

PATIENCE_S = 60


@dataclass(frozen=True, slots=True)
class ServerProbe:
    tools: int
    seconds: float


def probe(target: InstallTarget) -> ServerProbe:
    """Try a server against a scratch store, so that the user's own is not opened."""
    entry = servers.entry_in(target.settings(InstallPlan()), target.client)
    if entry is None or not entry.is_ours:
        raise agidb.NotFoundError(
            f"{target.path} has no `agidb mcp`; run `agidb integrate install`"
        )
    program, *words = entry.words
    if not shutil.which(program):
        raise agidb.NotFoundError(f"{program} cannot be run; run `agidb integrate install` again")
    with (
        tempfile.TemporaryDirectory(prefix="agidb-", ignore_cleanup_errors=True) as scratch,
        open(Path(scratch, "errors"), "w+", encoding="utf-8", errors="replace") as errors,
    ):
        folder = str(target.project or scratch)
        workspace = target.client.workspace
        given = {
            name: folder if one == workspace else one for name, one in entry.environment.items()
        }
        no_path = {"PATH": os.defpath} if os.path.isabs(program) else {}  # as in a GUI
        server = StdioServerParameters(
            command=program,
            args=[*words, "--db", os.path.join(scratch, "store"), "--encoder", "lexical"],
            env=no_path | given,
            cwd=folder,
        )
        started = time.monotonic()
        try:
            tools = anyio.run(_round_trip, server, errors)
        except Exception as error:
            errors.seek(0)
            said = errors.read().strip().rpartition("\n")[2]
            raise agidb.Error(masked(f"the server failed: {said or _cause(error)}")) from error
        return ServerProbe(tools, time.monotonic() - started)


async def _round_trip(server: StdioServerParameters, errors: TextIO) -> int:
    text = f"The test's code word is Łódź {os.urandom(4).hex()}."
    with anyio.fail_after(PATIENCE_S):
        async with Client(stdio_client(server, errors), mode="legacy") as client:
            listed = await client.list_tools()
            for tool, given in (("observe", {"text": text}), ("recall", {"cue": "the code word"})):
                result = await client.call_tool(tool, given)
                answer = " ".join(getattr(part, "text", "") for part in result.content)
                if result.is_error:
                    raise agidb.Error(f"{tool} answered: {answer}")
    if text not in answer:
        raise agidb.Error("what was observed was not recalled")
    return len(listed.tools)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"it did not answer in {PATIENCE_S} s"
    return str(error) or type(error).__name__
