"""Keep an engine running: beside a console or without one, and across their deaths."""
