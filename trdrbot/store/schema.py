"""The journal's tables. Format N is what the first N migrations make; a released one is never edited."""

# "trdr", so that someone else's database is never mistaken for a journal.
APPLICATION_ID = 0x74726472

MIGRATIONS = (
    """
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY, at REAL NOT NULL, kind TEXT NOT NULL, ref INTEGER, body BLOB NOT NULL
    );
    -- Ticks and heartbeats have no ref, so the index stays a small part of the file.
    CREATE INDEX events_by_kind ON events (kind, ref) WHERE ref IS NOT NULL;
    CREATE TRIGGER no_edits BEFORE UPDATE ON events
        BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
    CREATE TRIGGER no_deletes BEFORE DELETE ON events
        BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;

    -- The book as of an event. Any of these can be dropped and folded again.
    CREATE TABLE checkpoints (seq INTEGER PRIMARY KEY, shape TEXT NOT NULL, book BLOB NOT NULL);

    -- One held thesis an underlying; a journal is one account.
    CREATE TABLE held_theses (underlying TEXT PRIMARY KEY, thesis INTEGER NOT NULL);
    CREATE TRIGGER thesis_held AFTER INSERT ON events WHEN NEW.kind = 'ThesisHeld' BEGIN
        INSERT INTO held_theses VALUES (
            json_extract(CAST(NEW.body AS TEXT), '$.underlying'),
            json_extract(CAST(NEW.body AS TEXT), '$.thesis')
        );
    END;
    CREATE TRIGGER thesis_released AFTER INSERT ON events WHEN NEW.kind = 'ThesisReleased' BEGIN
        DELETE FROM held_theses WHERE underlying = json_extract(CAST(NEW.body AS TEXT), '$.underlying');
    END;

    -- What the journal is a journal of, and the practice exchange's own ledger.
    CREATE TABLE notes (name TEXT PRIMARY KEY, value BLOB NOT NULL);
    """,
)
