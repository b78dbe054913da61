"""Long-term memory for AI agents: embedded, bi-temporal, and with no LLM in the read path."""

import importlib
from typing import TYPE_CHECKING

from agidb.errors import (
    BatchError,
    ConflictError,
    DamagedStoreError,
    EncoderError,
    Error,
    ExtractionWarning,
    ExtractorError,
    InputError,
    KeywordError,
    LimitError,
    NotFoundError,
    ReadOnlyError,
    StoreError,
)
from agidb.types.beliefs import Belief
from agidb.types.encoder import Encoder
from agidb.types.facts import About, BlendedMatch, Changes, Concept, Fact, Triple
from agidb.types.recall import AttentionTrace, Candidate, Match, Recall, Tier
from agidb.types.records import Episode, Provenance
from agidb.types.reports import CheckReport, ImportReport, ReindexReport, Stats

if TYPE_CHECKING:
    from agidb import aio, extractors, hdc, models, time
    from agidb.engine import Engine, open

__version__ = "0.1.0"

_SUBMODULES = ("aio", "extractors", "hdc", "models", "time")

__all__ = [
    "About",
    "AttentionTrace",
    "BatchError",
    "Belief",
    "BlendedMatch",
    "Candidate",
    "Changes",
    "CheckReport",
    "Concept",
    "ConflictError",
    "DamagedStoreError",
    "Encoder",
    "EncoderError",
    "Engine",
    "Episode",
    "Error",
    "ExtractionWarning",
    "ExtractorError",
    "Fact",
    "ImportReport",
    "InputError",
    "KeywordError",
    "LimitError",
    "Match",
    "NotFoundError",
    "Provenance",
    "ReadOnlyError",
    "Recall",
    "ReindexReport",
    "Stats",
    "StoreError",
    "Tier",
    "Triple",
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
