"""The commands, in files named for them. `SECTIONS` in `agidb.cli` says which holds which."""
