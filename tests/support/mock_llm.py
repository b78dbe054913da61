"""An OpenAI-compatible chat server on loopback, which can also misbehave.

with MockLLM(lambda prompt: "pong") as server:
    ChatEndpoint(server.url, "any")("ping")
"""

import contextlib
import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Reply:
    """A raw HTTP response. With `stall`, it does not end before the server does."""

    body: bytes = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    stall: Literal["silent", "drip headers", "drip body"] | None = None


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]
    body: dict[str, Any]

    @property
    def prompt(self) -> str:
        return "".join(message["content"] for message in self.body.get("messages", ()))


def completion(content: object, finish_reason: str = "stop", **fields: object) -> Reply:
    message = {"role": "assistant", "content": content, **fields}
    choice = {"message": message, "finish_reason": finish_reason}
    return Reply(json.dumps({"choices": [choice]}).encode())


def failure(status: int, **error: object) -> Reply:
    return Reply(json.dumps({"error": error}).encode(), status)


class MockLLM(ThreadingHTTPServer):
    """Answers with a text, a raw `Reply`, or whichever of them a function of the prompt returns.

    With `by_path` the function is given the request's path, to stand in for another service.
    """

    def __init__(
        self, answer: str | Reply | Callable[[str], str | Reply], by_path: bool = False
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.by_path = answer, by_path
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Request] = []
        self.closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: MockLLM

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, dict(self.headers), json.loads(body or b"{}"))
        self.server.requests.append(request)
        answer = self.server.answer
        asked = request.path if self.server.by_path else request.prompt
        reply = answer(asked) if callable(answer) else answer
        with contextlib.suppress(ConnectionError):  # a client may rightly hang up
            self._send(completion(reply) if isinstance(reply, str) else reply)

    def do_GET(self) -> None:
        self.do_POST()  # a client that follows a redirect arrives with GET

    def do_HEAD(self) -> None:
        self.do_POST()

    def _send(self, reply: Reply) -> None:
        if reply.stall == "silent":
            self.server.closing.wait()
            return
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if reply.stall == "drip headers":
            self.flush_headers()
        else:
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else reply.body)
        while reply.stall and not self.server.closing.wait(0.01):
            self.wfile.write(b"x")

    def log_message(self, format: str, *args: object) -> None:
        """Keep the output of tests clean."""
