"""The seeded market, and a desk that trades it busily and whose model sometimes hangs."""

import asyncio
import random
from math import sqrt

import numpy as np

from tests.trading.market import VOL, ScriptedMarket
from tests.trading.stage import IdleDesk, register, structure
from trdrbot.engine.book.decisions import Answer
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.sessions import day_of, next_session, open_session, session_after, years_to
from trdrbot.engine.terms.thesis import Claim, Invalidation, Proposal

NAMES = ("XYZ", "ABC")
TICK_GAPS_S = (60, 60, 300, 600, 780, 780)


class WanderingMarket(ScriptedMarket):
    """Each name walks minute by minute, with jumps. Ticks come 1 to 13 minutes apart, to make days cheap."""

    strike_step = 0.5
    strikes_each_side = 12

    def __init__(self, seed, starts, ends):
        super().__init__()
        self._seed, self._starts, self._minute, self._quoted = seed, starts, None, {}
        draws, minutes = np.random.default_rng(seed), int(ends - starts) // 60 + 2
        steps = draws.normal(0, VOL / sqrt(365 * 1440), (len(NAMES), minutes))
        steps += (draws.random(steps.shape) < 1 / 1500) * draws.normal(0, 0.015, steps.shape)
        self._paths = dict(zip(NAMES, (100 * np.exp(steps.cumsum(axis=1))).round(2).tolist(), strict=True))

    def price(self, underlying, at):
        return self._paths[underlying][int(at - self._starts) // 60]

    def quotes(self, symbols, at):
        """Prices hold for the minute, so each is worked out once."""
        if (minute := at // 60 * 60) != self._minute:
            self._minute, self._quoted = minute, {}
        for symbol in symbols:
            if symbol not in self._quoted:
                self._quoted[symbol] = self._quote(symbol, minute)
        return {symbol: self._quoted[symbol] for symbol in symbols}

    def next_tick(self, after):
        minute = int(after // 60)
        due = minute * 60 + TICK_GAPS_S[hash((self._seed, minute)) % len(TICK_GAPS_S)]
        return max(due, next_session(due).opens) if open_session(after) else next_session(after).opens


def idea(draw, spot, deviation):
    """Legs, and the claim that they express."""
    at, wide = round(spot * 2) / 2, max(1.0, round(deviation * 2) / 2)
    return draw.choice(
        (
            (f"-1 P {at}, +1 P {at - wide}", Claim("above", at - wide / 3)),
            (f"-1 C {at}, +1 C {at + wide}", Claim("below", at + wide / 3)),
            (f"+1 C {at}, -1 C {at + wide}", Claim("above", at + wide / 3)),
            (f"+1 P {at}", Claim("below", at - wide / 3)),
            (
                f"+1 P {at - 2 * wide}, -1 P {at - wide}, -1 C {at + wide}, +1 C {at + 2 * wide}",
                Claim("between", at - 1.2 * wide, at + 1.2 * wide),
            ),
            (
                f"+1 C {at - wide}, -2 C {at}, +1 C {at + wide}",
                Claim("between", at - wide / 2, at + wide / 2),
            ),
        )
    )


class BusyDesk(IdleDesk):
    """It outlives a crash only as the test's random numbers do: all that it decides goes through the floor."""

    def __init__(self, seed, market, clock, tally):
        self._draw, self._market, self._clock, self._tally = (
            random.Random(f"desk {seed}"),
            market,
            clock,
            tally,
        )
        self._next_at = 0.0
        self._reply, self.reply_at = None, float("inf")
        self.engine = None
        self.hung = False

    def due(self):
        return self._clock.at >= self._next_at and not self.engine.floor.barred()

    def deliver(self):
        """The model answers once its time has come."""
        if self._clock.at >= self.reply_at:
            self.reply_at = float("inf")
            if not self._reply.done():
                self._reply.set_result(None)

    async def cycle(self):
        draw, now = self._draw, self._clock.at
        self._next_at = now + draw.choice((30, 30, 5400, 9000, 12_000))
        name, expiry = draw.choice(NAMES), day_of(now)
        for _ in range(draw.choice((1, 1, 2))):
            expiry = session_after(expiry).day
        spot = self._market.price(name, now)
        legs, claim = idea(draw, spot, spot * VOL * sqrt(years_to(expiry, now)))
        wrong = Invalidation(spot * 0.97, spot * 1.03)
        stated = Proposal(
            author="operator",
            underlying=name,
            expiry=expiry,
            claim=claim,
            probability=0.93,
            reason="",
            invalidation=wrong,
        )
        odds = {"between": 0.76 if legs.count(",") == 3 else 0.38}.get(
            claim.kind, 0.63 if legs[0] == "-" else 0.37
        )
        thesis = register(self.engine.ledger, stated, spot, odds)
        await self._think()
        rules = draw.choice(
            (
                ExitRules(),
                ExitRules(),
                ExitRules(below=round(spot * 0.996, 2), above=round(spot * 1.004, 2)),
                ExitRules(stop_pct=40, target_pct=20),
                ExitRules(trail_pct=10, days_left=0),
            )
        )
        answer = Answer(
            by="operator", take=True, structures=(structure(legs, expiry),), rules=rules, search=False
        )
        await self.engine.floor.decide(thesis, answer)

    async def _think(self):
        self.hung = self._draw.random() < 0.06
        self._tally["fault: hung model"] += self.hung
        self.reply_at = self._clock.at + (
            self._draw.uniform(3600, 12_000) if self.hung else self._draw.uniform(1, 40)
        )
        self._reply = asyncio.get_running_loop().create_future()
        try:
            await self._reply
        finally:
            self.hung = False
