"""Each gate stops an entry through the whole engine, and none stops an exit."""

from datetime import date

import pytest
from msgspec.structs import replace

from tests.trading.market import MONDAY
from tests.trading.stage import CALL_CREDIT, LOWER_PUT_CREDIT, P95, P100, PUT_CREDIT, Stage, structure
from trdrbot.engine.commands import Close, Halt, Pause, SizeTicket, SubmitTicket
from trdrbot.engine.events.control import CooledOff
from trdrbot.engine.events.scoring import ThesisVoided
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.market import CorporateAction
from trdrbot.engine.terms.thesis import Claim, Invalidation

THURSDAY = date(2027, 1, 7)


async def show_account(stage, **changes):
    stage.line.distort("survey", lambda read: replace(read, account=replace(read.account, **changes)))
    await stage.ticks(1)


async def lose_on_three(stage):
    for name in ("AAA", "BBB", "CCC"):
        await stage.obey(Close((await stage.open(underlying=name)).id))
        await stage.run(60)


async def lose_the_day(stage):
    await stage.start(daily_loss_pct=0.1)
    stage.market.spots["ABC"] = 94.0
    await stage.ticks(1)


async def go_live_on_indicative_quotes(stage):
    stage.market.feed = "indicative"
    await stage.start(venue="live")


async def mismatch(stage):
    stage.by_hand({"QRS": 1}, 1)
    await stage.ticks(1)


async def rest(stage):
    stage.ledger.record(CooledOff(stage.clock.now() + 3600, "keeper", "a bad morning"))


async def list_closer_strikes(stage):
    stage.market.strike_step = 0.125


def announce(kind, amount=0.0):
    async def arrange(stage):
        stage.market.actions = [CorporateAction(kind, "XYZ", THURSDAY, amount)]

    return arrange


# The gate, what trips it, and anything unusual about the entry.
TRIPS = [
    ("pause", lambda stage: stage.obey(Pause()), {"lots": 0}),
    ("halt", lambda stage: stage.obey(Halt()), {}),
    ("market hours", lambda stage: stage.skip_to(MONDAY, 15, 45), {}),
    ("market hours", lambda stage: stage.skip_to(THURSDAY, 9, 44), {}),
    ("books", mismatch, {}),
    ("account", lambda stage: show_account(stage, options_level=2), {}),
    ("account", lambda stage: show_account(stage, blocked=True), {}),
    ("feed", go_live_on_indicative_quotes, {}),
    ("daily loss", lose_the_day, {}),
    ("cool-off", lose_on_three, {}),
    ("cool-off", rest, {}),
    ("order rate", lambda stage: stage.start(entry_orders_per_hour=4), {}),
    ("underlying", lambda stage: stage.start(venue="paper"), {"underlying": "XSP"}),
    ("invalidation", lambda stage: stage.run(0), {"invalidation": Invalidation(below=102)}),
    ("last day", lambda stage: stage.start(deadline=MONDAY), {}),
    ("last day", list_closer_strikes, {"expiry": MONDAY, "trade": ("+1 C 101", Claim("above", 101.3))}),
    ("events", announce("earnings"), {}),
    ("events", announce("split", 2.0), {"names_earnings": True}),
    ("dividend", announce("dividend", 2.5), {"trade": CALL_CREDIT}),
    ("buying power", lambda stage: show_account(stage, buying_power=2000.0), {}),
]


@pytest.mark.parametrize(("gate", "trip", "entry"), TRIPS, ids=[row[0] for row in TRIPS])
async def test_a_gate_refuses_an_entry_and_lets_an_exit_through(stage, gate, trip, entry):
    held = await stage.open(underlying="ABC")
    await trip(stage)
    stage.line.calls.clear()
    decision = await stage.decide(**entry)
    assert (decision.outcome, decision.refusal.gate) == ("refused", gate)
    assert [each.gate for each in decision.gates if not each.passed] == [gate]
    await stage.obey(Close(held.id))
    await stage.run(60)
    assert stage.sent == stage.closes and held.id not in stage.book.positions


async def test_earnings_that_the_thesis_names_are_no_bar(stage):
    await announce("earnings")(stage)
    assert (await stage.decide(names_earnings=True)).outcome == "traded"


