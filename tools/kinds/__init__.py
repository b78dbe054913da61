"""Fits the heads that mark statements and read cues, and measures profiles.

python -m tools.kinds fit
python -m tools.kinds measure tools/kinds/data/chats/dev.jsonl

The heads are fitted on the model-written, model-labelled texts in tools/kinds/data and
tools/updates/data. No benchmark's text is among them.
"""
