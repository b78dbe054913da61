"""What an HTTP request must pass, in order: Host and Origin, a token, its rate, size and time."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import anyio
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import agidb
from agidb.mcp.access import Access
from agidb.mcp.tokens import BearerToken, Tokens

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_ACCESS = "agidb.access"
_REFUSED = -32000  # JSON-RPC leaves this code to servers
_MISDIRECTED = 421

_log = logging.getLogger("agidb.mcp")


@dataclass(frozen=True, slots=True)
class Limits:
    requests_per_minute: int = 6000
    """The limit for each token."""
    request_bytes: int = 4 << 20
    request_seconds: float = 30
    """The time for a request's headers to arrive, and again for its body."""
    open_engines: int = 64


def access_of(request: Request) -> Access:
    """Return the access that the gate granted. A request that bypassed it raises."""
    access: Access = request.scope[_ACCESS]
    return access


class Gate:
    """ASGI middleware that admits or refuses a request. A host with no port is allowed on any."""

    def __init__(
        self,
        app: ASGIApp,
        tokens: Tokens,
        limits: Limits,
        hosts: Iterable[str],
        origins: Iterable[str],
    ) -> None:
        self._app, self._tokens, self._limits = app, tokens, limits
        self._rate = RateLimit(limits.requests_per_minute)
        allowed = TransportSecuritySettings(
            allowed_hosts=[one for host in (*_LOOPBACK, *hosts) for one in (host, f"{host}:*")],
            allowed_origins=[*(f"http://{host}:*" for host in _LOOPBACK), *origins],
        )
        self._addressing = TransportSecurityMiddleware(allowed)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            access, body = await self._admitted(Request(scope, receive))
        except _RefusedError as refused:
            await refused.response(scope, receive, send)
        except ClientDisconnect:
            pass  # nobody is left to tell
        else:
            unread = [{"type": "http.request", "body": body}]

            async def receive_again() -> Message:
                return unread.pop() if unread else await receive()

            await self._app({**scope, _ACCESS: access}, receive_again, send)

    async def _admitted(self, request: Request) -> tuple[Access, bytes]:
        if wrong := await self._addressing.validate_request(request):
            header = "Host" if wrong.status_code == _MISDIRECTED else "Origin"
            remedy = f"the operator can allow it with --allow-{header.lower()}"
            raise _RefusedError(wrong.status_code, f"this {header} is not allowed; {remedy}")
        token = await self._token(request)
        if wait_s := math.ceil(self._rate.wait_s(token.id)):
            over = f"this token is over {self._limits.requests_per_minute:,} requests a minute"
            retry = {"Retry-After": str(wait_s)}
            raise _RefusedError(429, f"{over}; try again in {wait_s} s", retry)
        body = await self._body(request)
        return self._tokens.access(await self._token(request)), body  # it may have ended meanwhile

    async def _token(self, request: Request) -> BearerToken:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        try:
            token = await anyio.to_thread.run_sync(self._tokens.verify, secret.strip())
        except agidb.StoreError as error:
            _log.error("no request is served: %s", error)
            message = "tokens cannot be checked; the server's log says why"
            raise _RefusedError(503, message) from error
        if token is None or scheme.lower() != "bearer":
            raise _RefusedError(
                401,
                "the token is missing, unknown, expired or revoked; "
                "send `Authorization: Bearer TOKEN` with one from `agidb token create`",
                {"WWW-Authenticate": 'Bearer realm="agidb"'},
            )
        return token

    async def _body(self, request: Request) -> bytes:
        body, seconds = bytearray(), self._limits.request_seconds
        self._check_size(int(request.headers.get("content-length", 0)))
        with anyio.move_on_after(seconds):
            async for chunk in request.stream():
                body += chunk
                self._check_size(len(body))
            return bytes(body)
        late = f"the request did not arrive within {seconds:g} s; send it again, or in parts"
        raise _RefusedError(408, late, {"Connection": "close"})

    def _check_size(self, size: int) -> None:
        if size > (most := self._limits.request_bytes):
            raise _RefusedError(413, f"the request is over {most:,} bytes; send the text in parts")


class _RefusedError(Exception):
    """A refusal. Its response is a JSON-RPC error, whose message clients show."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        body = {"jsonrpc": "2.0", "id": None, "error": {"code": _REFUSED, "message": message}}
        self.response = JSONResponse(body, status, headers)


class RateLimit:
    """A bucket for each caller that holds a minute's requests, and refills evenly."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._size, self._per_second, self._clock = per_minute, per_minute / 60, clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait_s(self, caller: str) -> float:
        """Count the request and return 0 if it may go ahead, or else the seconds until one may."""
        now = self._clock()
        level, then = self._buckets.get(caller, (self._size, now))
        level = min(self._size, level + (now - then) * self._per_second)
        if level < 1:
            return (1 - level) / self._per_second
        self._buckets[caller] = level - 1, now
        return 0
