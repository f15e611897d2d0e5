"""A practice desk's pace: a history flat out, so that there is a record to look at, then a speed to watch."""

from trdrbot.engine.clock import SimulatedClock
from trdrbot.engine.terms.sessions import next_session
from trdrbot.engine.timetable import Timetable
from trdrbot.wiring.plan import Plan

GENERATED_SESSIONS = 25
RECORDED_SESSIONS = 10


class Pace:
    def __init__(self, plan: Plan, clock: SimulatedClock, timetable: Timetable, began_at: float) -> None:
        self._clock = clock
        self._speed = plan.speed
        wanted = RECORDED_SESSIONS if plan.recipe.data else GENERATED_SESSIONS
        closes = [next_session(began_at).closes]
        while len(closes) < 2 * wanted and (at := timetable.next_tick(closes[-1])):
            closes.append(next_session(at).closes)
        # At least half of a short recording is left to watch.
        self._history = closes[: len(closes) // 2]

    def keep(self) -> str:
        """Slow the clock once the history is done. Until then, says how far it has got."""
        if not self._clock.flat_out:
            return ""
        done = sum(closes <= self._clock.now() for closes in self._history)
        if done < len(self._history):
            return f"trading a history: session {done + 1} of {len(self._history)}"
        self._clock.speed = self._speed
        return ""
