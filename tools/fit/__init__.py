"""Fits `agidb/_recall/weights.json`, and reports how the fit does on held-out conversations.

    python -m tools.fit LOCOMO BEAM REALTALK LONGMEMEVAL --cache FOLDER [--write]

This reads recall's signals directly, so it lives beside the package and not in it.
"""
