"""Finding a record of any kind by its id."""

from agidb._arguments import values
from agidb._floors.episodic import Episodic
from agidb._floors.facts import Facts
from agidb.types.facts import Fact
from agidb.types.records import Episode


def get(id: object, episodic: Episodic, facts: Facts) -> Episode | Fact:
    checked = values.checked_label("id", id)
    return facts.get(checked) if checked.startswith("fact_") else episodic.get(checked)
