-- What format 2 adds. A reader of a format 1 store makes these tables in `temp`, empty.

-- Derived: the chance that a sentence of `later` replaces one of `earlier`.
CREATE TABLE main.verdicts (
    earlier INTEGER NOT NULL REFERENCES episodes,
    later INTEGER NOT NULL REFERENCES episodes,
    question INTEGER REFERENCES episodes,  -- the turn that `later` replies to, if that was read too
    start INTEGER NOT NULL,        -- of the earlier sentence, in characters
    end INTEGER NOT NULL,
    later_start INTEGER NOT NULL,
    claim TEXT,                    -- the id of one claim in that sentence, or NULL for all of it
    chance REAL NOT NULL,          -- `reading`, weighed with its link and its rivals
    reading REAL NOT NULL          -- what the judge made of the two texts alone
) STRICT;
CREATE INDEX main.verdicts_by_earlier ON verdicts (earlier);
CREATE INDEX main.verdicts_by_later ON verdicts (later);
CREATE INDEX main.verdicts_by_question ON verdicts (question) WHERE question IS NOT NULL;
CREATE INDEX main.verdicts_by_claim ON verdicts (claim) WHERE claim IS NOT NULL;

-- Derived: the episodes that have been read against earlier ones. All others are the queue.
CREATE TABLE main.judged (episode INTEGER PRIMARY KEY REFERENCES episodes) STRICT;

-- A caller's word that `later` does not replace `earlier`.
CREATE TABLE main.dismissals (
    earlier INTEGER NOT NULL REFERENCES episodes,
    later INTEGER NOT NULL REFERENCES episodes,
    recorded_at INTEGER NOT NULL,
    PRIMARY KEY (earlier, later)
) STRICT;
CREATE INDEX main.dismissals_by_later ON dismissals (later);

CREATE TABLE main.forgotten_verdicts AS SELECT * FROM verdicts;
CREATE TABLE main.forgotten_dismissals AS SELECT * FROM dismissals;

-- An unlearning has one name on every device, its origin: its audit id where it was asked for.
-- One from format 1 has no row here, and each record that it holds is its own origin.
CREATE TABLE main.unlearning_origins (
    unlearning INTEGER PRIMARY KEY REFERENCES unlearnings ON DELETE CASCADE,
    origin TEXT NOT NULL
) STRICT;

-- The origins that have been restored, here or elsewhere. Their tombstones no longer count.
CREATE TABLE main.restores (
    space INTEGER NOT NULL REFERENCES spaces,
    origin TEXT NOT NULL,
    PRIMARY KEY (space, origin)
) STRICT, WITHOUT ROWID;

-- Why a tombstone stands. One with no cause was erased on request, everywhere and for good.
CREATE TABLE main.tombstone_causes (
    space INTEGER NOT NULL,
    id TEXT NOT NULL,
    cause TEXT NOT NULL,           -- an origin, or 'local' for what left this store alone
    erased INTEGER NOT NULL,       -- 0 until that unlearning is known to have run out
    PRIMARY KEY (space, id, cause)
) STRICT, WITHOUT ROWID;
INSERT INTO main.tombstone_causes SELECT space, id, id, 0 FROM unlearned_elsewhere;
DROP TABLE IF EXISTS main.unlearned_elsewhere;

-- The namespaces whose retention period erases on every device.
CREATE TABLE main.shared_retention (space INTEGER PRIMARY KEY REFERENCES spaces) STRICT;

-- The transaction times that were counted on from the last one, as the clock was far behind it.
CREATE TABLE main.lagging_writes (at INTEGER PRIMARY KEY) STRICT;

-- The episodes whose slots hold quick signatures. Final ones wait here for the next signature file.
CREATE TABLE main.unrefined (
    episode INTEGER PRIMARY KEY REFERENCES episodes,
    signatures BLOB                -- each passage's prefix, detail and traits, once they are made
) STRICT;

-- The episodes that an import has left for the built-in extractor to read later.
CREATE TABLE main.unextracted (
    episode INTEGER PRIMARY KEY REFERENCES episodes,
    user TEXT,                     -- the importing engine's, where that is not the store's
    timezone TEXT                  -- likewise
) STRICT;

CREATE TABLE main.forgotten_unrefined AS SELECT * FROM unrefined;
CREATE TABLE main.forgotten_unextracted AS SELECT * FROM unextracted;

-- Derived: the sentences that are their speaker's own lasting statements.
CREATE TABLE main.sentence_marks (
    episode INTEGER NOT NULL REFERENCES episodes,
    start INTEGER NOT NULL,        -- in characters
    end INTEGER NOT NULL,
    kind TEXT NOT NULL,
    chance REAL NOT NULL,          -- that it is a lasting statement
    guides REAL NOT NULL,          -- that it says how a request should be met
    always REAL NOT NULL,          -- that, if so, it is a general instruction or a matter of safety
    PRIMARY KEY (episode, start)
) STRICT, WITHOUT ROWID;
CREATE TABLE main.forgotten_sentence_marks AS SELECT * FROM sentence_marks;

-- The episodes that await marking. It has no foreign key, which a copy in `temp` could not meet.
CREATE TABLE main.unmarked (episode INTEGER PRIMARY KEY) STRICT;
INSERT INTO main.unmarked SELECT seq FROM episodes;
CREATE TABLE main.forgotten_unmarked AS SELECT seq AS episode FROM forgotten_episodes;

-- A reader of format 1 stops here, since it cannot index that store's tables. Add new tables above.
CREATE INDEX records_by_time ON records (parent, recorded_at) WHERE parent IS NOT NULL;
CREATE INDEX beliefs_withdrawn ON beliefs (record) WHERE trigger = 'withdrawn';
CREATE INDEX goals_finished ON goals (record) WHERE state IN ('completed', 'abandoned');
