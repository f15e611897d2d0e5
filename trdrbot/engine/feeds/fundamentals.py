"""A company's last twelve months, worked out from the XBRL facts that it has filed."""

from collections.abc import Sequence
from datetime import date, timedelta

from msgspec import Struct, field

from trdrbot.engine.terms.text import one_line

# Long enough for a firm that reports once a year; anything older is a tag that it no longer uses.
STALE_DAYS = 500
# Years of 52 and 53 weeks end up to a week off the calendar's.
SLACK_DAYS = 10
# Proxy statements repeat net income, often at the wrong scale.
_REPORTS = ("10-K", "10-Q", "20-F", "40-F")


class Fundamentals(Struct, frozen=True):
    """Flows are for the year to `as_of`. Growth of 0.1 is 10% on the year before. None is unknown."""

    symbol: str
    name: str
    as_of: date | None
    revenue_usd: float | None
    revenue_growth: float | None
    net_income_usd: float | None
    shares: float | None


class _Fact(Struct, gc=False):
    end: date
    val: float
    form: str
    filed: date
    start: date | None = None


class _Concept(Struct):
    units: dict[str, list[_Fact]]


class _Gaap(Struct, rename="pascal"):
    """Naming the tags lets the decoder skip the megabytes of others."""

    revenues: _Concept | None = None
    revenue_from_contract_with_customer_excluding_assessed_tax: _Concept | None = None
    revenue_from_contract_with_customer_including_assessed_tax: _Concept | None = None
    sales_revenue_net: _Concept | None = None
    net_income_loss: _Concept | None = None
    profit_loss: _Concept | None = None
    common_stock_shares_outstanding: _Concept | None = None


class _Cover(Struct, rename="pascal"):
    entity_common_stock_shares_outstanding: _Concept | None = None


class _Taxonomies(Struct):
    gaap: _Gaap = field(name="us-gaap", default_factory=_Gaap)
    dei: _Cover = field(default_factory=_Cover)


class CompanyFacts(Struct, rename="camel"):
    entity_name: str
    facts: _Taxonomies


# By (start, end): the fiscal year on a fact is its filing's, so it also labels last year's comparatives.
_Periods = dict[tuple[date, date], float]


def summarise(symbol: str, company: CompanyFacts, today: date) -> Fundamentals:
    gaap = company.facts.gaap
    revenue_tags = (
        gaap.revenues,
        gaap.revenue_from_contract_with_customer_excluding_assessed_tax,
        gaap.revenue_from_contract_with_customer_including_assessed_tax,
        gaap.sales_revenue_net,
    )
    revenues = [_periods(tag, today) for tag in revenue_tags]
    incomes = [_periods(tag, today) for tag in (gaap.net_income_loss, gaap.profit_loss)]
    ends = (end for periods in revenues + incomes for _, end in periods)
    as_of = max((end for end in ends if (today - end).days <= STALE_DAYS), default=None)
    revenue, growth = _latest_year(revenues, as_of)
    income, _ = _latest_year(incomes, as_of)
    counts = company.facts.dei.entity_common_stock_shares_outstanding, gaap.common_stock_shares_outstanding
    name = one_line(company.entity_name, 100)
    return Fundamentals(symbol, name, as_of, revenue, growth, income, _shares(counts, today))


def _filed(concept: _Concept | None, unit: str, today: date) -> list[_Fact]:
    """Oldest filing first, so that a restatement overwrites what it restates."""
    facts = concept.units.get(unit, []) if concept else []
    known = (fact for fact in facts if fact.end <= fact.filed <= today and fact.form.startswith(_REPORTS))
    return sorted(known, key=lambda fact: fact.filed)


def _periods(concept: _Concept | None, today: date) -> _Periods:
    return {(fact.start, fact.end): fact.val for fact in _filed(concept, "USD", today) if fact.start}


def _latest_year(tags: Sequence[_Periods], end: date | None) -> tuple[float | None, float | None]:
    """Total and growth under the first tag still in use. Tags differ in meaning, so never mix them."""
    for periods in tags:
        if end and (total := _year_to(periods, end)) is not None:
            earlier = (_year_to(periods, then) for _, then in periods if _a_year(then, end))
            before = next(earlier, None)
            return total, total / before - 1 if before and before > 0 else None
    return None, None


def _a_year(start: date, end: date) -> bool:
    return abs((end - start).days - 365) <= SLACK_DAYS


def _year_to(periods: _Periods, end: date) -> float | None:
    """No fourth quarter is filed, so: this year to date, plus last year, less last year to the same date."""
    starts = [start for start, until in periods if until == end]
    for start in starts:
        if _a_year(start, end):
            return periods[start, end]
    for (opened, closed), last_year in periods.items():
        start = closed + timedelta(days=1)
        if start in starts and _a_year(opened, closed):
            for (since, until), same_part in periods.items():
                if since == opened and _a_year(until, end):
                    return periods[start, end] + last_year - same_part
    return None


def _shares(tags: Sequence[_Concept | None], today: date) -> float | None:
    for tag in tags:
        facts = [fact for fact in _filed(tag, "shares", today) if (today - fact.end).days <= STALE_DAYS]
        newest = max(((fact.end, fact.filed) for fact in facts), default=None)
        counts = {fact.val for fact in facts if (fact.end, fact.filed) == newest}
        # Several counts for one day are share classes, and none of them is the total.
        if len(counts) == 1 and (count := counts.pop()) > 0:
            return count
    return None
