"""Hiding, restoring and deleting rows, and what they leave behind."""
