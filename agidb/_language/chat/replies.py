"""Reads a chat endpoint's reply as its text, or as the reason why it has none.

No reason quotes the server, which may repeat the prompt or the key: errors outlive erasure in logs.
"""

import json
import re
from typing import Any

_CUT_SHORT = "cut its reply short; raise the server's limit on output tokens"
_FILTERED = "withheld its reply by a content filter; use another model for this text"
_CAUSE_BY_ERROR = {
    r"context.(length|size|window)|prompt is too long": (
        "the text is over the model's context; split it, or raise the context size"
    ),
    r"content.(filter|policy)": "a content filter stopped the text; use another model for it",
    "model_not_found": "it has no such model; check the model's name",
}
_REMEDY_BY_STATUS = {
    401: "check api_key",
    402: "check the account's credit",
    403: "check that api_key may use this model",
    404: "check the model's name and base_url, which usually ends in /v1",
    407: "check the proxy's user name and password",
    413: "the text is too large for it, so split it",
    429: "wait, or raise the account's rate limit",
    503: "it is overloaded or still starting, so try again later",
}


class ReplyError(Exception):
    """A reply with no usable text. `status` is 0 if only this prompt or reply is at fault."""

    def __init__(self, message: str, status: int = 0, *, may_pass: bool = False) -> None:
        super().__init__(message)
        self.status, self.may_pass = status, may_pass

    @property
    def is_busy(self) -> bool:
        """Whether the trouble is the server's, so that other requests would fare no better."""
        return self.status in (408, 429) or self.status >= 500


def text_of(status: int, body: bytes) -> str:
    """Return the text of a completion. Raises `ReplyError`."""
    try:
        reply = _object(json.loads(body))
    except (ValueError, RecursionError):
        reply = {}
    if 300 <= status < 400:
        raise ReplyError(f"answered HTTP {status}, a redirect; give the final address as base_url")
    if status >= 400:
        raise _failure(f"answered HTTP {status}", status, reply.get("error") or reply)
    choices = reply.get("choices")
    choice = _object(choices[0]) if isinstance(choices, list) and choices else {}
    if error := reply.get("error") or choice.get("error"):  # a gateway has already sent its 200
        code = _object(error).get("code")
        if isinstance(code, int) and 400 <= code < 600:
            raise _failure(f"reported the error {code}", code, error)
        raise _failure("reported an error", 0, error)
    return _content(choice)


def _content(choice: dict[str, Any]) -> str:
    message, reason = _object(choice.get("message")), choice.get("finish_reason")
    if reason in ("length", "content_filter"):
        raise ReplyError(_CUT_SHORT if reason == "length" else _FILTERED)
    content = message.get("content")
    listed = content if isinstance(content, list) else [content]
    parts = [{"text": one} if isinstance(one, str) else _object(one) for one in listed]
    if reason == "refusal" or any(one.get("refusal") for one in (message, *parts)):
        raise ReplyError("sent the model's refusal to answer; use another model for this text")
    texts = (one.get("text") for one in parts if one.get("type") in (None, "text", "output_text"))
    if text := "".join(one for one in texts if isinstance(one, str)):
        return text
    if not message:
        raise ReplyError(
            "sent no chat completion; check that base_url names an OpenAI-compatible API"
        )
    if message.get("tool_calls") or message.get("function_call"):
        raise ReplyError("sent a tool call in place of text; turn off the server's tools")
    if content == "":
        return ""
    raise ReplyError("sent a completion with no text; try again, or use another model")


def _failure(what: str, status: int, error: object) -> ReplyError:
    fields = error if isinstance(error, dict) else {"message": error}
    said = " ".join(str(fields.get(key)) for key in ("code", "type", "message"))
    if "insufficient_quota" in said:
        return ReplyError(f"{what}: the account has no quota left; check its billing", status)
    for pattern, cause in _CAUSE_BY_ERROR.items():
        if status not in (429, 503) and re.search(pattern, said, re.IGNORECASE):
            return ReplyError(f"{what}: {cause}")
    remedy = _REMEDY_BY_STATUS.get(status, "see the server's log, and try again")
    return ReplyError(f"{what}; {remedy}", status, may_pass=True)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
