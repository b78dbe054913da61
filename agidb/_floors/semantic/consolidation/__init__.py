"""Consolidation: planned in one snapshot, and written in slices that never hold writers up.

What it derives is a function of the episodes that it has seen, so after an unlearning the affected
part is derived again, and equals what a store that was never told would hold.
"""
