"""The code graphs, which are derived and live beside the memory, and what bootstrap has stored."""
