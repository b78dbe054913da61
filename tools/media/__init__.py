"""Fitting the media encoders, and measuring how well a copy finds its original."""
