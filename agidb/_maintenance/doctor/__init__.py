"""Examining a store, and rebuilding what is faulty and can be derived."""
