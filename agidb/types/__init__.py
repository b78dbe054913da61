"""The public vocabulary."""
