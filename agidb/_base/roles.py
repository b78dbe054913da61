"""Speakers that are not people."""

TOOL = "tool"
"""The speaker of the notes on what was done."""
