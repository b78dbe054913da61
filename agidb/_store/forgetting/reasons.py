"""Where the reasons for decisions are kept. A decision stands when its reason is masked."""

from typing import NamedTuple

from agidb._store.kinds import KINDS

MASK = "[forgotten]"


class Home(NamedTuple):
    """A column that holds reasons. `owners` is the table of the rows that they explain."""

    table: str
    column: str
    row: str
    """The column that names its owner."""
    owners: str


# By the name that plans and holds know each under.
HOMES = {
    **{
        f"{kind.name}_{kind.reason}s": Home(kind.table, kind.reason, "record", "records")
        for kind in KINDS
        if kind.reason
    },
    "version_reasons": Home("versions", "reason", "episode", "episodes"),
}
