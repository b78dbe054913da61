-- One chain for each namespace. An entry is never changed or deleted, and holds no content.
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    space INTEGER NOT NULL REFERENCES spaces,
    position INTEGER NOT NULL,     -- in its chain, from 1
    at INTEGER NOT NULL,
    action TEXT NOT NULL,
    reason TEXT,
    counts TEXT NOT NULL,          -- a JSON object
    key_id TEXT,                   -- names the key that signed it
    hash TEXT NOT NULL,            -- of the entry, its namespace and the hash before it
    signature TEXT,                -- of the hash
    ids TEXT NOT NULL,             -- a JSON list; last, since it can run to megabytes
    UNIQUE (space, position)
) STRICT;
