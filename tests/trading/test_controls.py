"""The operator's commands, advisory mode and client tickets. Each survives a restart."""

from datetime import timedelta

import pytest

from tests.trading.market import MONDAY
from tests.trading.stage import P95, P100, PUT_CREDIT, structure
from trdrbot.engine import commands
from trdrbot.engine.broker.port import OrderRejected
from trdrbot.engine.terms.exits import ExitRules

FIVE = {P100: -5, P95: 5}


async def obey_and_restart(stage, command, **start):
    reply = await stage.obey(command)
    assert reply.ok, reply.text
    await stage.start(**start)
    return reply


@pytest.mark.parametrize(("command", "gate"), [(commands.Pause(), "pause"), (commands.Halt(), "halt")])
async def test_a_switch_holds_until_it_is_lifted(stage, command, gate):
    await obey_and_restart(stage, command)
    assert (await stage.decide(lots=0)).refusal.gate == gate
    await obey_and_restart(stage, commands.Resume())
    assert (await stage.decide(lots=0)).outcome == "traded"


@pytest.mark.parametrize(
    ("command", "held"), [(commands.Pause(), FIVE), (commands.Halt(), {}), (commands.CancelOrder(1), {})]
)
async def test_a_working_entry_outlives_a_pause_but_not_a_halt_or_a_cancel(stage, command, held):
    await stage.decide()
    await stage.run(0)
    await obey_and_restart(stage, command)
    assert bool(stage.working) == bool(held)
    await stage.run(60)
    assert stage.held == held


async def test_a_halt_cancels_at_once_and_not_at_the_next_step(stage):
    await stage.decide()
    await stage.run(1)
    await stage.obey(commands.Halt())
    await stage.run(0)
    assert not stage.working


async def test_a_stop_leaves_no_entry_working_at_the_broker(stage):
    await stage.decide()
    await stage.run(1)
    assert stage.working
    assert "being cancelled" in (await stage.obey(commands.Stop())).text
    await stage.run(0)
    assert not stage.working and not (await stage.journal.book()).intents


async def test_a_close_asked_for_overnight_goes_at_the_open(stage):
    position = await stage.open()
    await stage.skip_to(MONDAY, 16, 1)
    assert "at the open" in (await obey_and_restart(stage, commands.Close(position.id))).text
    await stage.run(3600)
    assert not stage.book.positions[position.id].exits_begun
    await stage.run(16.6 * 3600)
    assert not stage.held


async def test_flatten_halts_and_closes_everything_even_an_entry_that_fills_after_it(stage):
    await stage.open(underlying="ABC")
    await stage.decide()
    await stage.run(0)
    await stage.obey(commands.Flatten())
    stage.fill(3)
    await obey_and_restart(stage, commands.Halt())
    await stage.run(120)
    assert stage.book.halted and not stage.held and stage.book.counts["closed"] == 2


async def test_an_exit_can_be_called_off(stage):
    position = await stage.open()
    await stage.obey(commands.Close(position.id))
    await stage.run(0)
    await obey_and_restart(stage, commands.CancelOrder(position.id))
    await stage.run(120)
    assert stage.held == FIVE and not (stage.working or stage.book.positions[1].closing)


@pytest.mark.parametrize("filled_first", [True, False])
async def test_once_a_leg_has_gone_the_rest_follows_whatever_the_operator_cancels(stage, filled_first):
    position = await stage.open()
    stage.line.fail("submit", OrderRejected("no multi-leg orders"))
    await stage.obey(commands.Close(position.id))
    await stage.run(19)
    stage.line.mend()

    async def singles_only(real, request):
        if len(request.legs) > 1:
            raise OrderRejected("no multi-leg orders")
        return await real(request)

    stage.line.instead["submit"] = singles_only
    await stage.run(1)
    stage.fill(5)
    await stage.run(10 * filled_first)
    assert (await stage.obey(commands.CancelOrder(position.id))).ok != filled_first
    await stage.run(60)
    assert not stage.held


@pytest.mark.parametrize(
    "command",
    [commands.Close(9), commands.CancelOrder(9), commands.EditRules(9, "stop 50%"), commands.Approve(9),
     commands.SubmitTicket(9), commands.SetSpeed(0), commands.SizeTicket(9, "mcp/client", (), ExitRules())],
)  # fmt: skip
async def test_a_command_about_nothing_is_answered_and_changes_nothing(stage, command):
    before = stage.book.seq
    assert not (await stage.obey(command)).ok and stage.book.seq == before


async def test_stop_says_what_it_leaves_unguarded(stage):
    await stage.open()
    assert (await stage.obey(commands.Stop())).text.endswith("unguarded: 1")
    assert not (await stage.journal.book()).running


