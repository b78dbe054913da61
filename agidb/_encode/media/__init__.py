"""Images, sounds and clips to signatures. Only `presets` and `sources` load before media do."""
