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
    passages INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE sessions (
    seq INTEGER PRIMARY KEY,
    space INTEGER NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    last_slot INTEGER,             -- the first slot of its latest episode
    UNIQUE (space, name)
) STRICT;

CREATE TABLE speakers (
    seq INTEGER PRIMARY KEY,
    space INTEGER NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    first_word TEXT NOT NULL,      -- folded, to find the speakers that a cue names
    UNIQUE (space, name)
) STRICT;
CREATE INDEX speakers_by_word ON speakers (space, first_word);

CREATE TABLE episodes (
    seq INTEGER PRIMARY KEY,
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
    PRIMARY KEY (space, length, word)
) STRICT, WITHOUT ROWID;
CREATE INDEX spellings_backwards ON spellings (space, length, backwards);

-- What was stated, and never changed but for `known_to`. Which claim ends which is worked out
-- when they are read, so it cannot depend on the order of arrival.
CREATE TABLE claims (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    space INTEGER NOT NULL REFERENCES spaces,
    episode INTEGER NOT NULL REFERENCES episodes,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,       -- as it was worded
    object TEXT NOT NULL,
    subject_key TEXT NOT NULL,
    relation TEXT NOT NULL,        -- the predicate's name in the ontology
    object_key TEXT NOT NULL,
    head TEXT NOT NULL,            -- the object's last term
    negated INTEGER NOT NULL,
    confidence REAL NOT NULL,
    said_at INTEGER NOT NULL,
    valid_from INTEGER NOT NULL,
    valid_to INTEGER NOT NULL,     -- 2^63 - 1 while open, as is `known_to`
    precedence INTEGER NOT NULL,   -- the latest time at which it can have begun
    known_from INTEGER NOT NULL,
    known_to INTEGER NOT NULL,
    extractor TEXT NOT NULL,       -- '<implied>' for what a change ends without naming it
    retraction TEXT                -- the reason, if a caller closed `known_to`
) STRICT;
CREATE INDEX claims_by_time ON claims (space, subject_key, relation, precedence, said_at);
CREATE INDEX claims_by_head ON claims (space, head, subject_key, relation, negated);
CREATE INDEX claims_by_vagueness ON claims (space, subject_key, precedence - valid_from)
    WHERE precedence > valid_from;
CREATE INDEX claims_by_episode ON claims (episode);

CREATE TABLE predicates (
    space INTEGER NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    single_valued INTEGER NOT NULL,
    wordings TEXT NOT NULL,        -- one a line, as is `ended_by_not`
    ended_by_not TEXT NOT NULL,
    PRIMARY KEY (space, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE concepts (
    space INTEGER NOT NULL REFERENCES spaces,
    key TEXT NOT NULL,
    name TEXT NOT NULL,            -- as first written
    type TEXT,
    known_from INTEGER NOT NULL,
    PRIMARY KEY (space, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE aliases (
    seq INTEGER PRIMARY KEY,
    space INTEGER NOT NULL REFERENCES spaces,
    alias_key TEXT NOT NULL,
    concept_key TEXT NOT NULL,
    alias TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('given', 'first name', 'acronym', 'apart')),
    known_from INTEGER NOT NULL,
    known_to INTEGER NOT NULL
) STRICT;
CREATE INDEX aliases_by_alias ON aliases (space, alias_key);
CREATE INDEX aliases_by_concept ON aliases (space, concept_key);

CREATE TABLE stated_beliefs (
    seq INTEGER PRIMARY KEY,
    space INTEGER NOT NULL REFERENCES spaces,
    episode INTEGER NOT NULL REFERENCES episodes,
    holder TEXT NOT NULL,
    claim TEXT NOT NULL,
    confidence REAL NOT NULL,
    extractor TEXT NOT NULL,
    known_from INTEGER NOT NULL,
    known_to INTEGER NOT NULL
) STRICT;
CREATE INDEX stated_beliefs_by_episode ON stated_beliefs (episode);

CREATE TABLE failed_extractions (
    episode INTEGER PRIMARY KEY REFERENCES episodes,
    error TEXT NOT NULL
) STRICT;
