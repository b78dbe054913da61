-- Each version of a goal, belief, procedure, pin or session is one record, and is never changed.
-- A revision is a further record, whose `parent` is the first. The present state is folded from
-- them when it is read, so taking any record away leaves what would have been without it.
CREATE TABLE records (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    space INTEGER NOT NULL REFERENCES spaces,
    kind TEXT NOT NULL CHECK (kind IN ('goal', 'belief', 'procedure', 'pin', 'session')),
    recorded_at INTEGER NOT NULL,
    parent INTEGER REFERENCES records,
    episode INTEGER REFERENCES episodes,   -- that it was drawn from, and cannot outlive
    rival INTEGER REFERENCES records,      -- likewise: the belief that caused this revision
    source TEXT,
    session_id TEXT,
    trace_id TEXT,
    extractor TEXT
) STRICT;
CREATE INDEX records_by_kind ON records (space, kind) WHERE parent IS NULL;
CREATE INDEX records_by_parent ON records (parent) WHERE parent IS NOT NULL;
CREATE INDEX records_by_episode ON records (episode) WHERE episode IS NOT NULL;
CREATE INDEX records_by_rival ON records (rival) WHERE rival IS NOT NULL;

-- A record's lists: criteria, preconditions and steps.
CREATE TABLE record_lines (
    record INTEGER NOT NULL REFERENCES records,
    list TEXT NOT NULL,
    position INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (record, list, position)
) STRICT, WITHOUT ROWID;

-- What makes a record findable by a cue. A change of encoder signs `text` again.
CREATE TABLE imprints (
    record INTEGER PRIMARY KEY REFERENCES records,
    text TEXT NOT NULL,
    prefixes BLOB NOT NULL,        -- one for each passage, as with `details`
    details BLOB NOT NULL
) STRICT;

-- In a revision, NULL means unchanged.
CREATE TABLE goals (
    record INTEGER PRIMARY KEY REFERENCES records,
    description TEXT,
    state TEXT CHECK (state IN ('active', 'paused', 'completed', 'abandoned')),
    part_of INTEGER,               -- a goal's record, which may have been unlearned; 0 for none
    deadline INTEGER,              -- 2^63 - 1 for none
    sets_criteria INTEGER NOT NULL,
    reason TEXT
) STRICT;

CREATE TABLE beliefs (
    record INTEGER PRIMARY KEY REFERENCES records,
    claim TEXT,                    -- in the first record only, as is `holder`
    holder TEXT,
    trigger TEXT NOT NULL,
    confidence REAL,               -- NULL where the evidence decides
    cited INTEGER NOT NULL,        -- how many episodes it named as evidence
    reason TEXT
) STRICT;
CREATE INDEX beliefs_by_claim ON beliefs (claim) WHERE trigger = 'asserted';

CREATE TABLE evidence (
    record INTEGER NOT NULL REFERENCES records,
    episode INTEGER NOT NULL REFERENCES episodes,
    supports INTEGER NOT NULL,
    PRIMARY KEY (record, episode)
) STRICT, WITHOUT ROWID;
CREATE INDEX evidence_by_episode ON evidence (episode);

-- A procedure is the versions of one name. Each is a first record, so that it stands on its own.
-- Its revisions are runs, which have `succeeded`, and a retirement, which has not.
CREATE TABLE procedures (
    record INTEGER PRIMARY KEY REFERENCES records,
    name TEXT,
    trigger TEXT,
    succeeded INTEGER,
    note TEXT
) STRICT;
CREATE INDEX procedures_by_name ON procedures (name) WHERE name IS NOT NULL;

CREATE TABLE pins (
    record INTEGER PRIMARY KEY REFERENCES records,
    name TEXT NOT NULL,
    text TEXT                      -- NULL removes the pin
) STRICT;
CREATE INDEX pins_by_name ON pins (name);

