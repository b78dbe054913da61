"""Plumbing that knows nothing of memory: arguments, text files, atomic writes, Git, secrets."""
