"""Episodic memory: storing what happened, with its media, and reading it back."""
