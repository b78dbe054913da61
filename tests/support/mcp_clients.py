"""The official MCP client behind blocking calls, and a team's server on a loopback port."""

import threading
import time
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agidb.mcp import http

GENERATIONS = ("legacy", "2026-07-28")


class Model:
    """`model.recall(cue=...)` returns a tool's structured reply, and `model.text` its text."""

    def __init__(self, portal, client):
        self._portal, self.client, self.text = portal, client, ""

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def call(self, tool, /, **arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        (self.text,) = (block.text for block in result.content)
        return result

    def refused(self, tool, /, **arguments):
        assert self.call(tool, **arguments).is_error, self.text
        return self.text

    def __getattr__(self, tool):
        def reply(**arguments):
            result = self.call(tool, **arguments)
            assert not result.is_error, self.text
            return result.structured_content

        return reply


@contextmanager
def blocking(client):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as entered:
        yield Model(portal, entered)


@asynccontextmanager
async def remote(url, secret, mode="2026-07-28"):
    headers = {"Authorization": f"Bearer {secret}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=60) as web,
        Client(streamable_http_client(f"{url}/mcp", http_client=web), mode=mode) as client,
    ):
        yield client


@contextmanager
def serving(tokens, **options):
    """Yields the server's address."""
    server = http.runner(http.team_app(tokens, encoder="lexical", timezone="UTC", **options))
    with http.listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            yield url
        finally:
            server.should_exit = True
            thread.join()
