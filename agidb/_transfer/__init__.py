"""Moving memories in and out: export, sync, and importers for other programs' files."""
