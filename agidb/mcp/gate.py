"""What an HTTP request must pass, in order: Host and Origin, a token, its rate, and its size."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass

import anyio
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

import agidb
from agidb.mcp.access import Access
from agidb.mcp.rates import RateLimit
from agidb.mcp.tokens import Tokens

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_ACCESS = "agidb.access"
_REFUSED = -32000  # JSON-RPC leaves this code to servers
_MISDIRECTED = 421

_log = logging.getLogger("agidb.mcp")


@dataclass(frozen=True, slots=True)
class Limits:
    requests_per_minute: int = 6000
    """For each token."""
    request_bytes: int = 4 << 20
    open_engines: int = 64


def access_of(request: Request) -> Access:
    """A request that did not come through the gate has none, and so fails."""
    access: Access = request.scope[_ACCESS]
    return access


class Gate:
    """A host that is given without a port is allowed on any."""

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
        verdict = await self._verdict(Request(scope))
        if isinstance(verdict, Access):
            await self._app({**scope, _ACCESS: verdict}, receive, send)
        else:
            await verdict(scope, receive, send)

    async def _verdict(self, request: Request) -> Access | Response:
        if wrong := await self._addressing.validate_request(request):
            header = "Host" if wrong.status_code == _MISDIRECTED else "Origin"
            remedy = f"the operator can allow it with --allow-{header.lower()}"
            return _refusal(wrong.status_code, f"this {header} is not allowed; {remedy}")
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        try:
            token = await anyio.to_thread.run_sync(self._tokens.verify, secret.strip())
        except agidb.StoreError as error:
            _log.error("no request is served: %s", error)
            return _refusal(503, "tokens cannot be checked; the server's log says why")
        if token is None or scheme.lower() != "bearer":
            return _refusal(
                401,
                "the token is missing, unknown, expired or revoked; "
                "send `Authorization: Bearer TOKEN` with one from `agidb token create`",
                {"WWW-Authenticate": 'Bearer realm="agidb"'},
            )
        if wait_s := math.ceil(self._rate.wait_s(token.id)):
            over = f"this token is over {self._limits.requests_per_minute:,} requests a minute"
            return _refusal(429, f"{over}; try again in {wait_s} s", {"Retry-After": str(wait_s)})
        # The SDK counts a body that does not declare its size, but gives no remedy.
        if int(request.headers.get("content-length", 0)) > self._limits.request_bytes:
            most = self._limits.request_bytes
            return _refusal(413, f"the request is over {most:,} bytes; send the text in parts")
        return self._tokens.access(token)


def _refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """As a JSON-RPC error, whose message clients show."""
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": _REFUSED, "message": message}}
    return JSONResponse(body, status, headers)
