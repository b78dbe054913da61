"""Reading other programs' files: a path -> documents -> messages -> changes -> episodes."""
