"""Looking after a store: checks, repairs, backup, compaction, reindexing and background work."""
