-- Format 1. Times are microseconds since 1970 in UTC, and periods are half-open.
-- `seq` and `space` numbers are private to one store; `id` is what callers see.

CREATE TABLE state (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    slots INTEGER NOT NULL,        -- slots past this count are garbage
    generation INTEGER NOT NULL,   -- names the signature file
    recorded_at INTEGER NOT NULL   -- the latest transaction time
) STRICT;

CREATE TABLE settings (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT;

CREATE TABLE spaces (
    space INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    episodes INTEGER NOT NULL DEFAULT 0,
    passages INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,    -- rises when records change, so that caches can tell
    forgettings INTEGER NOT NULL DEFAULT 0  -- rises with each unlearning, restoring and erasure
) STRICT;

CREATE TABLE sessions (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    space INTEGER NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    last_slot INTEGER,             -- the first slot of its latest episode
    UNIQUE (space, name)
) STRICT;

CREATE TABLE speakers (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    space INTEGER NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    first_word TEXT NOT NULL,      -- folded, to find the speakers that a cue names
    UNIQUE (space, name)
) STRICT;
CREATE INDEX speakers_by_word ON speakers (space, first_word);

CREATE TABLE episodes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    space INTEGER NOT NULL REFERENCES spaces,
    at INTEGER NOT NULL,
    recorded_at INTEGER NOT NULL,
    first_slot INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    session INTEGER REFERENCES sessions,
    speaker INTEGER REFERENCES speakers,
    source TEXT,
    trace_id TEXT,
    key TEXT,
    fingerprint BLOB,              -- of what was written under the key
    facts_given INTEGER NOT NULL,  -- so no extractor reads it
    starts BLOB,                   -- each passage's first character, as uint32, if there are several
    metadata TEXT,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX episodes_by_time ON episodes (space, at, first_slot);
CREATE UNIQUE INDEX episodes_by_key ON episodes (space, key) WHERE key IS NOT NULL;
CREATE INDEX episodes_by_session ON episodes (session) WHERE session IS NOT NULL;
CREATE INDEX episodes_by_speaker ON episodes (speaker) WHERE speaker IS NOT NULL;

-- The episodes of one lineage replace each other in order, so any of them can be taken out.
CREATE TABLE versions (
    episode INTEGER PRIMARY KEY REFERENCES episodes,
    lineage INTEGER NOT NULL,      -- its first episode, which may have been unlearned
    reason TEXT
) STRICT;
CREATE INDEX versions_by_lineage ON versions (lineage);

-- Derived: each version with the next.
CREATE TABLE supersessions (
    old INTEGER PRIMARY KEY REFERENCES episodes,
    new INTEGER NOT NULL UNIQUE REFERENCES episodes,
    reason TEXT
) STRICT;

-- The periods that a text names, as opposed to when it was said.
CREATE TABLE mentioned_times (
    space INTEGER NOT NULL REFERENCES spaces,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    first_slot INTEGER NOT NULL,
    PRIMARY KEY (space, start, end, first_slot)
) STRICT, WITHOUT ROWID;

-- The inverted index. A term's newest entries wait in `tail`, and move to `postings` in blocks.
CREATE TABLE terms (
    space INTEGER NOT NULL,
    term TEXT NOT NULL,
    count INTEGER NOT NULL,
    tail BLOB NOT NULL,
    PRIMARY KEY (space, term)
) STRICT, WITHOUT ROWID;

CREATE TABLE postings (
    seq INTEGER PRIMARY KEY,
    space INTEGER NOT NULL,
    term TEXT NOT NULL,
    entries BLOB NOT NULL
) STRICT;
CREATE INDEX postings_by_term ON postings (space, term);

-- Words as they were spelt, reachable from either end, for correcting cues.
CREATE TABLE spellings (
    space INTEGER NOT NULL,
    length INTEGER NOT NULL,
    word TEXT NOT NULL,
    backwards TEXT NOT NULL,
    witness INTEGER NOT NULL,      -- an episode that has it; unlearning that one looks for another
    PRIMARY KEY (space, length, word)
) STRICT, WITHOUT ROWID;
CREATE INDEX spellings_backwards ON spellings (space, length, backwards);
