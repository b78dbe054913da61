"""All that the harness asks of a system. None is ever shown a label."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from agidb.evals.datasets import Message


@dataclass(frozen=True, slots=True)
class Retrieval:
    """What one search found. A system leaves out what it does not offer."""

    ids: tuple[str, ...]
    """The ids of messages, best first."""
    elapsed_ms: float
    prompt: str | None = None
    """What it would hand to a model. The default is the messages, whole."""
    confidence: float | None = None
    """The probability that the top match answers the cue."""
    flagged: bool | None = None
    """Whether it says that it has probably found no answer."""
    top_flagged: bool | None = None
    """Whether it says so of the top match."""


class Memory(Protocol):
    def search(self, cue: str, k: int, asked_at: datetime | None) -> Retrieval: ...


class System(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def notes(self) -> str:
        """How it was configured, which a quoted figure needs beside it."""

    def remember(self, messages: Sequence[Message]) -> AbstractContextManager[Memory]:
        """Open a memory that holds these messages and nothing else."""
