from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.alpaca.routes import Refused
from tests.alpaca.trades import client_id, opposite, put_spread, request
from trdrbot.engine.broker.alpaca import budget, statement
from trdrbot.engine.broker.alpaca.broker import AlpacaBroker
from trdrbot.engine.broker.port import BrokerError, OrderRejected
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.orders import OrderLeg, OrderRequest
from trdrbot.engine.terms.sessions import day_of, moment

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def unknown(call):
    with pytest.raises(BrokerError) as raised:
        await call
    return not isinstance(raised.value, OrderRejected)


@pytest.mark.parametrize("credit", [True, False])
async def test_a_spread_keeps_its_sign_through_open_and_close(broker, face, exchange, credit):
    legs = put_spread(exchange, credit=credit)
    for opening, sent in ((True, legs), (False, opposite(legs))):
        asked = request(exchange, sent, opening=opening)
        order = await broker.submit(asked)
        assert (order.state, order.filled, order.legs, order.price) == ("filled", 2, sent, asked.limit)
        assert (
            (order.price < 0) == (credit == opening) == face.asked("place")[-1]["limit_price"].startswith("-")
        )
        assert order == await broker.order(asked.client_id) == await exchange.order(asked.client_id)
        held = {leg.symbol: 2 * leg.ratio for leg in legs if opening}
        assert (await broker.survey([], [])).holdings == held


async def test_a_single_leg_is_sent_with_a_side_and_a_positive_price(broker, face, exchange):
    bought = put_spread(exchange)[1:]
    for opening, legs, intent in ((True, bought, "buy_to_open"), (False, opposite(bought), "sell_to_close")):
        asked = request(exchange, legs, opening=opening)
        order = await broker.submit(asked)
        assert (order.state, order.legs, order.price) == ("filled", legs, asked.limit)
        assert face.asked("place")[-1]["position_intent"] == intent
    assert len(face.asked("contract")) == 1


async def test_an_unknown_tick_stops_an_entry_but_not_an_exit(broker, face, exchange):
    legs = put_spread(exchange)[1:]
    exchange.trade_by_hand(legs, 2)
    face.fail("contract", 500, 500)
    with pytest.raises(BrokerError):
        await broker.submit(request(exchange, legs))
    assert (await broker.submit(request(exchange, opposite(legs), opening=False))).state == "filled"
    assert [sent["limit_price"][-1] in "05" for sent in face.asked("place")] == [True]


async def test_assigned_shares_are_seen_explained_and_sold(broker, exchange, monkeypatch):
    monkeypatch.setattr(statement, "PAGE", 3)  # the page ends between two rows that share an id
    today, legs = day_of(exchange.clock.now()), put_spread(exchange)
    await broker.submit(request(exchange, legs))
    exchange.assign(legs[0].symbol, 1)
    name = contract_of(legs[0].symbol).root
    assert (await broker.survey([], [])).holdings == {legs[0].symbol: -1, legs[1].symbol: 2, name: 100}
    bid = round((await broker.spots([name]))[name].price - 0.25, 2)
    sold = await broker.submit(OrderRequest(client_id(False), (OrderLeg(name, -1),), 100, -bid, False))
    assert (sold.state, sold.filled) == ("filled", 100)
    assert sold.price <= -bid
    found, expected = await broker.activities(today), await exchange.activities(today)
    assert [replace(each, id="") for each in found] == [replace(each, id="") for each in expected]
    assert [each.kind for each in found] == ["fill", "fill", "assignment", "delivery", "fill"]
    assert len({each.id for each in found}) == 5
    assert await broker.activities(today + timedelta(1)) == []


async def test_expiry_and_exercise_are_reported(broker, exchange):
    legs = put_spread(exchange, credit=False)
    exchange.trade_by_hand(legs, 1)
    expiry = contract_of(legs[0].symbol).expiry
    exchange.clock.at = moment(expiry + timedelta(3), 10)
    found, expected = await broker.activities(expiry), await exchange.activities(expiry)
    assert [replace(each, id="") for each in found] == [replace(each, id="") for each in expected] != []


async def test_after_a_restart_fills_find_their_orders_behind_newer_ones(broker, face, exchange, monkeypatch):
    monkeypatch.setattr(statement, "PAGE", 3)
    asked = request(exchange, put_spread(exchange))
    await broker.submit(asked)
    for _ in range(7):
        exchange.cancel_now(exchange.place(request(exchange, put_spread(exchange, 1), short_by=0.3)).id)
    restarted = AlpacaBroker(broker.tools, exchange.clock, "indicative", live=False)
    for _ in range(2):
        fills = await restarted.activities(day_of(exchange.clock.now()))
        assert [fill.client_id for fill in fills] == [asked.client_id] * 2
    assert len(face.asked("orders")) == 3


