"""The journal's schema, as migrations. Released lanes have run them, so none is ever edited."""

# Entry n takes a journal from format n to n + 1. `progress.considered` is the model watermark.
MIGRATIONS = [
    """
    CREATE TABLE weighing (
        event TEXT PRIMARY KEY,
        reference TEXT NOT NULL,
        photo_sha256 TEXT,
        reply TEXT NOT NULL,
        latest_sequence INTEGER NOT NULL,
        changed_at REAL NOT NULL,
        teaches INTEGER NOT NULL,
        is_correction INTEGER NOT NULL
    );
    CREATE INDEX weighing_by_reference ON weighing (reference);
    CREATE INDEX weighing_by_sequence ON weighing (latest_sequence);
    CREATE TABLE evidence (
        event TEXT PRIMARY KEY REFERENCES weighing ON DELETE CASCADE,
        descriptor TEXT,
        vector BLOB,
        crop BLOB
    );
    CREATE TABLE outbox (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        event TEXT NOT NULL REFERENCES weighing ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
        record TEXT NOT NULL
    );
    CREATE INDEX outbox_by_event ON outbox (event);
    CREATE TABLE progress (acknowledged INTEGER NOT NULL);
    INSERT INTO progress VALUES (0);
    INSERT INTO sqlite_sequence VALUES ('outbox', 0);
    """,
    """
    ALTER TABLE progress ADD COLUMN considered INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE progress ADD COLUMN mode TEXT NOT NULL DEFAULT 'active';
    CREATE INDEX corrections_by_sequence ON weighing (latest_sequence) WHERE is_correction;
    """,
]
