"""From a cue to matches.

request      the caller's arguments, and the scope that they leave
cue          the cue's terms, lanes, speakers and time
gather       a few hundred passages, from the prefix scan, the index and the named time
evidence     the signals of the likeliest episodes and their neighbours
model        signals to scores, and scores to confidence
standing     facts that answer the cue, and statements that are out of date
answer       the winners, read from the database
search       these steps, in order
"""
