"""What every scenario needs: empty namespaces, a clock to advance, and small talk."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Self

import agidb

PEOPLE = ("Ana", "Bruno", "Chen", "Dalia", "Emeka", "Farah", "Goran", "Hana", "Ivo", "Jonas")

_DOINGS = ("repainted", "photographed", "measured", "borrowed", "returned", "cleaned", "ordered")
_THINGS = ("bicycle", "bookshelf", "kettle", "lantern", "doormat", "umbrella", "ladder", "teapot")
_PLACES = ("garage", "attic", "hallway", "courtyard", "basement", "porch")


@dataclass(frozen=True, slots=True)
class ScenarioScore:
    scenario: str
    runs: int
    measure: str
    value: float
    target: float | None


class Sandbox:
    def __init__(self, encoder: str, random: Random) -> None:
        self.random, self.now = random, datetime(2025, 1, 6, 9, tzinfo=UTC)
        self._encoder, self._opened, self._cleanup = encoder, 0, ExitStack()
        self._folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="agidb-"))

    def fresh(self) -> "agidb.Engine":
        """Open an engine on a namespace of its own. The caller closes it."""
        self._opened += 1
        return agidb.open(
            self._folder,
            encoder=self._encoder,
            namespace=f"run {self._opened}",
            timezone="UTC",
            clock=lambda: self.now,
        )

    def tick(self) -> datetime:
        self.now += timedelta(minutes=1)
        return self.now

    def distractors(self, count: int) -> list[str]:
        pick = self.random.choice
        return [
            f"{pick(PEOPLE)} {pick(_DOINGS)} the {pick(_THINGS)} in the {pick(_PLACES)}"
            for _ in range(count)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
