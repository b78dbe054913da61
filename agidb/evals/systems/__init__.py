"""The systems that can be put under test: agidb, simple baselines, and any other as a peer."""

from agidb.evals.systems.baselines import baselines
from agidb.evals.systems.peer import Peer, PeerError
from agidb.evals.systems.protocol import Memory, Retrieval, System
from agidb.evals.systems.store import Agidb

__all__ = ["Agidb", "Memory", "Peer", "PeerError", "Retrieval", "System", "baselines"]
