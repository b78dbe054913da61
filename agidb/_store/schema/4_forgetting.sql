-- Unlearning moves rows into shadow tables, so no read needs a filter and none can leak.
-- Restoring moves them back, and erasing deletes them. `_store/forgetting/shadows.py` says which follow which.

-- Those that can still be restored.
CREATE TABLE unlearnings (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    audit_id TEXT NOT NULL UNIQUE,
    space INTEGER NOT NULL REFERENCES spaces,
    at INTEGER NOT NULL
) STRICT;

-- What each unlearning covers. A row comes back only when no unlearning holds it.
CREATE TABLE holds (
    unlearning INTEGER NOT NULL REFERENCES unlearnings,
    home TEXT NOT NULL,            -- the row's table
    row INTEGER NOT NULL,          -- its seq
    PRIMARY KEY (unlearning, home, row)
) STRICT, WITHOUT ROWID;

-- The slots of unlearned episodes, which stay in the signature file and which every scan skips.
-- Each slot belongs to one row of `episodes` or of this table. Compaction may drop erased ones.
CREATE TABLE dead_slots (
    space INTEGER NOT NULL REFERENCES spaces,
    first_slot INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    -- 'forgotten': in `forgotten_episodes`; its signatures and postings are intact.
    -- 'erased': in no other table and no posting list. 'blank': and its signatures are zeroed.
    state TEXT NOT NULL CHECK (state IN ('forgotten', 'erased', 'blank')),
    PRIMARY KEY (space, first_slot)
) STRICT, WITHOUT ROWID;

-- Erasures that are committed, but whose bytes may still be in the files. See `scrub.py`.
CREATE TABLE pending_erasures (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    rewritten INTEGER NOT NULL     -- whether the database has been rewritten since
) STRICT;

-- The ids of what was erased, for ever, so that no import or sync brings it back.
CREATE TABLE tombstones (
    space INTEGER NOT NULL REFERENCES spaces,
    id TEXT NOT NULL,
    key_digest BLOB,               -- an episode's key, hashed with the store's salt
    PRIMARY KEY (space, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX tombstones_by_key ON tombstones (space, key_digest) WHERE key_digest IS NOT NULL;
INSERT INTO settings VALUES ('salt', randomblob(16));

CREATE TABLE retention_periods (
    space INTEGER PRIMARY KEY REFERENCES spaces,
    days INTEGER NOT NULL
) STRICT;

-- Retractions as they were before an unlearning undid them, or masked their reason.
CREATE TABLE forgotten_retractions (
    seq INTEGER PRIMARY KEY,       -- the claim's
    known_to INTEGER NOT NULL,
    retraction TEXT NOT NULL,
    corrected_by INTEGER
) STRICT;

-- The reasons for other decisions, as they were before an unlearning masked them.
CREATE TABLE forgotten_reasons (
    home TEXT NOT NULL,            -- see `reasons.py`
    seq INTEGER NOT NULL,          -- the record's, or the episode's
    reason TEXT NOT NULL,
    PRIMARY KEY (home, seq)
) STRICT;

-- The shadows. `first_slot` in them names a slot, as it does in their live tables.
CREATE TABLE forgotten_sessions AS SELECT * FROM sessions;
CREATE TABLE forgotten_speakers AS SELECT * FROM speakers;
CREATE TABLE forgotten_episodes AS SELECT * FROM episodes;
CREATE TABLE forgotten_versions AS SELECT * FROM versions;
CREATE TABLE forgotten_mentioned_times AS SELECT * FROM mentioned_times;
CREATE TABLE forgotten_claims AS SELECT * FROM claims;
CREATE TABLE forgotten_predicates AS SELECT * FROM predicates;
CREATE TABLE forgotten_mentions AS SELECT * FROM mentions;
CREATE TABLE forgotten_aliases AS SELECT * FROM aliases;
CREATE TABLE forgotten_failed_extractions AS SELECT * FROM failed_extractions;
CREATE TABLE forgotten_records AS SELECT * FROM records;
CREATE TABLE forgotten_record_lines AS SELECT * FROM record_lines;
CREATE TABLE forgotten_imprints AS SELECT * FROM imprints;
CREATE TABLE forgotten_goals AS SELECT * FROM goals;
CREATE TABLE forgotten_beliefs AS SELECT * FROM beliefs;
CREATE TABLE forgotten_evidence AS SELECT * FROM evidence;
CREATE TABLE forgotten_procedures AS SELECT * FROM procedures;
CREATE TABLE forgotten_pins AS SELECT * FROM pins;
CREATE TABLE forgotten_session_steps AS SELECT * FROM session_steps;
CREATE TABLE forgotten_statements AS SELECT * FROM statements;
CREATE TABLE forgotten_uses AS SELECT * FROM uses;
CREATE TABLE forgotten_faded AS SELECT * FROM faded;
CREATE TABLE forgotten_frames AS SELECT * FROM frames;
CREATE TABLE forgotten_traces AS SELECT * FROM traces;
CREATE TABLE forgotten_trace_notes AS SELECT * FROM trace_notes;
CREATE TABLE forgotten_trace_candidates AS SELECT * FROM trace_candidates;
CREATE TABLE forgotten_events AS SELECT * FROM events;

CREATE UNIQUE INDEX forgotten_episodes_by_seq ON forgotten_episodes (seq);
CREATE UNIQUE INDEX forgotten_records_by_seq ON forgotten_records (seq);
CREATE INDEX forgotten_episodes_by_key ON forgotten_episodes (space, key) WHERE key IS NOT NULL;
CREATE INDEX forgotten_sessions_by_name ON forgotten_sessions (space, name);
CREATE INDEX forgotten_speakers_by_name ON forgotten_speakers (space, name);

-- So that looking for a name reads only the few rows that have words of their own.
CREATE INDEX events_with_detail ON events (space) WHERE detail IS NOT NULL;
CREATE INDEX claims_retracted ON claims (space) WHERE retraction IS NOT NULL;
CREATE INDEX claims_worded_freely ON claims (space) WHERE extractor NOT IN ('builtin', '<implied>');
