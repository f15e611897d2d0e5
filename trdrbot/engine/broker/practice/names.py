"""The fictional names of the generated market."""

from msgspec import Struct


class Name(Struct, frozen=True):
    """`vol` is annualised, in an ordinary regime. `correlation` is with the market factor.

    `spread` is an option's width as a share of its value, and `activity` its contracts a day at the money.
    `earnings` and `ex_dividend` are sessions into each quarter; `dividend` is a quarter's yield.
    """

    ticker: str
    company: str
    price: float
    vol: float
    correlation: float
    spread: float
    activity: int
    earnings: int | None = None
    dividend: float = 0.0
    ex_dividend: int = 0

    @property
    def liquid(self) -> bool:
        return self.spread < 0.1


NAMES = (
    Name("BRDX", "Broadacre Index Fund", 420, 0.14, 1.0, 0.004, 20_000, None, 0.003, 42),
    Name("QVLT", "Quivolt Semiconductor", 185, 0.36, 0.70, 0.008, 9_000, 24),
    Name("ZNBY", "Zenbury Software", 260, 0.28, 0.70, 0.010, 6_000, 6),
    Name("HLVK", "Halvik Motors", 130, 0.40, 0.55, 0.010, 7_000, 12),
    Name("OMBK", "Ombrook Bank", 110, 0.22, 0.70, 0.012, 4_000, 1, 0.006, 30),
    Name("KSTQ", "Kestoque Energy", 95, 0.26, 0.45, 0.015, 3_000, 18, 0.008, 50),
    Name("PLMZ", "Plumez Retail", 150, 0.24, 0.55, 0.015, 2_500, 36),
    Name("VYRD", "Vyrdane Health", 210, 0.20, 0.45, 0.020, 2_000, 44, 0.005, 15),
    Name("JUNQ", "Junquet Foods", 120, 0.16, 0.40, 0.020, 1_500, 52, 0.007, 23),
    Name("TRWK", "Torwick Aerospace", 170, 0.27, 0.60, 0.025, 1_200, 58),
    Name("GLMQ", "Glimquist Biotech", 38, 0.55, 0.25, 0.400, 12, 29),
    Name("WXFD", "Wexfold Mining", 27, 0.42, 0.35, 0.500, 6, 47),
)
ROW = {name.ticker: row for row, name in enumerate(NAMES)}
