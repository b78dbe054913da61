"""Connections to assistants and frameworks. Import the one that you need."""
