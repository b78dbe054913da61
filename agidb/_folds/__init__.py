"""Records read as what they add up to. Both the floors and recall read through here."""
