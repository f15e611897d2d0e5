"""Horizons reached, and verdicts given. A resolved thesis leaves `book.theses`, a judged trade `book.closed`."""