async def test_an_unreadable_dividend_calendar_is_a_failure_and_not_no_dividend(stage):
    stage.line.fail("corporate_actions")
    assert (await stage.decide()).outcome == "failed"


async def test_a_thesis_whose_odds_have_moved_ten_points_is_not_traded(stage):
    thesis = stage.thesis()
    stage.market.spots["XYZ"] = 99.0
    assert (await stage.decide(thesis=thesis)).refusal.gate == "odds moved"


async def change_quotes(stage, prices):
    stage.market.prices = prices


async def wait(stage):
    stage.clock.at += 301


async def void(stage):
    stage.ledger.record(ThesisVoided(1, "a merger"))


async def blind(stage, **unread):
    stage.line.distort("survey", lambda read: replace(read, **unread))


async def forget_calendar(stage):
    stage.book.dossiers.clear()


async def buy_by_hand(stage):
    stage.by_hand({P95: 1}, 1)


LATE = [
    ("price band", lambda stage: change_quotes(stage, {P100: (1.2, 1.24)})),
    ("price band", lambda stage: change_quotes(stage, {P100: (2.6, 2.64)})),
    ("quotes", lambda stage: change_quotes(stage, {P100: (1.7, 1.6)})),
    ("quotes", lambda stage: blind(stage, spots={})),
    ("quotes", lambda stage: blind(stage, holdings=None)),
    ("ticket age", wait),
    ("thesis", void),
    ("calendar", forget_calendar),
    ("overlap", buy_by_hand),
]


@pytest.mark.parametrize(("gate", "trip"), LATE, ids=[row[0] for row in LATE])
async def test_the_check_is_made_again_just_before_sending(gate, trip):
    stage = await Stage().start()
    assert (await stage.decide()).outcome == "traded"
    await trip(stage)
    await stage.run(0)
    assert (stage.book.decisions[1].refusal.gate, stage.sent, stage.book.risk_usd()) == (gate, [], 0)


async def test_caps_count_orders_that_have_not_filled():
    stage = await Stage(cash=100_000).start()
    stage.line.fail("submit")
    decisions = [await stage.decide(underlying=letter * 3, lots=0) for letter in "ABCDEFGHIJ"]
    await stage.run(30)
    assert decisions[-1].outcome == "refused" and 4500 < stage.book.risk_usd() <= 5000


async def sized(stage, trade=PUT_CREDIT, underlying="XYZ"):
    thesis = stage.thesis(trade[1], underlying, author="mcp/client")
    return (await stage.obey(SizeTicket(thesis, "mcp/client", (structure(trade[0]),), ExitRules(), False))).id


@pytest.mark.parametrize(
    ("gate", "tickets"),
    [
        ("book cap", [(PUT_CREDIT, letter * 3) for letter in "ABCDEFG"]),
        ("underlying cap", [(trade, "XYZ") for trade in (PUT_CREDIT, LOWER_PUT_CREDIT, CALL_CREDIT)]),
        ("overlap", [(PUT_CREDIT, "XYZ"), (("-1 P 100, +1 P 96", PUT_CREDIT[1]), "XYZ")]),
    ],
)
async def test_tickets_that_each_fit_cannot_be_spent_together(gate, tickets):
    stage = await Stage(cash=100_000).start()
    numbers = [await sized(stage, *ticket) for ticket in tickets]
    for number in numbers:
        assert (await stage.obey(SubmitTicket(number))).ok
    await stage.run(60)
    assert gate in [d.refusal.gate for d in stage.book.decisions.values() if d.refusal]
    assert len(stage.book.positions) == len(tickets) - 1


async def test_the_position_cap_follows_equity_down():
    stage = await Stage(cash=100_000).start()
    number = await sized(stage)
    stage.exchange.deposit(-50_000)
    await stage.ticks(1)
    await stage.obey(SubmitTicket(number))
    await stage.run(0)
    assert stage.book.decisions[number].refusal.gate == "position cap"


async def test_a_strike_that_is_already_held_is_not_shared(stage):
    await stage.open()
    assert (await stage.decide(("+1 P 100, -1 P 95", Claim("below", 99)))).refusal.gate == "overlap"
