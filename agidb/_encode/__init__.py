"""Turns text into words, passages and signatures. Nothing here touches the store."""
