"""Serving a team over stateless streamable HTTP: a store for each tenant, under one root."""

import asyncio
import socket
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import h11
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from uvicorn.protocols.http.h11_impl import H11Protocol

import agidb
from agidb.mcp.access import Scope
from agidb.mcp.engines import EnginePool, open_scope
from agidb.mcp.gate import Gate, Limits, access_of
from agidb.mcp.server import build_server
from agidb.mcp.tokens import Tokens

_CLOSE_TIMEOUT_S = 10
_KEEP_ALIVE_S = 75  # longer than clients and proxies keep theirs, so no request meets a closing one


def team_app(
    tokens: Tokens,
    *,
    limits: Limits | None = None,
    hosts: Iterable[str] = (),
    origins: Iterable[str] = (),
    encoder: str = "minilm",
    key_dir: Path | None = None,
    **settings: Any,
) -> Starlette:
    """Return an ASGI application with `/mcp` and `/health`.

    `encoder` is that of new stores, and loads now. `settings` are keywords of `agidb.open`.
    With `key_dir`, every store is encrypted, and a tenant's key is the file TENANT.key there.
    """
    if key_dir and Path(key_dir).resolve().is_relative_to(tokens.root.resolve()):
        raise agidb.InputError(
            f"{key_dir} is inside {tokens.root}, so a copy of the stores would hold their keys; "
            "keep it elsewhere"
        )
    limits = limits or Limits()
    engines = EnginePool(_Tenants(encoder, settings, key_dir).open, limits.open_engines)
    transport = StreamableHTTPSessionManager(
        build_server(engines, lambda call: access_of(call.request)),  # type: ignore[arg-type]
        stateless=True,
        json_response=True,
        max_request_body_size=limits.request_bytes,
    )
    gate = Gate(StreamableHTTPASGIApp(transport), tokens, limits, hosts, origins)

    async def health(_: object) -> Response:
        """Report only ok or failing, since a probe needs no token and may send any Host."""
        try:
            await anyio.to_thread.run_sync(tokens.all)
        except agidb.StoreError:
            return JSONResponse({"status": "failing"}, 503)
        return JSONResponse({"status": "ok"})

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        try:
            async with transport.run():
                yield
        finally:
            await anyio.to_thread.run_sync(engines.close, _CLOSE_TIMEOUT_S)

    routes = [Route("/mcp", gate), Route("/mcp/", gate), Route("/health", health)]
    app = Starlette(routes=routes, lifespan=lifespan)
    app.state.limits = limits
    return app


def listen(host: str, port: int) -> socket.socket:
    """Bind a socket before serving, so the caller learns the port, or that it is taken."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        raise agidb.InputError(
            f"cannot listen on {host} port {port} ({error}); choose another --host or --port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else replies wait 40 ms
    return listener


def runner(app: Starlette) -> uvicorn.Server:
    """Return a server whose `run([listener])` ends at a signal, after running calls finish."""
    config = uvicorn.Config(
        app,
        lifespan="on",
        http=type("Timed", (_TimedProtocol,), {"timeout_s": app.state.limits.request_seconds}),
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_graceful_shutdown=_CLOSE_TIMEOUT_S,
    )
    return uvicorn.Server(config)


class _Tenants:
    """Opens the tenants' stores, with one copy of the encoder's model for all that use it."""

    def __init__(self, encoder: str, settings: dict[str, Any], key_dir: Path | None) -> None:
        self._settings, self._key_dir = settings, key_dir
        self._encoder = agidb.models.encoder(encoder, model_dir=settings.get("model_dir"))
        self._preparing: dict[Path, threading.Lock] = {}

    def open(self, scope: Scope) -> "agidb.Engine":
        settings = dict(self._settings)
        if self._key_dir:
            settings["encryption_key"] = Path(self._key_dir, f"{scope.path.stem}.key")
        with self._preparing.setdefault(scope.path, threading.Lock()):
            if not scope.path.exists():  # here, since a read-only engine would not create it
                scope.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                agidb.open(scope.path, encoder=self._encoder, **settings).close()
        with suppress(agidb.EncoderError):  # a store keeps the encoder that it was made with
            return open_scope(scope, encoder=self._encoder, **settings)
        return open_scope(scope, **settings)


class _TimedProtocol(H11Protocol):
    """Closes a connection that stalls in mid-request, for which uvicorn has no setting."""

    timeout_s: float
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop()

    def on_response_complete(self) -> None:
        self._stop()  # or a pipelined request would inherit the last one's time
        super().on_response_complete()
        if self.conn.their_state is h11.SEND_BODY or self.conn.trailing_data[0]:
            self._watch()

    def _watch(self) -> None:
        if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY):
            self._stop()
        elif self._timer is None:
            self._timer = self.loop.call_later(self.timeout_s, self._expire)

    def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _expire(self) -> None:
        self._timer = None
        if not self.cycle or self.cycle.response_complete:  # else the gate answers, with 408
            self.transport.close()
