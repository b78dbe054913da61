-- The files that an episode refers to. The store holds no copy of them.
CREATE TABLE media (
    episode INTEGER NOT NULL REFERENCES episodes,
    kind TEXT NOT NULL CHECK (kind IN ('image', 'audio', 'video')),
    path TEXT,                     -- absolute, or from "~/"; NULL if it was given as bytes
    sha256 TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    duration_s REAL,
    silent INTEGER NOT NULL,
    transcript TEXT,
    PRIMARY KEY (episode, kind)
) STRICT;
CREATE INDEX media_by_hash ON media (sha256);

-- Their signatures, which are kept here because the files may be gone. The `settings` row named
-- after a role, such as 'video_encoder', holds the encoder that its cues are read with.
CREATE TABLE percepts (
    episode INTEGER NOT NULL REFERENCES episodes,
    role TEXT NOT NULL CHECK (role IN ('video', 'audio', 'text')),
    encoder TEXT NOT NULL,
    signatures BLOB NOT NULL,      -- 1,024 bytes for the whole, and as many for each part
    PRIMARY KEY (episode, role)
) STRICT;

CREATE TABLE forgotten_media AS SELECT * FROM media;
CREATE TABLE forgotten_percepts AS SELECT * FROM percepts;
CREATE INDEX forgotten_media_by_episode ON forgotten_media (episode);

-- The threshold of surprise for media, and what it was fitted on.
CREATE TABLE calibrations (
    space INTEGER PRIMARY KEY REFERENCES spaces,
    threshold REAL NOT NULL,
    window_size INTEGER NOT NULL,
    encoders TEXT,
    interval_s REAL NOT NULL,
    neural_threshold REAL NOT NULL,
    correlation REAL NOT NULL,
    held_out_correlation REAL NOT NULL,
    samples INTEGER NOT NULL,
    stimulus TEXT NOT NULL,
    stimulus_sha256 TEXT NOT NULL,
    brain TEXT NOT NULL,
    brain_sha256 TEXT NOT NULL,
    measured INTEGER NOT NULL,
    recorded_at INTEGER NOT NULL
) STRICT;
