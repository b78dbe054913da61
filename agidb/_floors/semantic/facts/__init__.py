"""Reading claims as facts: who is who, what ended what, and how a fact looks as a hypervector.

Only statements are stored. Supersession and identity are worked out at each read from the rows
known at that time, so late arrivals, merges and `known_at` need no rewriting.
"""
