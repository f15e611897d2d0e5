"""An account's track record, kept one forecast at a time.

It holds the open forecasts and a fixed set of sums, so neither its size nor an update grows with its age.
"""

from collections.abc import Iterator
from datetime import date

from msgspec import Struct, field
from msgspec.structs import asdict

from trdrbot.engine.scoring.calibration import Calibration
from trdrbot.engine.scoring.evidence import Bet, Evidence
from trdrbot.engine.scoring.ladder import Merits, Standing, rung_in_force
from trdrbot.engine.scoring.trust import UNTESTED, Trust
from trdrbot.engine.scoring.verdicts import Verdict
from trdrbot.engine.terms.tiers import LADDER

# Past this many, the author scored longest ago is forgotten.
MAX_AUTHORS = 256


class Forecast(Struct, frozen=True, array_like=True):
    """`p` is the author's probability and `q` the market's. A restatement has `counts` false."""

    id: int
    author: str
    underlying: str
    at: float
    resolves: date
    p: float
    q: float
    counts: bool = True


class Record(Struct):
    """`restated` has the open restatements that are their author's first word on a close."""

    open: dict[int, tuple[Forecast, Bet]] = {}
    evidence: Evidence = field(default_factory=Evidence)
    calibration: Calibration = field(default_factory=Calibration)
    authors: dict[str, Trust] = {}
    verdicts: dict[Verdict, int] = {}
    peak_rung: int = 0
    restated: dict[int, Forecast] = {}

    def register(self, forecast: Forecast) -> None:
        """Trust belongs to whoever stated the probability, so a restatement moves that, once a close."""
        if forecast.counts:
            if forecast.id not in self.open:
                self.open[forecast.id] = forecast, self.evidence.place(forecast.p, forecast.q)
        elif not any(
            (each.author, each.underlying, each.resolves)
            == (forecast.author, forecast.underlying, forecast.resolves)
            for each in self.awaited()
        ):
            self.restated[forecast.id] = forecast

    def awaited(self) -> Iterator[Forecast]:
        """The forecasts whose outcome will move a trust."""
        yield from (forecast for forecast, _ in self.open.values())
        yield from self.restated.values()

    def resolve(self, id: int, held: bool, at: float) -> None:
        """Does nothing for a forecast that is already settled."""
        if id in self.open:
            forecast, bet = self.open.pop(id)
            self.evidence.settle(bet, self.evidence.payout(forecast.p, forecast.q) if held else 0.0)
            self.calibration.observe(forecast.p, held)
            self._credit(forecast, held, at)
        elif id in self.restated:
            self._credit(self.restated.pop(id), held, at)

    def void(self, id: int) -> None:
        """The forecast cannot be scored: hand its stake back."""
        self.restated.pop(id, None)
        if id in self.open:
            self.evidence.settle(self.open.pop(id)[1], 1.0)

    def judge(self, verdict: Verdict) -> None:
        self.verdicts[verdict] = self.verdicts.get(verdict, 0) + 1

    def note_peak(self) -> None:
        """Call once all of a close is in: part-way, its winners could show a tier that was never in force."""
        above = self.peak_rung + 1
        if above < len(LADDER) and self.evidence.value >= (LADDER[above].evidence or 0):
            self.peak_rung = max(self.peak_rung, self.merits().rung())

    def trust(self, author: str, at: float) -> float:
        return self.authors[author].mean(at) if author in self.authors else UNTESTED

    def merits(self) -> Merits:
        verdicts = sum(self.verdicts.values())
        explained = verdicts - self.verdicts.get("lucky", 0) - self.verdicts.get("unscoreable", 0)
        return Merits(
            self.calibration.n,
            self.evidence.value,
            explained / verdicts if verdicts else None,
            verdicts,
            self.calibration.reliability,
        )

    def standing(self, drawdown: float = 0.0) -> Standing:
        merits = self.merits()
        rung = merits.rung()
        above = LADDER[rung + 1] if rung + 1 < len(LADDER) else None
        return Standing(
            **asdict(merits),
            earned=LADDER[rung].name,
            tier=LADDER[rung_in_force(rung, drawdown)].name,
            peak_tier=LADDER[max(rung, self.peak_rung)].name,
            next_tier=above.name if above else None,
            needs=tuple(merits.lacks(above)) if above else (),
        )

    def _credit(self, forecast: Forecast, held: bool, at: float) -> None:
        if forecast.author not in self.authors:
            if len(self.authors) >= MAX_AUTHORS:
                del self.authors[min(self.authors, key=lambda name: (self.authors[name].at, name))]
            self.authors[forecast.author] = Trust(at)
        self.authors[forecast.author].observe(forecast.p, forecast.q, held, at)
