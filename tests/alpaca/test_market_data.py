from datetime import timedelta

import numpy as np
import pytest

from trdrbot.engine.broker.alpaca import tools
from trdrbot.engine.broker.alpaca.broker import AlpacaBroker
from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.terms.contracts import Contract
from trdrbot.engine.terms.market import CorporateAction
from trdrbot.engine.terms.sessions import DAY_S, day_of, next_session

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.fixture
def name(market):
    return market.underlyings[0]


@pytest.fixture
def today(exchange):
    return day_of(exchange.clock.now())


@pytest.fixture
def expiry(market, exchange, name):
    return market.expiries(name, exchange.clock.now())[2]


def by_contract(chain):
    columns = np.column_stack([chain.bid, chain.ask, chain.quoted_at, chain.open_interest])
    return dict(zip(zip(chain.strike, chain.is_call, strict=True), columns.tolist(), strict=True))


async def test_spots_match_the_market_and_leave_out_what_it_does_not_know(broker, exchange, market):
    found = await broker.spots([*market.underlyings, "NOSUCH", "SPX", "not a ticker"])
    expected = await exchange.spots(market.underlyings)
    assert {k: v.price for k, v in found.items()} == pytest.approx({k: v.price for k, v in expected.items()})
    assert await broker.spots(["NOSUCH"]) == {}


async def test_quotes_come_in_batches_and_one_odd_symbol_spoils_nothing(broker, face, exchange, name, today):
    chains = [await exchange.chain(name, day) for day in await exchange.expiries(name, today + timedelta(40))]
    symbols = [Contract(name, c.expiry, "C", float(k)).symbol for c in chains for k in set(c.strike)][:150]
    found = await broker.quotes([*symbols, "1XYZ270115C00100000"])
    assert found == await exchange.quotes(symbols)
    assert len(face.asked("quotes")) == 2


async def test_expiries_reach_past_next_weekend(broker, exchange, name, today):
    until = today + timedelta(45)
    assert await broker.expiries(name, until) == await exchange.expiries(name, until) != []


async def test_a_chain_is_paged_to_its_end_and_joined_with_open_interest(
    broker, face, exchange, name, expiry
):
    face.routes.page_size = 15
    chain, expected = await broker.chain(name, expiry), await exchange.chain(name, expiry)
    assert by_contract(chain) == by_contract(expected)
    assert np.nansum(chain.volume) == np.nansum(expected.volume) > 0
    assert (chain.root, chain.feed, chain.spot) == (name, "indicative", pytest.approx(expected.spot))
    assert len(face.asked("chain")) > 2
    assert not any("feed" in asked for asked in face.asked("chain"))


async def test_listings_are_read_once_a_day(broker, face, exchange, name, expiry):
    face.routes.page_size = 200
    for wait_s in (0, 60, DAY_S):
        exchange.clock.at += wait_s
        await broker.chain(name, expiry)
    assert len([asked for asked in face.asked("contracts") if "page_token" not in asked]) == 2


async def test_adjusted_and_odd_sized_contracts_are_left_out(broker, face, exchange, name, expiry):
    def add_adjusted(reply):
        symbol, snapshot = next(iter(reply["snapshots"].items()))
        reply["snapshots"][symbol.replace(name, f"{name}1")] = snapshot
        return reply

    def resize_first(reply):
        reply["option_contracts"][0]["size"] = "150"
        return reply

    face.fail("chain", add_adjusted)
    face.fail("contracts", resize_first)
    assert (
        len((await broker.chain(name, expiry)).strike) == len((await exchange.chain(name, expiry)).strike) - 1
    )


async def test_a_share_class_has_its_own_root(broker, face, name, expiry):
    face.fail("stocks", lambda _: {"BRK.B": face.routes.stocks({"symbols": name})[name]})
    assert (await broker.chain("BRK.B", expiry)).root == "BRKB"
    assert [(a["underlying_symbol"], a["root_symbol"]) for a in face.asked("chain")] == [("BRK.B", "BRKB")]


async def test_a_chain_with_a_page_missing_is_an_error(broker, face, name, expiry):
    face.routes.page_size = 15
    face.fail("chain", None, 502)
    with pytest.raises(BrokerError, match="502"):
        await broker.chain(name, expiry)


async def test_a_list_that_never_ends_is_an_error(broker, face, name, monkeypatch):
    monkeypatch.setattr(tools, "MAX_PAGES", 3)
    face.fail("corporate_actions", *[lambda reply: reply | {"next_page_token": "0"}] * 5)
    with pytest.raises(BrokerError, match="had not ended"):
        await broker.corporate_actions([name])


