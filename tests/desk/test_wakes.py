from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.desk.bench import MONDAY, Wire, cycle, hold, modelled, propose, quiet, spot
from tests.models.stand_in import StandIn
from trdrbot.engine.book.desk import Wake
from trdrbot.engine.commands import Halt, Pause
from trdrbot.engine.desk.wakes import BEFORE_OPEN_S, next_cycle, owner_of
from trdrbot.engine.events.desk import Consulted, CycleEnded
from trdrbot.engine.events.ticks import Ticked
from trdrbot.engine.terms.market import Spot
from trdrbot.engine.terms.sessions import HOUR_S, moment, next_session, open_session
from trdrbot.engine.terms.thesis import Zone


class Steered(Wire):
    """BRDX's spot is whatever a test last set."""

    price = None

    def spot(self, underlying, at):
        return Spot(self.price, at) if self.price and underlying == "BRDX" else super().spot(underlying, at)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(moment(date(2027, 1, 1)), moment(date(2027, 12, 31))))
def test_the_timer_rings_in_market_hours_or_just_before_the_open(after):
    at = next_cycle(after)
    assert at > after and (open_session(at) or at == next_session(at).opens - BEFORE_OPEN_S)


def test_a_half_day_has_its_own_count_of_cycles():
    at, rings = moment(date(2027, 11, 26)), []
    while (at := next_cycle(at)) < moment(date(2027, 11, 27)):
        rings.append(at)
    assert len(rings) == 1 + 14


async def test_each_wake_has_one_owner(desk):
    await hold(desk)
    for name in ("BRDX", "VYRD"):
        await propose(desk, name, zone=Zone(1, 2, 0.5))
    owners = {
        ("operator", ""): "trader",
        ("operator", "muse"): "source",
        ("alert", "BRDX"): "keeper",
        ("alert", "VYRD"): "source",
        ("alert", "JUNQ"): "lookout",
        ("fill", "BRDX"): "keeper",
        ("fill", ""): "trader",
        ("timer", ""): "clerk",
    }
    assert {wake: owner_of(Wake(*wake), desk.book) for wake in owners} == owners


async def test_nothing_to_decide_means_no_call_and_one_small_event(tmp_path):
    with StandIn("unused") as api:
        async with quiet(tmp_path, settings=modelled(api, "trader", "keeper")) as desk:
            await desk.ledger.commit()
            before = desk.book.seq
            await desk.run(HOUR_S)
            kinds = [type(each.event) async for each in desk.journal.events(before)]
            assert "no thesis is waiting" in (await cycle(desk)).text
    assert not api.requests
    assert kinds.count(CycleEnded) == 4 and kinds.count(Ticked) == 60


@pytest.mark.parametrize("switch", [Pause(), Halt()])
async def test_a_force_while_stopped_opens_nothing_but_the_keeper_carries_on(desk, switch):
    await hold(desk)
    await desk.obey(switch)
    waiting, asked = await propose(desk, "VYRD"), len(await desk.events(Consulted))
    assert "it will open nothing: entries are" in (await cycle(desk)).text
    assert [each.seat for each in await desk.events(Consulted)][asked:] == ["keeper"]
    assert desk.book.theses[waiting.id].status == "waiting"


async def test_an_unknown_source_is_named(desk):
    reply = desk.engine.desk.force("oracle")
    assert not reply.ok and "oracle" in reply.text and not desk.engine.desk.due()


async def test_a_fill_and_a_touched_level_each_wake_the_keeper_once(tmp_path):
    market = Steered()
    async with quiet(tmp_path, market) as desk:
        await hold(desk)
        assert [each.seat for each in await desk.events(Consulted)] == ["keeper"]
        market.price = desk.book.desk.price_alerts["BRDX"][1]
        await desk.run(3 * 60)
        [_, second] = await desk.events(Consulted)
        assert "Lookout: traded at the" in second.brief
        await desk.run(3 * HOUR_S)
        await cycle(desk)
        assert "Lookout: traded" not in (await desk.events(Consulted))[-1].brief


async def test_a_zone_is_restated_by_its_source_when_the_price_arrives(tmp_path):
    market = Steered()
    async with quiet(tmp_path, market) as desk:
        was = spot(desk)
        await propose(desk, author="muse/rules", probability=0.9, zone=Zone(was - 6, was - 4, was - 9))
        await desk.run(11 * 60)
        assert "BRDX" in desk.engine.desk.watched and not desk.book.theses
        market.price = was - 5
        await desk.run(60)
        [entry] = desk.book.theses.values()
        [asked] = [each for each in await desk.events(Consulted) if each.seat == "muse"]
        assert f"now gives the claim {entry.thesis.stated.probability - 0.08:.0%}." in asked.brief
        assert not desk.book.desk.parked and not desk.engine.desk.watched


async def test_a_zone_is_watched_from_the_moment_it_is_proposed(tmp_path):
    market = Steered()
    async with quiet(tmp_path, market) as desk:
        was = spot(desk)
        await propose(desk, zone=Zone(was - 6, was - 4, was - 9))
        market.price = was - 5
        await desk.run(60)
        assert [entry.thesis.stated.probability for entry in desk.book.theses.values()] == [0.75]


async def test_a_thesis_already_in_its_zone_does_not_wait(desk):
    assert (await propose(desk, zone=Zone(spot(desk) - 1, spot(desk) + 1, 400))).id


async def test_only_a_fifteen_minute_close_passes_the_cancel_level(tmp_path):
    market = Steered()
    async with quiet(tmp_path, market) as desk:
        was = spot(desk)
        await propose(desk, zone=Zone(was - 6, was - 4, was - 9))
        await desk.run(11 * 60)
        market.price = was - 10
        await desk.scheduler.run(moment(MONDAY, 10, 29))
        assert desk.book.desk.parked
        await desk.run(60)
        assert "cancel level" in desk.book.desk.dropped[-1].reason and not desk.book.theses


async def test_a_cycle_that_fails_does_not_ring_for_ever(desk, monkeypatch):
    monkeypatch.setattr("trdrbot.engine.desk.trader.run", None)
    with pytest.raises(TypeError):
        await cycle(desk)
    assert not desk.engine.desk.due()
