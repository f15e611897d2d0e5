"""When faults strike. They come in storms with calm between, so that recovery can be checked too."""

import random

from tests.trading.simulation.faults import Crash


class Weather:
    def __init__(self, seed, clock, tally):
        self.draw = random.Random(f"weather {seed}")
        self._clock, self._tally = clock, tally
        self._storm_ends = 0.0
        self._chance = 0.0
        self.stormy = False
        self.dead = False

    def change(self, busy):
        """Storms seek out the moments when orders are working, since that is when they can do harm."""
        draw, now = self.draw, self._clock.at
        if now >= self._storm_ends and draw.random() < (0.15 if busy else 0.008):
            self._storm_ends = now + draw.choice((20, 30, 60, 120, 400))
            self._chance = draw.choice((0.04, 0.1, 0.25))
        self.stormy = now < self._storm_ends

    def strikes(self, fault, weight=1.0):
        if struck := self.stormy and self.draw.random() < self._chance * weight:
            self._tally[f"fault: {fault}"] += 1
        return struck

    def crash_point(self, where):
        if self.stormy and not self.dead:
            rare = not where.endswith(("commit", "survey", "order"))
            self.dead = self.strikes(f"crash {where}", 0.25 if rare else 0.03)
        self.check_alive()

    def check_alive(self):
        if self.dead:
            raise Crash
