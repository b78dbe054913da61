"""Fits the heads that mark statements and read cues, and measures profiles.

python -m tools.kinds fit
python -m tools.kinds measure tools/kinds/data/chats/dev.jsonl
"""