async def test_a_partly_filled_order_is_cancelled_and_too_late_is_no_error(broker, face, exchange):
    asked = request(exchange, put_spread(exchange), quantity=5, short_by=0.3)
    resting = await broker.submit(asked)
    assert (resting.state, resting.filled, resting.price) == ("working", 0, None)
    exchange.force_fill(asked.client_id, 2)
    await broker.cancel(resting.id)
    await broker.cancel(resting.id)
    order = await broker.order(asked.client_id)
    assert (order.state, order.quantity, order.filled) == ("cancelled", 5, 2)
    face.fail("cancel", 404)
    assert await unknown(broker.cancel(resting.id))


@pytest.mark.parametrize(
    ("status", "state"),
    [
        ("pending_cancel", "cancelling"),
        ("done_for_day", "working"),
        ("novel", "working"),
        ("expired", "cancelled"),
    ],
)
async def test_only_a_final_status_is_final(broker, face, exchange, status, state):
    face.fail("place", lambda reply: reply | {"status": status})
    assert (await broker.submit(request(exchange, put_spread(exchange), short_by=0.3))).state == state


async def test_an_order_replaced_by_the_operator_is_followed(broker, face, exchange):
    asked = request(exchange, put_spread(exchange), short_by=0.3)
    exchange.cancel_now((await broker.submit(asked)).id)
    successor = exchange.trade_by_hand(asked.legs, 2)
    face.fail("order_by_id", lambda reply: reply | {"status": "replaced", "replaced_by": successor.id})
    order = await broker.order(asked.client_id)
    assert (order.id, order.client_id, order.state, order.filled) == (
        successor.id,
        asked.client_id,
        "filled",
        2,
    )
    assert {fill.client_id for fill in await broker.activities(day_of(exchange.clock.now()))} == {
        asked.client_id
    }


async def test_after_a_restart_a_successors_fills_are_still_ours(broker, face, exchange):
    asked = request(exchange, put_spread(exchange), short_by=0.3)
    ours = await broker.submit(asked)
    exchange.cancel_now(ours.id)
    exchange.trade_by_hand(asked.legs, 2)
    face.fail("orders", lambda newest_first: [newest_first[0] | {"replaces": ours.id}, *newest_first[1:]])
    restarted = AlpacaBroker(broker.tools, exchange.clock, "indicative", live=False)
    fills = await restarted.activities(day_of(exchange.clock.now()))
    assert [fill.client_id for fill in fills] == [asked.client_id] * 2


@pytest.mark.parametrize("single", [False, True], ids=["spread", "one leg sold"])
async def test_a_successor_brings_its_own_limit_price_and_size(broker, face, exchange, single):
    legs = put_spread(exchange)[: 1 if single else 2]
    asked = request(exchange, legs, short_by=0.3)
    if single:
        exchange.trade_by_hand(opposite(legs), 8)
    exchange.cancel_now((await broker.submit(replace(asked, opening=not single))).id)
    successor = exchange.trade_by_hand(legs, 8)
    replaced = lambda reply: reply | {"status": "replaced", "replaced_by": successor.id}  # noqa: E731
    face.fail("order_by_client_id" if single else "order_by_id", replaced)
    order = await broker.order(asked.client_id)
    assert (order.quantity, order.filled) == (8, 8)
    assert asked.limit < order.price == order.replaced_limit == successor.request.limit < 0


async def test_a_successor_that_fills_only_the_remainder_completes_the_order(broker, face, exchange):
    asked = request(exchange, put_spread(exchange), quantity=5, short_by=0.3)
    resting = await broker.submit(asked)
    exchange.force_fill(asked.client_id, 3, (2.0, 1.0))
    exchange.cancel_now(resting.id)
    successor = exchange.trade_by_hand(asked.legs, 2, (1.5, 1.0))
    face.fail("order_by_id", lambda reply: reply | {"status": "replaced", "replaced_by": successor.id})
    order = await broker.order(asked.client_id)
    assert (order.state, order.quantity, order.filled, order.price) == ("filled", 5, 5, pytest.approx(-0.8))


async def test_our_fills_stay_ours_behind_more_orders_than_are_remembered(
    broker, face, exchange, monkeypatch
):
    monkeypatch.setattr(statement, "PAGE", 3)
    monkeypatch.setattr(statement, "REMEMBERED_ORDERS", 12)
    first, last = (request(exchange, put_spread(exchange, name)) for name in (0, 2))
    exchange.place(first)
    for _ in range(7):
        exchange.cancel_now(exchange.place(request(exchange, put_spread(exchange, 1), short_by=0.3)).id)
    await broker.submit(last)
    for _ in range(2):
        fills = await broker.activities(day_of(exchange.clock.now()))
        assert [fill.client_id for fill in fills] == [first.client_id] * 2 + [last.client_id] * 2
    assert len(face.asked("orders")) == 3


