"""What a horizon shows, as the journal keeps it."""

from msgspec import Struct


class Baseline(Struct, frozen=True, array_like=True, gc=False):
    """A naive claim, to which the market gave the probability `q`."""

    q: float
    held: bool


class Vols(Struct, frozen=True, array_like=True, gc=False):
    """Annualised fractions. `implied` is as of registration."""

    forecast: float
    implied: float
    realised: float


class RoadEnd(Struct, frozen=True, array_like=True, gc=False):
    """What an untraded candidate would have made by expiry. `best` means that nothing was traded."""

    gate: str
    best: bool
    lots: int
    pnl_usd: float


class PnlSplit(Struct, frozen=True):
    """Dollars that add up to the fills. `costs` is fees and the distance from mid, so mostly negative."""

    direction: float = 0.0
    vol: float = 0.0
    time: float = 0.0
    costs: float = 0.0
    remainder: float = 0.0
