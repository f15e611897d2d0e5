"""The counts behind a subsystem's health."""

from msgspec import Struct


class Pulse(Struct):
    """`barren` and `failures` are streaks: runs in a row that had work and made nothing, or that failed."""

    runs: int = 0
    offered: int = 0
    produced: int = 0
    last_run: float = 0.0
    last_output: float | None = None
    barren: int = 0
    failures: int = 0
    error: str = ""
    due_by: float | None = None

    def beat(self, at: float, offered: int, produced: int, error: str, due_by: float | None) -> None:
        self.runs += 1
        self.offered, self.produced, self.last_run = offered, produced, at
        self.error, self.due_by = error, due_by
        self.failures = self.failures + 1 if error else 0
        if produced:
            self.last_output, self.barren = at, 0
        elif offered and not error:
            self.barren += 1
