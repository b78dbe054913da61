"""What makes episodes findable: the signature file and the inverted index."""
