"""Where the reasons for decisions are kept. A decision stands when its reason is masked."""

from typing import NamedTuple

MASK = "[forgotten]"


class Home(NamedTuple):
    table: str
    column: str
    row: str
    """The column that names its owner."""
    owners: str


# By the name that plans and holds know each under.
HOMES = {
    "goal_reasons": Home("goals", "reason", "record", "records"),
    "belief_reasons": Home("beliefs", "reason", "record", "records"),
    "procedure_notes": Home("procedures", "note", "record", "records"),
    "version_reasons": Home("versions", "reason", "episode", "episodes"),
}
