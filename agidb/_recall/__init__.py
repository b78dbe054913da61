"""Recall: from a cue to matches. `search` runs these steps in order.

request     checks the caller's arguments, and turns the filters into the scan's scope
cue         reads the cue's terms, signatures, period, `speakers` and `intent` (`typos` corrects it)
facts       finds the facts that answer the cue, and the statements that they put out of date
evidence    runs the kernel's ranking, from the scan to confidence, with the weights of `model`
            (`echoes` and `literals` answer its questions about words)
boosts      shifts the order toward goals and the open session, and away from what has faded
ranking     applies the thresholds, and gives the tiers
updates     puts later episodes that may replace a match above it or beside it
media       matches an image, a sound or a clip
activation  adds the related goals, beliefs, procedures and atoms
"""
