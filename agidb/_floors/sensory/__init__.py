"""Sensory memory: a ring of the latest frames, of which the surprising become episodes."""
