"""The rows that an unlearning takes, and why each goes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from agidb._store.forgetting.reasons import HOMES
from agidb._store.forgetting.shadows import ROOTS

RETRACTIONS = "retractions"


class Cause(NamedTuple):
    why: str
    row: tuple[str, int] | None = None
    """The table and seq of what it depends on."""


@dataclass(slots=True)
class Plan:
    rows: dict[str, dict[int, Cause]] = field(
        default_factory=lambda: {table: {} for table in (*ROOTS, RETRACTIONS, *HOMES)}
    )
    """By table. Those under RETRACTIONS and `HOMES` stay, without the words of their reason."""
    stranded: dict[int, Cause] = field(default_factory=dict)
    """Records that lose their last support to this unlearning and others together.

    They go, but are not held, so that they return with the first support that does.
    """
    undone: set[int] = field(default_factory=set)
    """Of the retractions, those whose correction goes."""
    names: tuple[str, ...] = ()
    doubtful: dict[str, list[int]] = field(default_factory=dict)
    """By table, rows that may be meant too. The plan does not take them for that."""
    revived: list[str] = field(default_factory=list)
    """The ids of facts that hold again, since what ended them goes."""

    def take(self, table: str, seqs: Iterable[int], cause: Cause) -> None:
        rows = self.rows[table]
        for seq in seqs:
            rows.setdefault(seq, cause)

    def leaving(self) -> dict[str, dict[int, Cause]]:
        return self.rows | {"records": self.stranded | self.rows["records"]}
