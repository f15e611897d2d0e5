"""Put an engine together: its journal, clock, broker and desk."""
