"""Chains whose true distribution is known."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from trdrbot.engine.pricing import black
from trdrbot.engine.pricing.legs import parse_legs
from trdrbot.engine.risk.weighing import weigh
from trdrbot.engine.terms.candidates import Purse
from trdrbot.engine.terms.chain import Chain
from trdrbot.engine.terms.sessions import moment, years_to
from trdrbot.engine.terms.thesis import Claim, View

TODAY, EXPIRY = date(2027, 1, 20), date(2027, 2, 19)
NOW = moment(TODAY, 11)
YEARS = years_to(EXPIRY, NOW)
VOL = 0.30
BULLISH = View(Claim("above", 103), 0.60)


def lognormal_chain(strikes=None, *, spot=100.0, vol=VOL, days=30, half_spread=0.01, rate=0.0, crash=0.0):
    """`crash` is the chance of a 12% fall at twice the vol, which gives the chain a skew."""
    listed = np.arange(80.0, 126.0, 1.0) if strikes is None else np.asarray(strikes, dtype=float)
    strike, is_call = np.tile(listed, 2), np.repeat([True, False], listed.size)
    expiry = TODAY + timedelta(days=days)
    years = years_to(expiry, NOW)
    calm = spot * (1 - crash * 0.88) / (1 - crash)
    value = (1 - crash) * black.price(is_call, calm, strike, years, vol, rate)
    value += crash * black.price(is_call, spot * 0.88, strike, years, 2 * vol, rate)
    bid, ask, ones = np.maximum(value - half_spread, 0), value + half_spread, np.ones(strike.size)
    return Chain(
        "XYZ", "XYZ", expiry, NOW, spot, "recorded", strike, is_call, bid, ask, NOW * ones, ones, ones
    )


def requoted(chain, right, strike, **fields):
    row = (chain.strike == strike) & (chain.is_call == (right == "C"))
    return replace(
        chain, **{name: np.where(row, value, getattr(chain, name)) for name, value in fields.items()}
    )


def legs(text):
    return parse_legs(text, EXPIRY)


CHAIN = lognormal_chain()
PURSE = Purse(100_000.0)


def candidate(text, view=BULLISH, chain=CHAIN, purse=PURSE, **options):
    return weigh(chain, view, [legs(text)], purse, search=False, **options).candidates[0]
