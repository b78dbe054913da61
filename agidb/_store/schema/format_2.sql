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
