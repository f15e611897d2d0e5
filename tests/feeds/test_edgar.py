import json
from datetime import date, timedelta

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.feeds.services import CONTACT, company, edgar_serving, fact, feeds_at, filings
from tests.models.loopback import Loopback, Raw
from trdrbot.engine.feeds.fundamentals import CompanyFacts, summarise
from trdrbot.engine.feeds.web import FeedError

TODAY = date(2026, 8, 15)
YEARS = [
    fact("2024-01-01", "2024-12-31", 400, form="10-K"),
    fact("2025-01-01", "2025-12-31", 500, form="10-K"),
]
HALVES = [
    fact(f"{year}-01-01", f"{year}-06-30", val) for year, val in ((2024, 180), (2025, 230), (2026, 270))
]


def summary(facts, today=TODAY):
    return summarise("X", msgspec.convert(facts, CompanyFacts), today)


async def test_a_ticker_becomes_twelve_months_of_figures_fetched_once():
    quarter = fact("2026-04-01", "2026-06-30", 140)
    facts = company(
        [fact(None, "2026-07-20", 1e6)], Revenues=[quarter, *YEARS, *HALVES], ProfitLoss=YEARS + HALVES
    )
    with Loopback(edgar_serving(facts)) as server:
        edgar = feeds_at(server).edgar
        found = await edgar.fundamentals("BRK.B", TODAY)
        assert await edgar.fundamentals("BRK.B", TODAY) == found
    assert (found.as_of, found.shares) == (date(2026, 6, 30), 1e6)
    assert found.revenue_usd == found.net_income_usd == 270 + 500 - 230
    assert found.revenue_growth == pytest.approx(540 / 450 - 1)
    assert [request.path for request in server.requests[1:]] == ["/api/xbrl/companyfacts/CIK0000000002.json"]
    assert all(CONTACT in request.headers["User-Agent"] for request in server.requests)


@given(st.lists(st.integers(1, 10**9), min_size=12, max_size=20), st.integers(0, 19))
def test_the_year_is_always_the_last_four_quarters(quarters, long_quarter):
    facts, opens = [], date(2020, 9, 27)
    for n, val in enumerate(quarters):
        if n % 4 == 0:
            year_opens = opens
        closes = opens + timedelta(weeks=13 + (n == long_quarter), days=-1)
        facts.append(fact(str(year_opens), closes, sum(quarters[n - n % 4 : n + 1])))
        if n % 4 != 3:
            facts.append(fact(str(opens), closes, val))
        opens = closes + timedelta(days=1)
    found = summary(company(Revenues=facts), opens)
    assert found.revenue_usd == sum(quarters[-4:])
    assert found.revenue_growth == pytest.approx(sum(quarters[-4:]) / sum(quarters[-8:-4]) - 1)


def test_an_abandoned_tag_is_neither_used_nor_compared_with():
    found = summary(
        company(Revenues=YEARS[:1], RevenueFromContractWithCustomerExcludingAssessedTax=YEARS[1:])
    )
    assert (found.revenue_usd, found.revenue_growth, found.net_income_usd) == (500, None, None)


def test_a_restatement_counts_once_filed_and_a_proxy_never():
    restated = fact("2025-01-01", "2025-12-31", -70, "2026-05-01", "10-K/A")
    proxy = fact("2025-01-01", "2025-12-31", 0.5, "2026-06-01", "DEF 14A")
    facts = company(NetIncomeLoss=[proxy, restated, *YEARS])
    assert summary(facts).net_income_usd == -70
    assert summary(facts, date(2026, 4, 1)).net_income_usd == 500


def test_old_or_partial_figures_are_unknown():
    assert summary(company(Revenues=YEARS), date(2030, 1, 1)).revenue_usd is None
    assert summary(company(Revenues=HALVES)).revenue_usd is None
    assert summary(company(Revenues=[YEARS[0] | {"val": 0}, YEARS[1]])).revenue_growth is None


@pytest.mark.parametrize(
    "cover",
    [
        [],
        [fact(None, "2011-04-29", 9)],
        [fact(None, "2026-07-20", 0)],
        [fact(None, "2026-07-20", n) for n in (5, 7)],
    ],
)
def test_shares_come_from_the_balance_sheet_when_the_cover_will_not_do(cover):
    assert summary(company(cover, CommonStockSharesOutstanding=[fact(None, "2026-06-30", 12)])).shares == 12


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        (TODAY, date(2026, 10, 29)),
        (date(2026, 11, 5), date(2026, 11, 5)),
        (date(2027, 3, 1), None),
        (date(2026, 7, 1), None),
    ],
)
async def test_earnings_are_estimated_from_the_last_results(today, expected):
    rows = [
        ("8-K/A", "2026-08-10", "2.02"),
        ("8-K", "2026-08-05", "5.02"),
        ("8-K", "2026-07-30", "2.02,9.01"),
    ]
    with Loopback(edgar_serving(filings(*rows))) as server:
        estimate = await feeds_at(server).edgar.next_earnings("AAPL", today)
    assert (estimate and estimate.expected) == expected
    assert estimate is None or "estimate" in estimate.label


async def test_early_figures_filed_as_results_do_not_hide_the_next_earnings():
    rows = [("8-K", "2026-10-02", "2.02"), ("8-K", "2026-07-23", "2.02,9.01"), ("8-K", "2026-07-02", "2.02")]
    with Loopback(edgar_serving(filings(*rows))) as server:
        estimate = await feeds_at(server).edgar.next_earnings("AAPL", date(2026, 10, 5))
    assert estimate.expected == date(2026, 10, 22)


async def test_an_unlisted_symbol_or_a_fund_is_unknown():
    with Loopback(edgar_serving(Raw(status=404))) as server:
        edgar = feeds_at(server).edgar
        for symbol in ("../ZZZZ", "AAPL"):
            assert await edgar.fundamentals(symbol, TODAY) is None
            assert await edgar.next_earnings(symbol, TODAY) is None
    assert len(server.requests) == 3


async def test_ragged_columns_are_a_change():
    ragged = {"filings": {"recent": {"form": ["8-K"], "filingDate": [], "items": []}}}
    with Loopback(edgar_serving(ragged)) as server, pytest.raises(FeedError, match="differ in length"):
        await feeds_at(server).edgar.next_earnings("AAPL", TODAY)


async def test_recorded_company_facts(vendor_data):
    recorded = json.loads((vendor_data / "sec/companyfacts_tsla_trimmed.json").read_text())
    counts = recorded["facts"]["dei"]["EntityCommonStockSharesOutstanding"]["units"]["shares"]
    with Loopback(edgar_serving(recorded)) as server:
        edgar = feeds_at(server).edgar
        for count in counts:
            found = await edgar.fundamentals("AAPL", date.fromisoformat(count["filed"]))
            assert (found.shares, found.revenue_usd) == (count["val"], None)
