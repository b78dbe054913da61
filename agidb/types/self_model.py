"""The drift of a namespace's experience."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class SelfState:
    """The self-vector as one consolidation left it."""

    at: datetime
    vector: bytes
    """8,192 bits. `numpy.frombuffer(vector, "uint8")` suits `agidb.hdc`."""
    episodes: int
    """How many it took in."""
    drift: float
    """From the state before: 0 for none, about 1 for an unrelated vector."""
