"""Extractors: what turns text into facts, entities and beliefs when it is stored."""

from agidb._language.chat import ChatEndpoint
from agidb._language.gliner import GlinerExtractor, export_gliner
from agidb._language.llm import LLMExtractor
from agidb._language.ontology import Ontology
from agidb._language.parser.extractor import BuiltinExtractor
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
