"""Evaluations that measure agidb through its public API."""
