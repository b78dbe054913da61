"""Fits what agidb has learned of updates, from the model-written texts in `data/`.

    python -m tools.updates [judge] [linker] [ngrams]

It rewrites `agidb/_encode/fits`, and needs torch. The judge takes half an hour on one core.
`data/held_out` is for `measure` alone.
"""
