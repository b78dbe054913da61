"""Extractors: what turns text into facts, entities and beliefs when it is stored."""

from agidb._chat import ChatEndpoint
from agidb._extract.builtin import BuiltinExtractor
from agidb._extract.gliner import GlinerExtractor, export_gliner
from agidb._extract.llm import LLMExtractor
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
    "ChatEndpoint",
    "Claim",
    "Entity",
    "Extraction",
    "Extractor",
    "GlinerExtractor",
    "LLMExtractor",
    "Ontology",
    "Predicate",
    "StatedBelief",
    "Utterance",
    "export_gliner",
]
