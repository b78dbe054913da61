"""Text to words, passages and signatures. Nothing here touches the store."""
