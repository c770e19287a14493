-- migrate_to_2, in 2.c, runs after this. It empties the two old_ tables and drops them.

-- Freed pages go back to the disk in small steps (store/reclaim.c), and not within the commit that
-- frees them, whose log would then need as much room as it frees.
PRAGMA auto_vacuum = INCREMENTAL;

-- Both are random: the first is drawn when the corpus is created, and the second at every write.
ALTER TABLE corpora ADD COLUMN incarnation INTEGER NOT NULL DEFAULT 0;
ALTER TABLE corpora ADD COLUMN tag INTEGER NOT NULL DEFAULT 0;
UPDATE corpora SET incarnation = random(), tag = random();

-- How many graphs have been added, replaced or deleted. A fit is made again once enough have.
ALTER TABLE corpora ADD COLUMN changes INTEGER NOT NULL DEFAULT 0;

-- Cached features have new keys, so they are computed again at first use.
DELETE FROM feature_sets;

-- A deleted corpus keeps its row, under a name that no user can give, until its data is purged.
ALTER TABLE corpora ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX deleted_corpora ON corpora (id) WHERE deleted;

-- In both tables the long values come last and are blobs. SQLite can then read the other columns,
-- and the blobs' lengths, without reading the blobs.
ALTER TABLE calibrations RENAME TO old_calibrations;
CREATE TABLE calibrations (
    id INTEGER PRIMARY KEY, -- rises with the time of storing, or of going out of use
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    kernel TEXT NOT NULL, -- its name, and the options that a fit depends on
    digest TEXT NOT NULL, -- the id by which requests name it; empty if it has none
    in_use INTEGER NOT NULL,
    revision INTEGER NOT NULL, -- these three are the corpus's when it was fitted
    graph_count INTEGER NOT NULL,
    changes INTEGER NOT NULL,
    fit BLOB NOT NULL, -- JSON: a kernel, with any typical distances as its sigma
    UNIQUE (corpus, digest, kernel)
) STRICT;
CREATE INDEX calibrations_by_digest ON calibrations (digest);

ALTER TABLE models RENAME TO old_models;
CREATE TABLE models (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    name TEXT NOT NULL,
    tag INTEGER NOT NULL, -- random, drawn for each training
    digest TEXT NOT NULL, -- of the body
    calibration TEXT NOT NULL, -- the digest of one that is kept for as long as the model, or empty
    reading TEXT NOT NULL, -- JSON: how to read the graphs that it predicts for
    summary BLOB NOT NULL, -- JSON, for listings
    report BLOB NOT NULL, -- JSON
    body BLOB NOT NULL, -- see server/service/model_format.h
    PRIMARY KEY (corpus, name)
) STRICT;
