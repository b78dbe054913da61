"""Recall: from a cue to matches. `search` runs these steps in order.

request     checks the caller's arguments, and turns the filters into the scan's scope
cue         reads the cue's terms, signatures, period, `speakers` and `intent` (`typos` corrects it)
facts       finds the facts that answer the cue, and the statements that they put out of date
candidates  collects a few hundred passages, from the prefix scan, the index and the named time
finalists   chooses the best of them, with the replies to `echoes`, and computes their `signals`
model       turns signals into scores, with the optional re-ranker, and scores into confidence
boosts      shifts the order toward goals and the open session, and away from what has faded
ranking     orders the matches and gives their tiers (`literals` and facts make the exact ones)
updates     puts later episodes that may replace a match above it or beside it
media       matches an image, a sound or a clip
activation  adds the related goals, beliefs, procedures and atoms
"""
