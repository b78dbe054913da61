"""Which later statements replace which earlier ones, worked out when they are written.

linker      finds the few earlier sentences that a new episode may bear on, from the signatures
detector    has the judge read each such pair, stores the verdicts, and works through the queue
heuristics  estimates a pair from its words alone, and words a claim for the judge
"""
