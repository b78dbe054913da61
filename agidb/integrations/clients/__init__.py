"""Putting agidb into the settings of assistants, and taking it out again."""
