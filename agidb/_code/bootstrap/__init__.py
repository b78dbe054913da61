"""Seeding a project's memory from its documents, commits and symbols."""
