"""Any other system, as a subprocess that speaks JSON Lines. `docs/evaluation.md` has the protocol.

Each memory is a fresh process, so that nothing can carry over from one conversation to the next.
"""

import json
import math
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import IO

from agidb.errors import Error
from agidb.evals.datasets import Message
from agidb.evals.systems.protocol import Memory, Retrieval

_SECONDS_TO_EXIT = 10


class PeerError(Error):
    """A peer could not be started, stopped early, or broke the protocol."""


class Peer:
    """A system in a subprocess. It is tried once at the outset, so a wrong command fails early."""

    def __init__(self, command: str) -> None:
        self._command = command
        with _started(command) as process:
            match process.ask({"op": "describe"}):
                case {"name": str(name), **rest}:
                    self.name, self.notes = name, str(rest.get("notes", ""))
                case reply:
                    raise process.broke("gave no name", reply)

    @contextmanager
    def remember(self, messages: Sequence[Message]) -> Iterator[Memory]:
        with _started(self._command) as process:
            reply = process.ask({"op": "add", "messages": [asdict(each) for each in messages]})
            if reply != {"added": len(messages)}:
                raise process.broke(f"did not confirm all {len(messages)} messages", reply)
            yield _Remote(process, frozenset(message.id for message in messages))


@dataclass(frozen=True, slots=True)
class _Process:
    command: str
    requests: IO[bytes]
    replies: IO[bytes]
    stderr: IO[bytes]

    def ask(self, request: Mapping[str, object]) -> object:
        with suppress(OSError):  # a peer that has died is reported below, with its last words
            self.requests.write(json.dumps(request, default=datetime.isoformat).encode() + b"\n")
            self.requests.flush()
        line = self.replies.readline()
        if not line:
            self.stderr.seek(0)
            last_words = self.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise self.broke("stopped without a reply", last_words)
        try:
            return json.loads(line)
        except ValueError:
            raise self.broke("wrote a line that is not JSON", line) from None

    def broke(self, what: str, said: object) -> PeerError:
        return PeerError(
            f"the peer {self.command!r} {what} ({said!r:.200}); "
            "check it against the protocol in docs/evaluation.md"
        )


@contextmanager
def _started(command: str) -> Iterator[_Process]:
    with tempfile.TemporaryFile() as stderr:
        try:
            child = subprocess.Popen(
                shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
            )
        except (OSError, ValueError, IndexError) as error:
            raise PeerError(f"cannot start {command!r} ({error}); check the command") from error
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            yield _Process(command, child.stdin, child.stdout, stderr)
        finally:
            with suppress(OSError):
                child.stdin.close()
            child.stdout.close()
            try:
                child.wait(_SECONDS_TO_EXIT)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


@dataclass(frozen=True, slots=True)
class _Remote:
    process: _Process
    known_ids: frozenset[str]

    def search(self, cue: str, k: int, asked_at: datetime | None) -> Retrieval:
        reply = self.process.ask({"op": "search", "cue": cue, "k": k, "asked_at": asked_at})
        match reply:
            case {"ids": list(ids), "elapsed_ms": int(ms) | float(ms)} if math.isfinite(ms):
                if not self.known_ids.issuperset(map(str, ids)):
                    raise self.process.broke("found an id that it was never given", reply)
                return Retrieval(tuple(map(str, ids[:k])), ms)
        raise self.process.broke("did not reply with ids and elapsed_ms", reply)
