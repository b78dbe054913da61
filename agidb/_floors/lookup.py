"""Finding a record of any kind by its id, whose first word names the kind."""

from collections.abc import Callable, Mapping

from agidb._base import arguments
from agidb.types.beliefs import Belief
from agidb.types.facts import Fact
from agidb.types.goals import Goal
from agidb.types.procedures import Procedure
from agidb.types.recall import AttentionTrace
from agidb.types.records import Episode
from agidb.types.semantic import Atom
from agidb.types.sensory import SensoryFrame
from agidb.types.working import Pin, Session

AnyRecord = (
    Episode
    | Fact
    | Goal
    | Belief
    | Procedure
    | Pin
    | Session
    | Atom
    | SensoryFrame
    | AttentionTrace
)


def get(id: object, getters: Mapping[str, Callable[[str], AnyRecord]]) -> AnyRecord:
    checked = arguments.checked_label("id", id)
    return getters.get(checked.partition("_")[0], getters["ep"])(checked)
