"""Turns images, sounds and clips into signatures. `presets` and `sources` work without PyAV."""
