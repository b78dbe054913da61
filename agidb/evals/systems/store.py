"""agidb under test, used as an application would use it."""

import hashlib
import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import agidb
from agidb.errors import InputError
from agidb.evals.datasets import Message
from agidb.evals.systems.protocol import Memory, Retrieval


@dataclass(frozen=True, slots=True)
class Agidb:
    """agidb as a `System`: one store for each memory, and one episode for each message."""

    encoder: str = "minilm"
    reranker: str | None = None
    cache: Path | None = None
    """A folder in which built stores are kept for later runs."""

    @property
    def name(self) -> str:
        return "agidb"

    @property
    def notes(self) -> str:
        reranker = f", {self.reranker} re-ranker" if self.reranker else ""
        return f"{self.encoder} encoder{reranker}, {agidb.hdc.backend()} kernel"

    @contextmanager
    def remember(self, messages: Sequence[Message]) -> Iterator[Memory]:
        with ExitStack() as stack:
            folder = self.cache or Path(stack.enter_context(tempfile.TemporaryDirectory()))
            path = folder / f"{self._fingerprint(messages)}.agidb"
            if not path.exists():
                self._build(path, messages)
            clock = _Clock()
            options: dict[str, Any] = {"reranker": self.reranker} if self.reranker else {}
            db = stack.enter_context(agidb.open(path, readonly=True, clock=clock, **options))
            yield _Store(db, clock)

    def _fingerprint(self, messages: Sequence[Message]) -> str:
        content = [agidb.__version__, self.encoder, [astuple(message) for message in messages]]
        return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:24]

    def _build(self, path: Path, messages: Sequence[Message]) -> None:
        """Build a store aside and rename it, so that an interrupted run leaves none half filled."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, path.name)
                with agidb.open(draft, encoder=self.encoder, timezone="UTC") as db:
                    db.observe_many(map(_episode, messages))
                draft.rename(path)
        except OSError as error:
            if not path.exists():  # otherwise another run has just built the same store
                raise InputError(
                    f"cannot keep a store in {path.parent}: {error.strerror}; name another folder"
                ) from error


def _episode(message: Message) -> dict[str, Any]:
    return {
        "text": message.text,
        "at": message.at,
        "speaker": message.speaker,
        "session_id": message.session,
        "trace_id": message.id,
    }


class _Clock:
    """Makes "last week" relative to when a question was asked. `as_of` would also hide messages."""

    moment: datetime | None = None

    def __call__(self) -> datetime:
        return self.moment or datetime.now(UTC)


@dataclass(frozen=True, slots=True)
class _Store:
    db: "agidb.Engine"
    clock: _Clock

    def search(self, cue: str, k: int, asked_at: datetime | None) -> Retrieval:
        self.clock.moment = asked_at
        started = time.perf_counter()
        recall = self.db.recall(cue, k=k)
        elapsed_ms = (time.perf_counter() - started) * 1000
        top = recall.matches[0] if recall.matches else None
        return Retrieval(
            ids=tuple(str(match.provenance.trace_id) for match in recall.matches),
            elapsed_ms=elapsed_ms,
            prompt=recall.to_prompt(),
            confidence=top.confidence if top else 0.0,
            flagged=recall.low_confidence,
            top_flagged=top.low_confidence if top else True,
        )
