"""Answering a client's first messages without the SDK, whose import takes a second.

Only a well-formed handshake, listing or ping of a known version is answered here. The first
message of any other kind goes to the SDK, as do all after it, so errors are worded in one place.
"""

import json
from collections.abc import Callable
from typing import Any

import agidb
from agidb.mcp.access import Access
from agidb.mcp.listing import INSTRUCTIONS, definitions

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
REPLAYED_ID = "agidb-replayed"

_META = "io.modelcontextprotocol/"
_INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
_SERVER = {"name": "agidb", "version": agidb.__version__}
_OFFER = {"capabilities": {"tools": {"listChanged": False}}, "instructions": INSTRUCTIONS}
_STATELESS = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {f"{_META}serverInfo": _SERVER},
}

Fields = dict[str, Any]


class Handshake:
    def __init__(self, access: Access, send: Callable[[str], None]) -> None:
        self._access, self._send = access, send
        self._generation: Callable[[object, Fields], Fields | None] | None = None
        self.has_listed = False
        self.replay: list[str] = []
        """The lines that put the SDK in the same state. Its reply to `REPLAYED_ID` is not sent."""

    def handled(self, line: str) -> bool:
        """Answer a line and return True, or return False if it is one for the SDK."""
        try:
            message = json.loads(line)
            json.dumps(message, ensure_ascii=False).encode()  # a lone surrogate is an error
        except (ValueError, RecursionError):
            return False
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return False
        id, method, params = message.get("id"), message.get("method"), message.get("params", {})
        if message in (_INITIALIZED, _INITIALIZED | {"params": {}}) and len(self.replay) == 1:
            self.replay.append(line)
            return True
        if type(id) not in (int, str) or not isinstance(params, dict):
            return False
        generation = self._generation or (self._older if method == "initialize" else self._newer)
        if (result := generation(method, params)) is None:
            return False
        if not self._generation:  # the first request decides it for the connection
            self._generation = generation
            self.replay.append(json.dumps(message | {"id": REPLAYED_ID}))
        self._send(json.dumps({"jsonrpc": "2.0", "id": id, "result": result}))
        self.has_listed |= "tools" in result
        return True

    def _older(self, method: object, params: Fields) -> Fields | None:
        if method == "initialize":
            version = params.get("protocolVersion")
            is_whole = _is_client(params.get("clientInfo"), params.get("capabilities"))
            if self._generation or version not in HANDSHAKE_VERSIONS or not is_whole:
                return None
            return {"protocolVersion": version, "serverInfo": _SERVER, **_OFFER}
        meta = _only_meta(params)
        if meta is None or f"{_META}protocolVersion" in meta:
            return None
        if method == "tools/list":
            return {"tools": definitions(self._access)}
        return {} if method == "ping" else None

    def _newer(self, method: object, params: Fields) -> Fields | None:
        meta = _only_meta(params) or {}
        if meta.get(f"{_META}protocolVersion") != STATELESS_VERSION or not _is_client(
            meta.get(f"{_META}clientInfo"), meta.get(f"{_META}clientCapabilities")
        ):
            return None
        if method == "server/discover":
            return {"supportedVersions": [STATELESS_VERSION], **_OFFER, **_STATELESS}
        return (
            {"tools": definitions(self._access), **_STATELESS} if method == "tools/list" else None
        )


def _only_meta(params: Fields) -> Fields | None:
    """Return a request's `_meta`, or None if it has other parameters, such as a cursor."""
    meta = params.get("_meta", {})
    is_alone = all(name == "_meta" or value is None for name, value in params.items())
    return meta if is_alone and isinstance(meta, dict) else None


def _is_client(info: object, capabilities: object) -> bool:
    return (
        isinstance(info, dict)
        and all(isinstance(info.get(key), str) for key in ("name", "version"))
        and isinstance(capabilities, dict)
        and all(isinstance(one, dict) for one in capabilities.values())
    )
