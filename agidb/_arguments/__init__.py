"""Checking what callers pass, before any work is done."""
