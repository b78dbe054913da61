"""Beliefs: asserting and revising them, and weighing their evidence."""
