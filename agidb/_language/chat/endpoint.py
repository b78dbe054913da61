"""The client for an OpenAI-compatible chat endpoint."""

import json
import re
import time
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlsplit

from agidb._language.chat.backoff import MAX_TRIES, Backoff
from agidb._language.chat.deadline import answer_within, check_timeout
from agidb._language.chat.replies import ReplyError, text_of
from agidb.errors import ExtractorError, InputError

if TYPE_CHECKING:
    from agidb._language.chat.transport import Response

_VISIBLE_ASCII = re.compile(r"[!-~]+")
_MAX_TRIES_BY_STATUS = {500: 2, 501: 1}  # these are often caused by the one request


class ChatEndpoint:
    """A callable from prompt to reply: `POST {base_url}/chat/completions`.

    `timeout` bounds a whole call in seconds, with its waits for a busy server, which `clock` and
    `sleep` measure. Redirects are refused, so the key goes only to the host that was named. Any
    failure raises `ExtractorError`, which quotes neither the prompt nor the server.
    """

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 60.0,
        max_reply_bytes: int = 4 * 1024 * 1024,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], object] = time.sleep,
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
        self._clock, self._backoff = clock, Backoff(clock, sleep)
        self._last_refusal = ""

    def __repr__(self) -> str:
        return f"<ChatEndpoint {self.model} at {self._shown_url}>"

    def __call__(self, prompt: str) -> str:
        """Send `prompt` as one user message and return the text of the reply."""
        deadline, tries = self._clock() + self.timeout, 0
        while self._backoff.wait(deadline) and (sent_at := self._clock()) < deadline:
            response, tries = self._post(prompt, deadline - sent_at), tries + 1
            try:
                text = text_of(response.status, response.body)
            except ReplyError as error:
                if error.is_busy:
                    self._last_refusal = str(error)
                    self._backoff.refused(sent_at, response.headers)
                else:
                    self._backoff.answered()
                max_tries = _MAX_TRIES_BY_STATUS.get(error.status, MAX_TRIES)
                if not (error.is_busy and error.may_pass) or tries >= max_tries:
                    raise self._error(str(error)) from None
            else:
                self._backoff.answered()
                return text
        left = self._backoff.seconds_left
        raise self._error(f"{self._last_refusal} (it is not asked again for {left:.0f} s)")

    def _post(self, prompt: str, timeout: float) -> "Response":
        from agidb._language.chat.transport import post  # loads urllib3

        body = json.dumps({"model": self.model, "messages": [{"role": "user", "content": prompt}]})
        headers = {"Content-Type": "application/json", "User-Agent": "agidb"}
        if self._api_key:
            headers["Authorization"] = f"Bearer {self._api_key}"
        limit = self.max_reply_bytes
        try:
            response = answer_within(
                timeout, lambda: post(self._url, headers, body.encode(), timeout, limit)
            )
        except TimeoutError:
            raise self._error(
                f"gave no whole reply within {self.timeout:g} s; "
                "raise timeout or use a faster model"
            ) from None
        except OSError as error:
            raise self._error(
                f"could not be reached or broke off ({error}); "
                "check base_url and that the server is running"
            ) from None
        if len(response.body) > limit and response.status < 300:
            raise self._error(
                f"sent more than {limit:,} bytes; raise max_reply_bytes if that is intended"
            )
        return response

    def _error(self, what: str) -> ExtractorError:
        return ExtractorError(f"the chat endpoint {self._shown_url} {what}")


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
