"""Long-term memory for AI agents: embedded, bi-temporal, and with no LLM in the read path."""

import importlib
from typing import TYPE_CHECKING

from agidb.errors import (
    BatchError,
    ConflictError,
    DamagedStoreError,
    EncoderError,
    ErasureWarning,
    Error,
    ExtractionWarning,
    ExtractorError,
    InputError,
    KeywordError,
    LimitError,
    NotFoundError,
    ReadOnlyError,
    StoreError,
    UpkeepWarning,
)
from agidb.types.audit import AuditEntry, AuditReport
from agidb.types.beliefs import Belief, BeliefRevision, Trigger
from agidb.types.encoder import Encoder
from agidb.types.events import EventKind, LearningEvent
from agidb.types.facts import About, BlendedMatch, Changes, Concept, Fact, Triple
from agidb.types.forgetting import Consequence, RestoreReport, RetentionReport, UnlearnReport
from agidb.types.goals import Goal, GoalRevision, GoalState
from agidb.types.procedures import Procedure, ProcedureRun, ProcedureVersion
from agidb.types.recall import AttentionTrace, Candidate, Match, Recall, Tier
from agidb.types.records import Episode, Provenance
from agidb.types.reports import (
    BackupReport,
    CheckReport,
    CompactReport,
    DoctorReport,
    Finding,
    ImportReport,
    ReindexReport,
    Stats,
)
from agidb.types.self_model import SelfState
from agidb.types.semantic import Atom, ConsolidationReport, Contradiction, Link
from agidb.types.sensory import SensoryFrame
from agidb.types.working import Excerpt, Pin, Recap, Session, TimelineEntry

if TYPE_CHECKING:
    from agidb import aio, extractors, hdc, models, time
    from agidb.engine import Engine, open

__version__ = "0.1.0"

_SUBMODULES = ("aio", "extractors", "hdc", "models", "time")

__all__ = [
    "About",
    "Atom",
    "AttentionTrace",
    "AuditEntry",
    "AuditReport",
    "BackupReport",
    "BatchError",
    "Belief",
    "BeliefRevision",
    "BlendedMatch",
    "Candidate",
    "Changes",
    "CheckReport",
    "CompactReport",
    "Concept",
    "ConflictError",
    "Consequence",
    "ConsolidationReport",
    "Contradiction",
    "DamagedStoreError",
    "DoctorReport",
    "Encoder",
    "EncoderError",
    "Engine",
    "Episode",
    "ErasureWarning",
    "Error",
    "EventKind",
    "Excerpt",
    "ExtractionWarning",
    "ExtractorError",
    "Fact",
    "Finding",
    "Goal",
    "GoalRevision",
    "GoalState",
    "ImportReport",
    "InputError",
    "KeywordError",
    "LearningEvent",
    "LimitError",
    "Link",
    "Match",
    "NotFoundError",
    "Pin",
    "Procedure",
    "ProcedureRun",
    "ProcedureVersion",
    "Provenance",
    "ReadOnlyError",
    "Recall",
    "Recap",
    "ReindexReport",
    "RestoreReport",
    "RetentionReport",
    "SelfState",
    "SensoryFrame",
    "Session",
    "Stats",
    "StoreError",
    "Tier",
    "TimelineEntry",
    "Trigger",
    "Triple",
    "UnlearnReport",
    "UpkeepWarning",
    "aio",
    "extractors",
    "hdc",
    "models",
    "open",
    "time",
]


def __getattr__(name: str) -> object:
    """NumPy, SQLite and the kernel load only when something needs them."""
    if name in _SUBMODULES:
        return importlib.import_module(f"agidb.{name}")
    if name in ("Engine", "open"):
        return getattr(importlib.import_module("agidb.engine"), name)
    raise AttributeError(f"module 'agidb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
