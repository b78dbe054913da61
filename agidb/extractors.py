"""Extractors: what turns text into facts, entities and beliefs when it is stored."""

from agidb._extract.builtin import BuiltinExtractor
from agidb._extract.ontology import Ontology
from agidb.types.extraction import (
    Claim,
    Entity,
    Extraction,
    Extractor,
    Predicate,
    StatedBelief,
    Utterance,
)

__all__ = [
    "BuiltinExtractor",
    "Claim",
    "Entity",
    "Extraction",
    "Extractor",
    "Ontology",
    "Predicate",
    "StatedBelief",
    "Utterance",
]
