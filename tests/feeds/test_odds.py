import json
from datetime import date

import pytest

from tests.feeds.services import feeds_at, gamma_market, gamma_page, kalshi_market
from tests.models.loopback import Loopback
from trdrbot.engine.feeds.odds import Odds
from trdrbot.engine.feeds.web import MAX_PAGES, FeedError


async def odds_from(venue, reply):
    with Loopback(lambda _: reply) as server:
        return await getattr(feeds_at(server), venue).odds()


async def test_polymarket_pages_by_after_cursor_and_ranks_by_volume():
    pages = {
        None: gamma_page(gamma_market(), next_cursor="two"),
        "two": gamma_page(
            gamma_market("Stocks\x1b[2J\n?", outcomes=["Up", "Down"], volume24hr=900), event="2"
        ),
    }
    with Loopback(lambda request: pages[request.query.get("after_cursor")]) as server:
        odds = await feeds_at(server, polymarket_tags=("economy", "fed-rates")).polymarket.odds()
    assert [item.question for item in odds] == ["Stocks ? (Up)", "Will rates fall?"]
    assert odds[1] == Odds("Polymarket", "1", "Will rates fall?", 0.62, date(2027, 3, 17), 100.0)
    assert [request.query["tag_slug"] for request in server.requests] == ["economy"] * 2 + ["fed-rates"] * 2


async def test_kalshi_pages_by_cursor_and_reads_dollar_strings():
    pages = {
        None: {"markets": [kalshi_market()], "cursor": "two"},
        "two": {"markets": [kalshi_market("Above\x07 0.4%", title=None)], "cursor": ""},
    }
    with Loopback(lambda request: pages[request.query.get("cursor")]) as server:
        first, second = await feeds_at(server).kalshi.odds()
    assert first == Odds("Kalshi", "KXCPI-27JAN", "Will CPI rise? (Above 0.3%)", 0.42, date(2027, 2, 10), 10)
    assert second.question == "KXCPI-27JAN (Above 0.4%)"


@pytest.mark.parametrize("venue", ["polymarket", "kalshi"])
@pytest.mark.parametrize(("stuck", "requests"), [(True, 2), (False, MAX_PAGES)])
async def test_paging_ends_whatever_the_cursor_does(venue, stuck, requests):
    def page(_):
        cursor = "same" if stuck else str(len(server.requests))
        return gamma_page(gamma_market(), next_cursor=cursor, cursor=cursor, markets=[kalshi_market()])

    with Loopback(page) as server:
        assert len(await getattr(feeds_at(server), venue).odds()) == 1
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    "changes",
    [
        {"closed": True},
        {"active": False},
        {"bestBid": None},
        {"bestBid": 0.02, "bestAsk": 0.98},
        {"bestBid": 0.7},
        {"bestBid": 61, "bestAsk": 61},
        {"outcomes": None},
    ],
)
async def test_polymarket_skips_what_has_no_price(changes):
    odds = await odds_from("polymarket", gamma_page(gamma_market("Kept"), gamma_market(**changes)))
    assert [item.question for item in odds] == ["Kept"]


@pytest.mark.parametrize(
    "changes",
    [
        {"status": "finalized"},
        {"yes_bid_dollars": "0.0000", "yes_ask_dollars": "1.0000"},
        {"yes_ask_dollars": "nan"},
    ],
)
async def test_kalshi_skips_what_has_no_price(changes):
    assert await odds_from("kalshi", {"markets": [kalshi_market(**changes)]}) == []


async def test_one_ladder_does_not_crowd_out_other_events():
    ladder = [kalshi_market(f"Above {n}") for n in range(20)]
    quiet = kalshi_market(event_ticker="KXCPI-27FEB", volume_24h_fp="1.00")
    odds = await odds_from("kalshi", {"markets": [*ladder, quiet]})
    assert [item.event for item in odds] == ["KXCPI-27JAN"] * 3 + ["KXCPI-27FEB"]


@pytest.mark.parametrize("venue", ["polymarket", "kalshi"])
async def test_an_empty_list_is_an_answer(venue):
    assert await odds_from(venue, {"events": [], "markets": []}) == []


@pytest.mark.parametrize(
    ("venue", "reply"),
    [
        ("polymarket", gamma_page(gamma_market(bestAsk=None, best_ask=0.63))),
        ("polymarket", gamma_page(gamma_market(outcomes="Yes,No"))),
        ("polymarket", gamma_page(gamma_market(endDate="soon"))),
        ("polymarket", {"events": [{"id": "1", "contracts": []}]}),
        ("kalshi", {"markets": [{k.removesuffix("_dollars"): v for k, v in kalshi_market().items()}]}),
    ],
)
async def test_renamed_fields_are_a_change_and_not_an_empty_list(venue, reply):
    with pytest.raises(FeedError) as error:
        await odds_from(venue, reply)
    assert error.value.kind == "changed"


async def test_recorded_polymarket_markets_agree_with_its_own_prices(vendor_data):
    markets = json.loads((vendor_data / "prediction_markets/polymarket_gamma_markets.json").read_text())
    odds = await odds_from("polymarket", {"events": [{"id": m["id"], "markets": [m]} for m in markets]})
    shown = {m["question"]: float(json.loads(m["outcomePrices"])[0]) for m in markets}
    assert {item.question: item.probability for item in odds} == shown


async def test_recorded_kalshi_markets_are_unquoted_or_settled(vendor_data):
    unquoted = json.loads((vendor_data / "prediction_markets/kalshi_markets.json").read_text())
    settled = json.loads((vendor_data / "prediction_markets/kalshi_market_settled.json").read_text())
    markets = unquoted + settled["markets"]
    assert await odds_from("kalshi", {"markets": markets}) == []
    quoted = [market | {"yes_bid_dollars": "0.1000", "yes_ask_dollars": "0.1200"} for market in markets]
    assert [item.probability for item in await odds_from("kalshi", {"markets": quoted})] == [0.11] * len(
        unquoted
    )
