"""Option contracts, their symbols, and the legs of a structure."""

import re
from datetime import date
from functools import lru_cache
from typing import Literal

from msgspec import Struct

Right = Literal["C", "P"]
MULTIPLIER = 100
MAX_LEGS = 4
INDEX_ROOTS = frozenset({"SPX", "SPXW", "XSP", "VIX", "VIXW", "DJX", "RUT", "RUTW", "NDX", "NDXP"})
TICKER = re.compile(r"[A-Z]{1,6}(\.[A-Z])?")

# An option's root drops the dot of a share class, and nothing in the symbol says where it was.
_CLASSES = ("BF.A", "BF.B", "BRK.B", "CWEN.A", "GEF.B", "HEI.A", "LEN.B", "MOG.A", "PBR.A", "UHAL.B")
_DOTTED = {name.replace(".", ""): name for name in _CLASSES}
_SYMBOL = re.compile(r"([A-Z0-9]{1,6}) *([0-9]{2})([0-9]{2})([0-9]{2})([CP])([0-9]{8})")


class Contract(Struct, frozen=True):
    root: str
    expiry: date
    right: Right
    strike: float

    @property
    def symbol(self) -> str:
        return f"{self.root}{self.expiry:%y%m%d}{self.right}{round(self.strike * 1000):08d}"

    @property
    def adjusted(self) -> bool:
        """A digit in the root marks a deliverable that is no longer 100 shares."""
        return not self.root.isalpha()

    def intrinsic(self, spot: float) -> float:
        return max(0.0, spot - self.strike if self.right == "C" else self.strike - spot)


@lru_cache(maxsize=16_384)
def contract_of(symbol: str) -> Contract | None:
    """The contract that an OCC symbol names; None for a stock or anything else."""
    if not (match := _SYMBOL.fullmatch(symbol)):
        return None
    root, year, month, day, right, strike = match.groups()
    try:
        expiry = date(2000 + int(year), int(month), int(day))
    except ValueError:
        return None
    return Contract(root, expiry, "C" if right == "C" else "P", int(strike) / 1000)


def multiplier_of(symbol: str) -> int:
    return MULTIPLIER if contract_of(symbol) else 1


def name_behind(symbol: str) -> str:
    if not (contract := contract_of(symbol)):
        return symbol
    root = contract.root.strip("0123456789")
    return _DOTTED.get(root, root)


class Leg(Struct, frozen=True):
    """`ratio` contracts a lot: positive bought, negative sold."""

    ratio: int
    right: Right
    strike: float
    expiry: date

    def contract(self, root: str) -> Contract:
        return Contract(root, self.expiry, self.right, self.strike)

    def __str__(self) -> str:
        return f"{self.ratio:+d} {self.right} {self.strike:.10g}"


Legs = tuple[Leg, ...]
