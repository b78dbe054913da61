"""Lasting statements: those that bear on a cue, and all of them as a profile."""
