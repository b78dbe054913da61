"""Changing one value in a file of settings, and no other byte."""