async def test_a_flood_of_news_is_cut_to_the_newest(broker, face, exchange, monkeypatch):
    monkeypatch.setattr("trdrbot.engine.broker.alpaca.market.NEWS_PAGES", 2)
    exchange.clock.at += 2 * DAY_S
    since, face.routes.page_size = exchange.clock.now() - 2 * DAY_S, 2
    expected = [headline.text for headline in await exchange.news(since)]
    assert [headline.text for headline in await broker.news(since)] == expected[-4:] != expected


async def test_a_listing_need_not_name_its_root(broker, face, exchange, name, today):
    def rootless(reply):
        for row in reply["option_contracts"]:
            del row["root_symbol"]
        return reply

    face.fail("contracts", rootless)
    until = today + timedelta(14)
    assert await broker.expiries(name, until) == await exchange.expiries(name, until) != []


async def test_opra_is_demanded_when_quotes_are_to_be_labelled_so(broker, face, exchange, name, expiry):
    opra = AlpacaBroker(broker.tools, exchange.clock, "opra", live=False)
    with pytest.raises(BrokerError, match="OPRA agreement"):
        await opra.chain(name, expiry)
    face.routes.opra = True
    assert (await opra.chain(name, expiry)).feed == "opra"


async def test_bars_are_continued_when_cut_and_omit_the_forming_one(broker, face, exchange, name, today):
    start = today - timedelta(150)
    bars, expected = await broker.bars(name, start), await exchange.bars(name, start)
    assert [(bar.day, bar.close, bar.low) for bar in bars] == [(b.day, b.close, b.low) for b in expected]
    assert len(face.asked("bars")) == 3
    assert {asked["adjustment"] for asked in face.asked("bars")} == {"split"}


async def test_the_official_close_is_unknown_until_the_auction_has_reached_the_feed(
    broker, face, exchange, name
):
    session = next_session(exchange.clock.now())
    for at in (session.closes - 60, session.closes + 17 * 60):
        exchange.clock.at = at
        assert await broker.official_close(name, session.day) is None
    for at in (session.closes + 20 * 60, session.closes + 2 * DAY_S):
        exchange.clock.at = at
        assert await broker.official_close(name, session.day) == await exchange.official_close(
            name, session.day
        )
    assert {(asked["adjustment"], asked["feed"]) for asked in face.asked("bars")} == {("raw", "sip")}


async def test_news_is_paged_and_made_safe(broker, face, exchange):
    exchange.clock.at += 2 * DAY_S
    since, face.routes.page_size = exchange.clock.now() - 2 * DAY_S, 3
    expected = await exchange.news(since)
    assert [(h.at, h.text) for h in await broker.news(since)] == [(h.at, h.text) for h in expected]
    assert len(face.asked("news")) > 1

    def hostile(reply):
        reply["news"][0] |= {"headline": "\x1b[2JSell &amp;\nrun", "symbols": ["OK", "\x07"]}
        return reply

    face.fail("news", hostile)
    newest = (await broker.news(since))[-1]
    assert (newest.text, newest.symbols) == ("Sell & run", ("OK",))


async def test_movers_come_biggest_first(broker, market):
    changes = [abs(mover.change_pct) for mover in await broker.movers()]
    assert len(changes) == len(market.underlyings)
    assert changes == sorted(changes, reverse=True)


async def test_corporate_actions_are_chosen_by_ex_date(broker, face, exchange, market):
    face.routes.page_size = 2
    expected = [a for a in await exchange.corporate_actions(market.underlyings) if a.kind == "dividend"]
    assert set(await broker.corporate_actions(market.underlyings)) == set(expected) != set()


async def test_splits_and_mergers_are_read(broker, face, name, today):
    groups = {
        "reverse_splits": [{"symbol": name, "ex_date": str(today), "new_rate": 1, "old_rate": 4}],
        "cash_mergers": [{"acquiree_symbol": name, "effective_date": str(today), "rate": 55}],
        "name_changes": [{"old_symbol": name, "new_symbol": name, "process_date": str(today)}],
    }
    face.fail("corporate_actions", lambda _: {"corporate_actions": groups, "next_page_token": None})
    expected = [CorporateAction("split", name, today, 0.25), CorporateAction("merger", name, today)]
    assert await broker.corporate_actions([name]) == expected


@pytest.mark.parametrize("fault", [429, 500, "lost", "html"])
async def test_a_failed_read_is_never_an_empty_answer(broker, face, exchange, name, today, fault):
    reads = {
        "stocks": lambda: broker.spots([name]),
        "bars": lambda: broker.bars(name, today - timedelta(9)),
        "corporate_actions": lambda: broker.corporate_actions([name]),
        "activities": lambda: broker.activities(today),
    }
    for route, read in reads.items():
        exchange.clock.at += 60
        face.fail(route, fault)
        with pytest.raises(BrokerError):
            await read()