async def held_for_approval(stage):
    await stage.start(advisory=True)
    decision = await stage.decide(lots=0)
    await stage.run(0)
    await stage.start(advisory=True)
    await stage.ticks(10)
    assert decision.refusal.gate == "approval" and not (stage.sent or stage.book.risk_usd())
    return stage.book.tickets[decision.id]


async def test_approval_requotes_and_never_trades_more_than_was_approved(stage):
    ticket = await held_for_approval(stage)
    stage.market.spots["XYZ"] = 100.7
    stage.exchange.deposit(500_000)
    await stage.ticks(1)
    number = (await obey_and_restart(stage, commands.Approve(ticket.id), advisory=True)).id
    await stage.run(60)
    position = stage.book.positions[number]
    assert position.lots == ticket.quantity and position.entry < ticket.worst
    assert stage.book.held == {"XYZ": ticket.thesis.id}
    assert not (await stage.obey(commands.Approve(ticket.id))).ok


async def test_an_approval_that_comes_at_a_bad_moment_keeps_the_ticket(stage):
    ticket = await held_for_approval(stage)
    await stage.obey(commands.Halt())
    assert not (await stage.obey(commands.Approve(ticket.id))).ok and ticket.id in stage.book.tickets


async def test_a_rejected_ticket_is_gone_and_its_thesis_is_still_open(stage):
    ticket = await held_for_approval(stage)
    await obey_and_restart(stage, commands.Reject(ticket.id))
    assert not stage.book.tickets and stage.book.theses[1].status == "refused"


async def test_a_ticket_held_for_the_operator_lapses_at_the_close(stage):
    await held_for_approval(stage)
    await stage.skip_to(MONDAY + timedelta(days=1), 10)
    assert "lapse" in stage.book.decisions[1].reason and not stage.book.tickets


async def test_live_trading_starts_in_advisory_mode(stage):
    stage.market.feed = "opra"
    await stage.start(venue="live")
    assert (await stage.decide(lots=0)).refusal.gate == "approval"


async def size(stage, thesis):
    return await stage.obey(
        commands.SizeTicket(thesis, "mcp/client", (structure(PUT_CREDIT[0]),), ExitRules(), False)
    )


async def test_a_client_ticket_is_spent_once_and_sizing_again_replaces_it(stage):
    thesis = stage.thesis(author="mcp/client")
    first, second = await size(stage, thesis), await size(stage, thesis)
    assert not (await stage.obey(commands.Approve(second.id))).ok
    await stage.start()
    replies = [await stage.obey(commands.SubmitTicket(each.id)) for each in (first, second, second)]
    assert [reply.ok for reply in replies] == [False, True, False]
    await stage.run(60)
    assert list(stage.book.positions) == [second.id]


@pytest.mark.parametrize("why", ["paused", "halted", "five minutes"])
async def test_a_client_ticket_cannot_be_spent_late_or_while_paused(stage, why):
    number = (await size(stage, stage.thesis(author="mcp/client"))).id
    if why == "paused":
        await stage.obey(commands.Pause())
    elif why == "halted":
        await stage.obey(commands.Halt())
    else:
        stage.clock.at += 301
    assert why in (await stage.obey(commands.SubmitTicket(number))).text and not stage.book.intents


async def test_advisory_mode_holds_a_client_ticket_for_the_operator_too(stage):
    await stage.start(advisory=True)
    number = (await size(stage, stage.thesis(author="mcp/client"))).id
    await stage.obey(commands.SubmitTicket(number))
    await stage.run(60)
    assert stage.book.tickets[number].held_for == "operator" and not stage.sent


async def test_a_client_cannot_size_a_thesis_that_is_not_its_own(stage):
    reply = await size(stage, stage.thesis(author="mcp/other"))
    assert not reply.ok and "no open thesis" in reply.text and not stage.book.decisions


async def test_a_client_cannot_spend_a_ticket_sized_for_another(stage):
    number = (await size(stage, stage.thesis(author="mcp/client"))).id
    reply = await stage.obey(commands.SubmitTicket(number, "mcp/other"))
    assert not reply.ok and "has no ticket" in reply.text and not stage.book.intents
    assert (await stage.obey(commands.SubmitTicket(number, "mcp/client"))).ok


async def test_an_entry_that_fills_after_a_flatten_and_a_stop_is_closed_on_the_next_start(stage):
    await stage.decide()
    await stage.run(0)
    stage.line.fail("cancel")
    await stage.obey(commands.Flatten())
    await stage.obey(commands.Stop())
    await stage.run(0)
    stage.fill(5)
    stage.line.mend()
    await stage.start()
    await stage.ticks(3)
    assert stage.book.counts["opened"] == 1 and not stage.held
