"""The types that `agidb` itself exports."""

from agidb.types.archive import ExportImportReport, ExportReport, SyncReport
from agidb.types.audit import AuditEntry, AuditReport
from agidb.types.beliefs import Belief, BeliefRevision, Trigger
from agidb.types.code import (
    Affected,
    BootstrapReport,
    Callers,
    Dependencies,
    FileStructure,
    Impact,
    IndexReport,
    Skipped,
    Structure,
    Symbol,
    Use,
)
from agidb.types.encoder import Encoder
from agidb.types.events import EventKind, LearningEvent
from agidb.types.facts import About, BlendedMatch, Changes, Concept, Fact, Triple
from agidb.types.forgetting import (
    Consequence,
    RestoreReport,
    RetentionReport,
    Reversal,
    UnlearnReport,
)
from agidb.types.goals import Goal, GoalRevision, GoalState
from agidb.types.importing import ImportReport
from agidb.types.media import (
    Calibration,
    Filler,
    Intake,
    Latents,
    Media,
    MediaEncoder,
    MediaEncoders,
    MediaKind,
    Perception,
    Role,
)
from agidb.types.procedures import Procedure, ProcedureRun, ProcedureVersion
from agidb.types.recall import AttentionTrace, Candidate, Match, Recall, Tier
from agidb.types.records import Episode, Provenance
from agidb.types.reports import (
    BackupReport,
    CheckReport,
    CompactReport,
    DoctorReport,
    Finding,
    ReindexReport,
    Stats,
)
from agidb.types.self_model import SelfState
from agidb.types.semantic import Atom, ConsolidationReport, Contradiction, Link
from agidb.types.sensory import SensoryFrame
from agidb.types.working import Excerpt, Pin, Recap, Session, TimelineEntry

__all__ = [
    "About",
    "Affected",
    "Atom",
    "AttentionTrace",
    "AuditEntry",
    "AuditReport",
    "BackupReport",
    "Belief",
    "BeliefRevision",
    "BlendedMatch",
    "BootstrapReport",
    "Calibration",
    "Callers",
    "Candidate",
    "Changes",
    "CheckReport",
    "CompactReport",
    "Concept",
    "Consequence",
    "ConsolidationReport",
    "Contradiction",
    "Dependencies",
    "DoctorReport",
    "Encoder",
    "Episode",
    "EventKind",
    "Excerpt",
    "ExportImportReport",
    "ExportReport",
    "Fact",
    "FileStructure",
    "Filler",
    "Finding",
    "Goal",
    "GoalRevision",
    "GoalState",
    "Impact",
    "ImportReport",
    "IndexReport",
    "Intake",
    "Latents",
    "LearningEvent",
    "Link",
    "Match",
    "Media",
    "MediaEncoder",
    "MediaEncoders",
    "MediaKind",
    "Perception",
    "Pin",
    "Procedure",
    "ProcedureRun",
    "ProcedureVersion",
    "Provenance",
    "Recall",
    "Recap",
    "ReindexReport",
    "RestoreReport",
    "RetentionReport",
    "Reversal",
    "Role",
    "SelfState",
    "SensoryFrame",
    "Session",
    "Skipped",
    "Stats",
    "Structure",
    "Symbol",
    "SyncReport",
    "Tier",
    "TimelineEntry",
    "Trigger",
    "Triple",
    "UnlearnReport",
    "Use",
]
