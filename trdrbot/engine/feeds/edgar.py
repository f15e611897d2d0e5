"""Fundamentals and an estimated earnings date from the SEC's EDGAR."""

from datetime import date, timedelta

from msgspec import Struct

from trdrbot.engine.feeds.fundamentals import CompanyFacts, Fundamentals, summarise
from trdrbot.engine.feeds.settings import FeedSettings
from trdrbot.engine.feeds.web import Missing, Pace, Service
from trdrbot.engine.terms.sessions import DAY_S

QUARTER = timedelta(days=91)
# Year-end results come weeks later than a quarter's. Past this, the firm is not keeping to quarters.
GRACE = timedelta(days=45)
SOON = timedelta(days=30)


class EarningsEstimate(Struct, frozen=True):
    """Not an announced date: thirteen weeks after the last results, or today once that has passed."""

    symbol: str
    expected: date
    last_reported: date

    @property
    def label(self) -> str:
        return f"about {self.expected} (an estimate; last reported {self.last_reported})"


class _Listing(Struct, gc=False):
    cik_str: int
    ticker: str


class _Recent(Struct, rename="camel"):
    form: list[str]
    filing_date: list[date]
    items: list[str]

    def __post_init__(self) -> None:
        if not len(self.form) == len(self.filing_date) == len(self.items):
            raise ValueError("the columns differ in length")


class _Filings(Struct):
    recent: _Recent


class _Submissions(Struct):
    filings: _Filings


class Edgar:
    """None means that EDGAR cannot say, as for most funds. It never means "no earnings"."""

    def __init__(self, settings: FeedSettings) -> None:
        self._settings = settings
        # The SEC's ten a second covers both of its hosts.
        self._service = Service(Pace("EDGAR", 8, 1), settings.contact, settings.timeout_s, 40_000_000)

    async def fundamentals(self, symbol: str, today: date) -> Fundamentals | None:
        """From what had been filed by `today`."""
        company = await self._about(symbol, "/api/xbrl/companyfacts", CompanyFacts)
        return summarise(symbol, company, today) if company else None

    async def next_earnings(self, symbol: str, today: date) -> EarningsEstimate | None:
        submissions = await self._about(symbol, "/submissions", _Submissions)
        if submissions is None:
            return None
        recent = submissions.filings.recent
        # Item 2.02 of an 8-K is "Results of Operations and Financial Condition".
        results = [
            filed
            for form, filed, items in zip(recent.form, recent.filing_date, recent.items, strict=True)
            if form == "8-K" and "2.02" in items.split(",") and filed <= today
        ]
        # Some firms also file early figures under it, weeks before the results. Those must not hide the date.
        soon = [filed for filed in results if today <= filed + QUARTER <= today + SOON]
        last = min(soon, default=max(results, default=None))
        if last is None or today > last + QUARTER + GRACE:
            return None
        return EarningsEstimate(symbol, max(last + QUARTER, today), last)

    async def _about[S](self, symbol: str, folder: str, shape: type[S]) -> S | None:
        listings = await self._service.get(
            self._settings.edgar_tickers_url, "/files/company_tickers.json", dict[str, _Listing], keep_s=DAY_S
        )
        if not listings:
            raise self._service.changed("the list of tickers is empty")
        ticker = symbol.upper().replace(".", "-")
        cik = next((listing.cik_str for listing in listings.values() if listing.ticker == ticker), None)
        if cik is None:
            return None
        try:
            path = f"{folder}/CIK{cik:010d}.json"
            return await self._service.get(self._settings.edgar_url, path, shape, keep_s=DAY_S)
        except Missing:
            return None