-- What happened to the session that its record's `session_id` names.
CREATE TABLE session_steps (
    record INTEGER PRIMARY KEY REFERENCES records,
    step TEXT NOT NULL CHECK (step IN ('start', 'goal', 'file', 'commit', 'outcome', 'end')),
    at INTEGER NOT NULL,
    text TEXT                      -- none for a start or an end, which no unlearned name can undo
) STRICT;
CREATE INDEX records_by_session ON records (space, session_id) WHERE kind = 'session';

-- The episodes that consolidation has seen. Those with one `cluster` are paraphrases.
CREATE TABLE statements (
    episode INTEGER PRIMARY KEY REFERENCES episodes,
    space INTEGER NOT NULL REFERENCES spaces,
    seen_at INTEGER NOT NULL,
    cluster INTEGER NOT NULL,      -- its earliest episode
    guard INTEGER,                 -- hashes what paraphrases must share; NULL if it can have none
    names INTEGER NOT NULL,        -- Bloom filters
    words INTEGER NOT NULL
) STRICT;
CREATE INDEX statements_by_guard ON statements (space, guard);
CREATE INDEX statements_by_cluster ON statements (cluster) WHERE cluster != episode;
CREATE INDEX statements_by_space ON statements (space);

CREATE TABLE uses (
    episode INTEGER PRIMARY KEY REFERENCES episodes,
    count INTEGER NOT NULL,
    last_at INTEGER NOT NULL
) STRICT;

CREATE TABLE faded (
    episode INTEGER PRIMARY KEY REFERENCES episodes,
    since INTEGER NOT NULL
) STRICT;

CREATE TABLE consolidated (
    space INTEGER PRIMARY KEY REFERENCES spaces,
    through INTEGER NOT NULL       -- the last episode that a finished consolidation saw
) STRICT;

-- The sensory ring: only a namespace's latest frames are kept.
CREATE TABLE frames (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    space INTEGER NOT NULL REFERENCES spaces,
    at INTEGER NOT NULL,
    recorded_at INTEGER NOT NULL,
    surprise REAL NOT NULL,
    episode INTEGER REFERENCES episodes,   -- that it became
    speaker TEXT,
    session_id TEXT,
    source TEXT,
    trace_id TEXT,
    metadata TEXT,
    text TEXT NOT NULL,
    senses TEXT,                   -- for media: their kinds and encoders, on which it can be compared
    signature BLOB
) STRICT;
CREATE INDEX frames_by_space ON frames (space);
CREATE INDEX frames_by_episode ON frames (episode) WHERE episode IS NOT NULL;

-- Attention traces; only the latest are kept. A trace may name episodes of other namespaces.
CREATE TABLE traces (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    space INTEGER NOT NULL REFERENCES spaces,
    at INTEGER NOT NULL,
    cue TEXT NOT NULL,
    period_start INTEGER,
    period_end INTEGER,
    signals TEXT NOT NULL          -- their names, one a line
) STRICT;
CREATE INDEX traces_by_space ON traces (space);

CREATE TABLE trace_notes (
    trace INTEGER NOT NULL REFERENCES traces,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('term', 'correction', 'arm', 'activated')),
    name TEXT NOT NULL,            -- for 'activated', the id of a goal, belief, atom or procedure
    value ANY NOT NULL,
    PRIMARY KEY (trace, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE trace_candidates (
    trace INTEGER NOT NULL REFERENCES traces,
    position INTEGER NOT NULL,
    episode_id TEXT NOT NULL,
    shares BLOB NOT NULL,          -- float64, one for each of the trace's signals
    rejected TEXT,
    PRIMARY KEY (trace, position)
) STRICT, WITHOUT ROWID;

-- One for each change of state. An event points at its content, and goes when that goes.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    space INTEGER NOT NULL REFERENCES spaces,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    episode INTEGER,
    claim INTEGER,                 -- one of that episode's
    record INTEGER,
    detail TEXT
) STRICT;
CREATE INDEX events_by_time ON events (space, at);
CREATE INDEX events_by_episode ON events (episode) WHERE episode IS NOT NULL;
CREATE INDEX events_by_record ON events (record) WHERE record IS NOT NULL;
