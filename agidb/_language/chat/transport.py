"""One HTTP request, through urllib3."""

import logging
import time
from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}

# urllib3 logs addresses and malformed headers, and some services take a key in the query.
_is_posting = ContextVar("is_posting", default=False)
for _name in ("urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_name).addFilter(lambda record: not _is_posting.get())


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


def post(
    url: str, headers: Mapping[str, str], body: bytes, timeout: float, max_bytes: int
) -> Response:
    """Send one request and follow no redirect. Reading stops once the body is over `max_bytes`.

    Raises `TimeoutError`, or `ConnectionError` with a cause that quotes nothing.
    """
    deadline, content = time.monotonic() + timeout, bytearray()
    posting = _is_posting.set(True)
    try:
        with (
            _manager(url) as manager,
            manager.request(
                "POST",
                url,
                body=body,
                headers=headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            ) as response,
        ):
            while len(content) <= max_bytes and (chunk := response.read1(65_536)):
                content += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError  # the caller has given up; free the socket and the thread
            return Response(response.status, response.headers, bytes(content))
    except urllib3.exceptions.ReadTimeoutError:
        raise TimeoutError from None
    except urllib3.exceptions.HTTPError as error:
        reasons = (error.__cause__, error.__context__, *error.args)
        said = next((one.strerror for one in reasons if isinstance(one, OSError)), None)
        raise ConnectionError(type(error).__name__ + (f": {said}" if said else "")) from None
    finally:
        _is_posting.reset(posting)


def _manager(url: str) -> urllib3.PoolManager:
    """Go through the system's proxy, unless the address is this machine's or is exempt."""
    address = urlsplit(url)
    named = getproxies().get(address.scheme)
    if not named or address.hostname in _LOOPBACK or proxy_bypass(address.netloc):
        return urllib3.PoolManager()
    proxy = urllib3.util.parse_url(named if "://" in named else f"http://{named}")
    login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth) if proxy.auth else None)
    return urllib3.ProxyManager(proxy.url, proxy_headers=login)
