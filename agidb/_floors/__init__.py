"""The seven kinds of memory, each with its reading and its writing in one place."""
