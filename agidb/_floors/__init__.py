"""The kinds of memory, and the upkeep of a store."""
