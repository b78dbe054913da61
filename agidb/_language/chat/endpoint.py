"""The client for an OpenAI-compatible chat endpoint, with its deadline and its backoff."""

import contextvars
import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import SplitResult, urlsplit

from agidb._language.chat.replies import ReplyError, text_of
from agidb.errors import ExtractorError, InputError

if TYPE_CHECKING:
    from agidb._language.chat.transport import Response

_VISIBLE_ASCII = re.compile(r"[!-~]+")
_MAX_TRIES_BY_STATUS = {500: 2, 501: 1}  # these are often caused by the one request

MAX_TRIES = 5
_MAX_BACKOFF_S, _MAX_RETRY_AFTER_S = 60, 86_400

T = TypeVar("T")


class ChatEndpoint:
    """A function from prompt to reply that calls `POST {base_url}/chat/completions`.

    Redirects are refused, so the key goes only to the host that was named. Any failure raises
    `ExtractorError`, which quotes neither the prompt nor the server. The system's proxy is used,
    except for this machine's own addresses.

    After HTTP 408, 429 or 5xx, no thread sends anything for as long as `Retry-After` says. Without
    that header the wait starts at one second, and doubles up to a minute. A call tries five times,
    but only twice for HTTP 500, and once for 501 or an account without quota. If a wait would
    outlast `timeout`, or after five refusals in a row, calls fail at once until the wait is over.

    Args:
        base_url: The address of an OpenAI-compatible API.
        model: The name that the server knows the model by.
        api_key: The key to send, if the server needs one.
        timeout: The most seconds that a call may take, including its waits for a busy server.
        max_reply_bytes: The size of the largest reply that is accepted.
        clock: A function that gives the time in seconds, for tests.
        sleep: A function that waits for some seconds, for tests.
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


class Backoff:
    """Holds back every call and thread while the server is busy, for twice as long each time."""

    def __init__(self, clock: Callable[[], float], sleep: Callable[[float], object]) -> None:
        self._clock, self._sleep = clock, sleep
        self._lock = threading.Lock()
        self._until = float("-inf")
        self._refusals = 0

    @property
    def seconds_left(self) -> float:
        return max(self._until - self._clock(), 0)

    def wait(self, deadline: float) -> bool:
        """Sleep until a request may be sent. Return False at once if that is not worth waiting for.

        So a batch does not wait anew, for each of its texts, on a server that stays busy.
        """
        slept_until = None
        while (until := self._until) != slept_until and (left := until - self._clock()) > 0:
            if until >= deadline or self._refusals >= MAX_TRIES:
                return False
            self._sleep(left)
            slept_until = until  # another thread may have put it off meanwhile
        return True

    def refused(self, sent_at: float, headers: Mapping[str, str]) -> None:
        with self._lock:
            # Requests that were under way together are one refusal.
            self._refusals += sent_at >= self._until or not self._refusals
            doubled = min(2 ** (self._refusals - 1), _MAX_BACKOFF_S)
            self._until = max(self._until, self._clock() + (_retry_after(headers) or doubled))

    def answered(self) -> None:
        with self._lock:
            self._refusals = 0


def _retry_after(headers: Mapping[str, str]) -> float:
    """Return the seconds that the server asks for, or 0. A date counts from the server's own."""
    value = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return min(float(value), _MAX_RETRY_AFTER_S)
    if until := _date(value):
        now = _date(headers.get("Date", "")) or datetime.now(UTC)
        return min(max((until - now).total_seconds(), 0), _MAX_RETRY_AFTER_S)
    return 0


def _date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def check_timeout(seconds: float) -> None:
    """Refuse a timeout that could never be met or waited for."""
    if not isinstance(seconds, int | float) or not 0 < seconds <= 86_400:
        raise InputError(f"timeout is {seconds!r}; give seconds, above 0 and at most a day")


def answer_within(seconds: float, ask: Callable[[], T]) -> T:
    """Return `ask()`, or raise `TimeoutError` and leave it to finish unheard.

    Socket timeouts bound each read, not their sum, and do not bound a DNS look-up at all.
    The thread is a daemon so that a call that hangs cannot keep the process from exiting.
    """
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(ask())
        except BaseException as error:
            answer.set_exception(error)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(run,), name="agidb-llm", daemon=True).start()
    return answer.result(seconds)
