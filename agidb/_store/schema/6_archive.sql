-- Of the tombstones, those that came from a store that had only unlearned the record. They keep it
-- out of this one all the same, but must not make that one erase what it can still restore.
CREATE TABLE unlearned_elsewhere (
    space INTEGER NOT NULL REFERENCES spaces,
    id TEXT NOT NULL,
    PRIMARY KEY (space, id)
) STRICT, WITHOUT ROWID;
