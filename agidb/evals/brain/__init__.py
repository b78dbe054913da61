"""Signatures beside brain responses: BAMS, and the calibration of surprise. It needs SciPy."""
