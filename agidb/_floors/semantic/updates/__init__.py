"""Which later statements replace which earlier ones, worked out when they are written.

linking   the few earlier sentences that a new episode may bear on, from the signatures
judging   the judge's reading of each such pair, and the queue of episodes that await it
owners    whose an episode is, since nobody updates what is another's
weighing  from those readings to chances
wording   what words alone tell of a pair, and how a claim is put to the judge
"""
