"""Working memory: pins, and sessions with their recaps."""