async def test_only_a_404_means_not_found(broker, face):
    assert await broker.order(client_id()) is None
    face.fail("order_by_client_id", 403)
    assert await unknown(broker.order(client_id()))


@pytest.mark.parametrize(
    "fault",
    [500, 504, "lost", "html", lambda reply: {}, lambda reply: reply | {"filled_avg_price": None}],
    ids=["500", "504", "lost", "html", "empty", "priceless"],
)
async def test_an_order_without_a_good_reply_is_unknown_and_never_doubled(broker, face, exchange, fault):
    asked = request(exchange, put_spread(exchange))
    face.fail("place", fault)
    assert await unknown(broker.submit(asked))
    assert await unknown(broker.submit(asked))
    assert (await broker.order(asked.client_id)).filled == 2
    assert len(exchange.ledger().orders) == 1


async def test_a_repeated_id_is_no_rejection_even_to_a_process_that_never_sent_it(broker, exchange):
    asked = request(exchange, put_spread(exchange))
    exchange.place(asked)
    assert await unknown(broker.submit(asked))


async def test_a_request_timeout_is_no_rejection(broker, face, exchange):
    face.fail("place", 408)
    assert await unknown(broker.submit(request(exchange, put_spread(exchange))))


async def test_a_definite_refusal_is_a_rejection_in_safe_words(broker, face, exchange):
    with pytest.raises(OrderRejected, match="insufficient buying power"):
        await broker.submit(request(exchange, put_spread(exchange), quantity=90_000))
    face.fail("place", Refused(422, "bad\x1b[31m\nprice" + "!" * 900), 429)
    with pytest.raises(OrderRejected) as raised:
        await broker.submit(request(exchange, put_spread(exchange)))
    assert str(raised.value).isprintable()
    assert len(str(raised.value)) <= 300
    with pytest.raises(OrderRejected, match="429"):
        await broker.submit(request(exchange, put_spread(exchange)))
    assert not exchange.ledger().orders


async def test_bad_ids_and_sizes_never_leave_the_process(broker, face, exchange):
    asked = request(exchange, put_spread(exchange))
    for change in ({"client_id": "mine"}, {"client_id": ""}, {"quantity": 0}, {"limit": -asked.limit}):
        assert not await unknown(broker.submit(replace(asked, **change)))
    for order_id in ("", "..", "../positions"):
        assert await unknown(broker.cancel(order_id))
    assert not face.seen


async def test_a_survey_matches_the_exchange(broker, exchange, market):
    legs = put_spread(exchange)
    exchange.trade_by_hand(legs, 3)
    wanted = [leg.symbol for leg in legs], market.underlyings[:1]
    survey, expected = await broker.survey(*wanted), await exchange.survey(*wanted)
    assert (survey.holdings, survey.quotes, survey.failures) == (expected.holdings, expected.quotes, ())
    assert survey.spots.keys() == expected.spots.keys()
    assert survey.account.equity == pytest.approx(expected.account.equity)
    assert survey.account.buying_power == pytest.approx(expected.account.buying_power)


@pytest.mark.parametrize("fault", [502, "lost", "html"])
async def test_a_failed_read_of_positions_is_not_flat(broker, face, fault):
    face.fail("positions", fault)
    survey = await broker.survey([], [])
    assert (survey.holdings, survey.account.equity) == (None, 100_000)
    assert [failure.split(":")[0] for failure in survey.failures] == ["holdings"]


async def test_odd_figures_are_passed_up_and_unreadable_ones_are_unknown(broker, face):
    face.fail("account", *(lambda reply, text=text: reply | {"equity": text} for text in ("0", "NaN", None)))
    accounts = [(await broker.survey([], [])).account for _ in range(3)]
    assert (accounts[0].equity, accounts[1:]) == (0, [None, None])


async def test_transfers_are_signed_and_apart_from_activities(broker, face, exchange):
    today = day_of(exchange.clock.now())
    face.transfer(5000)
    face.transfer(-1200)
    assert [usd for _, usd in await broker.transfers(today)] == [5000, -1200]
    assert await broker.activities(today) == []
    assert await broker.account_id() == face.routes.account({})["id"]


async def test_after_a_429_research_and_entries_stand_aside_for_exits(broker, face, exchange, monkeypatch):
    monkeypatch.setitem(budget.PATIENCE_S, "prompt", 0)
    legs = put_spread(exchange)
    exchange.trade_by_hand(legs, 2)
    face.fail("account", 429)
    await broker.survey([], [])
    with pytest.raises(BrokerError, match="budget of trading"):
        await broker.submit(request(exchange, put_spread(exchange, 1)))
    assert await broker.movers()
    assert (await broker.submit(request(exchange, opposite(legs), opening=False))).state == "filled"
    assert not (await broker.survey([], [])).failures
