"""What passes through the sensory buffer."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agidb.types.records import Provenance


@dataclass(frozen=True, slots=True)
class SensoryFrame:
    id: str
    text: str
    at: datetime
    speaker: str | None
    surprise: float
    """From 0, for what was just seen or is already believed, to 1."""
    episode_id: str | None
    """The episode that it became."""
    provenance: Provenance
    metadata: Mapping[str, Any]

    @property
    def promoted(self) -> bool:
        return self.episode_id is not None
