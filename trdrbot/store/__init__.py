"""The SQLite journal: its schema, its one writer, and what readers ask of it."""
