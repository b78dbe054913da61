"""A client for an OpenAI-compatible chat endpoint, on the standard library alone."""

import contextvars
import json
import re
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from concurrent.futures import Future
from http.client import HTTPException, HTTPResponse
from urllib.parse import SplitResult, urlsplit

from agidb.errors import ExtractorError, InputError

_VISIBLE_ASCII = re.compile(r"[!-~]+")
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_REMEDY_BY_STATUS = {
    401: "check api_key",
    403: "check that api_key may use this model",
    404: "check the model's name and base_url, which usually ends in /v1",
    429: "wait, or raise the account's rate limit",
}


def check_timeout(seconds: float) -> None:
    """Refuse a timeout that could never be met or waited for."""
    if not isinstance(seconds, int | float) or not 0 < seconds <= 86_400:
        raise InputError(f"timeout is {seconds!r}; give seconds, above 0 and at most a day")


def answer_within(seconds: float, ask: Callable[[], str]) -> str:
    """Return `ask()`, or raise `TimeoutError` and leave it to finish unheard.

    Socket timeouts bound each read, not their sum, and do not bound a DNS look-up at all.
    The thread is a daemon so that a call that hangs cannot keep the process from exiting.
    """
    answer: Future[str] = Future()

    def run() -> None:
        try:
            answer.set_result(ask())
        except BaseException as error:
            answer.set_exception(error)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(run,), name="agidb-llm", daemon=True).start()
    return answer.result(seconds)


class ChatEndpoint:
    """A callable from prompt to reply: `POST {base_url}/chat/completions`.

    `timeout` bounds a whole call, in seconds. Redirects are refused, so the key goes only to the
    host that was named. Any failure raises `ExtractorError`; nothing is retried.
    """

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 60.0,
        max_reply_bytes: int = 4 * 1024 * 1024,
    ) -> None:
        base = _parse_url(base_url)
        check_timeout(timeout)
        if not isinstance(model, str) or not model.strip():
            raise InputError("model is blank; give the name that the endpoint knows it by")
        if api_key and not _VISIBLE_ASCII.fullmatch(api_key):
            raise InputError("api_key holds a space, line break or non-ASCII character; remove it")
        if max_reply_bytes < 1:
            raise InputError(f"max_reply_bytes is {max_reply_bytes}; give at least 1")
        self.model = model
        self.timeout = timeout
        self.max_reply_bytes = max_reply_bytes
        self._api_key = api_key
        url = base._replace(path=base.path.rstrip("/") + "/chat/completions", fragment="")
        self._url = url.geturl()
        self._shown_url = url._replace(query="").geturl()  # some services take a key in the query
        proxies: dict[str, str] | None = {} if base.hostname in _LOOPBACK else None
        self._opener = urllib.request.build_opener(
            _RefuseRedirects(), urllib.request.ProxyHandler(proxies)
        )

    def __repr__(self) -> str:
        return f"<ChatEndpoint {self.model} at {self._shown_url}>"

    def __call__(self, prompt: str) -> str:
        """Send `prompt` as one user message and return the text of the reply."""
        try:
            return answer_within(self.timeout, lambda: self._complete(prompt))
        except (OSError, HTTPException) as error:
            reason = error.reason if isinstance(error, urllib.error.URLError) else error
        # Raised outside the handler: a chained error could quote the server, and so the key.
        if isinstance(reason, TimeoutError):
            raise self._error(
                f"gave no whole reply within {self.timeout:g} s",
                "raise timeout or use a faster model",
            )
        raise self._error(
            f"could not be reached or broke off ({self._quote(str(reason))})",
            "check base_url and that the server is running",
        )

    def _complete(self, prompt: str) -> str:
        deadline = time.monotonic() + self.timeout
        body = {"model": self.model, "messages": [{"role": "user", "content": prompt}]}
        headers = {"Content-Type": "application/json", "User-Agent": "agidb"}
        if self._api_key:
            headers["Authorization"] = f"Bearer {self._api_key}"
        request = urllib.request.Request(self._url, json.dumps(body).encode(), headers)
        try:
            with self._opener.open(request, timeout=self.timeout) as response:
                return self._content(self._read(response, deadline))
        except urllib.error.HTTPError as refusal:
            with refusal:
                status, explanation = refusal.code, refusal.read(4096)
        raise self._status_error(status, explanation.decode(errors="replace"))

    def _read(self, response: HTTPResponse, deadline: float) -> bytes:
        body = bytearray()
        while chunk := response.read1(65_536):
            body += chunk
            if time.monotonic() > deadline:
                raise TimeoutError  # the caller has given up; free the socket and the thread
            if len(body) > self.max_reply_bytes:
                raise self._error(
                    f"sent more than {self.max_reply_bytes:,} bytes",
                    "raise max_reply_bytes if that is intended",
                )
        return bytes(body)

    def _content(self, body: bytes) -> str:
        try:
            choice = json.loads(body)["choices"][0]
            content = choice["message"]["content"]
        except (ValueError, LookupError, TypeError, RecursionError):
            content = None
        if not isinstance(content, str):
            raise self._error(
                f"sent no chat completion ({self._quote(body.decode(errors='replace'))})",
                "check that base_url names an OpenAI-compatible API",
            )
        if choice.get("finish_reason") == "length":
            raise self._error("cut its reply short", "raise the server's limit on output tokens")
        return content

    def _status_error(self, status: int, explanation: str) -> ExtractorError:
        cause = f"answered HTTP {status}"
        if 300 <= status < 400:
            return self._error(f"{cause}, a redirect", "give the final address as base_url")
        if status not in (401, 403):  # these tend to quote a part of the key
            cause += f" ({self._quote(explanation)})"
        return self._error(cause, _REMEDY_BY_STATUS.get(status, "check the server and try again"))

    def _quote(self, text: str) -> str:
        if self._api_key:
            text = text.replace(self._api_key, "[api_key]")
        return repr(text[:200])

    def _error(self, cause: str, remedy: str) -> ExtractorError:
        return ExtractorError(f"the chat endpoint {self._shown_url} {cause}; {remedy}")


class _RefuseRedirects(urllib.request.HTTPRedirectHandler):
    def http_error_302(self, *args: object, **kwargs: object) -> None:
        """Leave the redirect unhandled, which urllib reports as an `HTTPError`."""

    http_error_301 = http_error_303 = http_error_307 = http_error_308 = http_error_302


def _parse_url(base_url: str) -> SplitResult:
    """Check `base_url` without ever quoting it, since a mistyped one may hold a secret."""
    try:
        url = urlsplit(base_url)
        (url.hostname or "").encode("idna")  # raises for an empty or overlong label
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except (ValueError, AttributeError):
        usable = False
    if not usable or not _VISIBLE_ASCII.fullmatch(base_url):
        raise InputError("base_url is not an HTTP address; give one like http://localhost:8080/v1")
    if url.username is not None:
        raise InputError("base_url holds a user name or password; pass api_key instead")
    return url
