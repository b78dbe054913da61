"""Semantic memory: facts, concepts, updates, and what consolidation draws from episodes."""
