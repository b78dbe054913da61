-- What was stated, and never changed but for `known_to`. Which claim ends which is worked out
-- when they are read, so it cannot depend on the order of arrival.
CREATE TABLE claims (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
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
    retraction TEXT,               -- the reason, if a caller closed `known_to`
    corrected_by INTEGER           -- the episode that states it rightly, if one did
) STRICT;
CREATE INDEX claims_by_time ON claims (space, subject_key, relation, precedence, said_at);
CREATE INDEX claims_by_head ON claims (space, head, subject_key, relation, negated);
CREATE INDEX claims_by_vagueness ON claims (space, subject_key, precedence - valid_from)
    WHERE precedence > valid_from;
CREATE INDEX claims_by_episode ON claims (episode);

CREATE TABLE predicates (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    space INTEGER NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    single_valued INTEGER NOT NULL,
    wordings TEXT NOT NULL,        -- one a line, as is `ended_by_not`
    ended_by_not TEXT NOT NULL,
    UNIQUE (space, name)
) STRICT;

-- Where each concept was named. Concepts and guessed aliases are derived from these, in order.
CREATE TABLE mentions (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    space INTEGER NOT NULL REFERENCES spaces,
    key TEXT NOT NULL,
    episode INTEGER REFERENCES episodes,   -- NULL for a caller's, whose type overrules
    name TEXT,                     -- NULL where a caller only set the type
    type TEXT,
    known_from INTEGER NOT NULL,
    decisive INTEGER NOT NULL,     -- whether the concept may have its name or type from this one
    UNIQUE (episode, key)
) STRICT;
CREATE INDEX mentions_by_key ON mentions (space, key);

CREATE TABLE concepts (
    space INTEGER NOT NULL REFERENCES spaces,
    key TEXT NOT NULL,
    name TEXT NOT NULL,            -- as first written
    type TEXT,
    known_from INTEGER NOT NULL,
    PRIMARY KEY (space, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE aliases (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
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

CREATE TABLE failed_extractions (
    episode INTEGER PRIMARY KEY REFERENCES episodes,
    error TEXT NOT NULL
) STRICT;
