"""Generates docs/reference from the docstrings, the command's definitions and the MCP schemas."""
