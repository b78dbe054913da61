"""Reads English: times, entities, claims and beliefs. Nothing here touches the store."""
