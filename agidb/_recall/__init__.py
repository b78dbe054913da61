"""From a cue to matches.

request      the caller's arguments, and the scope that they leave
cue          the cue's terms and signatures (`typos` corrects it, `references` finds who and when)
gather       a few hundred passages, from the prefix scan, the index and the named time
evidence     the finalists, `measured` against the cue with their neighbours, and their `signals`
model        signals to scores, and scores to confidence (`reranking` may add a signal)
standing     facts that answer the cue, and statements that they put out of date
updates      later episodes that may replace a match, by the judge's verdicts or by their words
ranking      the order of the matches (`literals` and facts make the exact ones)
present      that order, once updates have had their say
answer       a match's tier and snippet
search       these steps, in order
"""
