"""What a server adds to a call: the official client's round trip, less the engine's own time."""

import json
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import httpx2
import numpy as np
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import agidb
from agidb.mcp.tokens import Tokens

from . import text
from .timing import Figures, Suite, milliseconds
from .writes import scratch_store

_TENANT = "bench"


@asynccontextmanager
async def _connected(transport: str, mode: str, root: Path, store: Path) -> AsyncIterator[Client]:
    """To a server in a process of its own, as users run it."""
    if transport == "stdio":
        arguments = ["-m", "agidb", "mcp", "--db", str(store)]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments), mode=mode
        ) as client:
            yield client
        return
    headers = {"Authorization": f"Bearer {Tokens(root).create('default', tenant=_TENANT)[0]}"}
    flags = ["--port", "0", "--encoder", "lexical", "--rate-limit", "1000000", "--json"]
    command = [sys.executable, "-m", "agidb", "serve", "--root", str(root), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(next(iter(server.stdout or ())))["url"]
            async with (
                httpx2.AsyncClient(headers=headers, trust_env=False) as web,
                Client(streamable_http_client(url, http_client=web), mode=mode) as client,
            ):
                yield client
        finally:
            server.terminate()


class Overhead(Suite):
    """The lexical encoder keeps the engine's share, and so the noise of the difference, small."""

    params = (
        ("stdio 2026-07-28", "stdio legacy", "http 2026-07-28", "http legacy"),
        ("recall p50 ms", "recall p95 ms", "observe p50 ms", "observe p95 ms"),
    )
    episodes, calls = 1000, 500

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        with scratch_store() as root:
            store = root / "tenants" / f"{_TENANT}.agidb"
            with (
                agidb.open(store, encoder="lexical") as served,
                agidb.open(root / "twin.agidb", encoder="lexical") as twin,
            ):
                for db in (served, twin):
                    db.observe_many(text.episodes(self.episodes))
                return anyio.run(self._compare, case, root, store, twin)

    async def _compare(self, case: str, root: Path, store: Path, twin: "agidb.Engine") -> Figures:
        transport, mode = case.split()
        said = [one["text"] for one in text.episodes(self.calls, first=self.episodes)]
        work: dict[str, list[dict[str, Any]]] = {
            "recall": [{"cue": " ".join(one.split()[:8]), "k": 8} for one in said],
            "observe": [{"text": one} for one in said],
        }
        figures = {}
        async with _connected(transport, mode, root, store) as client:
            for tool, calls in work.items():
                added = []
                for arguments in calls:
                    started = time.perf_counter()
                    result = await client.call_tool(tool, arguments)
                    taken = 1000 * (time.perf_counter() - started)
                    if result.is_error:
                        raise RuntimeError(result.content)
                    added.append(taken - milliseconds(getattr(twin, tool), **arguments))
                for share in (50, 95):
                    figure = np.percentile(added[len(added) // 5 :], share)
                    figures[f"{tool} p{share} ms"] = float(figure)
        return figures
