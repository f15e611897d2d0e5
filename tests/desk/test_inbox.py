from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from tests.desk.bench import FRIDAY, NEXT_FRIDAY, Wire, cycle, hush, propose, quiet, spot, view
from tests.rig import rig
from trdrbot.engine.book.decisions import Answer
from trdrbot.engine.commands import Pause
from trdrbot.engine.desk.odds import NOT_YET, price
from trdrbot.engine.desk.registration import registered
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.health import assess
from trdrbot.engine.pricing.quotes import Board
from trdrbot.engine.terms.market import Spot
from trdrbot.engine.terms.sessions import DAY_S, HOUR_S, moment
from trdrbot.engine.terms.thesis import Claim, Invalidation, Zone
from trdrbot.settings import Settings


async def test_a_thesis_is_registered_with_the_markets_odds(desk):
    reply = await propose(desk)
    thesis = desk.book.theses[reply.id].thesis
    band, in_band = thesis.market_range
    assert 0.45 < thesis.market_probability < 0.6
    assert thesis.market_up == pytest.approx(thesis.market_probability, abs=0.01)
    assert band.level < thesis.spot < band.upper and 0.6 < in_band < 0.8
    assert 0.08 < thesis.implied_vol < 0.4
    assert desk.book.record.open[reply.id][0].author == "operator"


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"reason": " \x1b[2J "}, "needs a reason"),
        ({"underlying": "[bold]"}, "not a ticker"),
        ({"underlying": "NOPE"}, "no options"),
        ({"expiry": date(2027, 1, 5)}, "under 2 sessions"),
        ({"expiry": date(9999, 1, 5)}, "over a year"),
        ({"expiry": date(2027, 1, 13)}, "no options that expire"),
        ({"probability": 62.0}, "probability"),
        ({"probability": float("nan")}, "probability"),
        ({"claim": Claim("above", float("inf"))}, "price above zero"),
        ({"claim": Claim("above", 900)}, "outside 5% to 95%"),
        ({"claim": Claim("between", -6, 8)}, "price above zero"),
        ({"claim": Claim("between", 490, 490)}, "no width"),
        ({"claim": Claim("between", 490)}, "take two"),
        ({"vol": 25.0}, "vol from"),
        ({"invalidation": Invalidation()}, "level at which it is wrong"),
        ({"invalidation": Invalidation(above=600)}, "side where the claim holds"),
        ({"invalidation": Invalidation(below=600)}, "already wrong"),
        ({"zone": Zone(480, 485, 482)}, "cancel level outside"),
    ],
)
async def test_a_flawed_thesis_is_refused_and_leaves_the_journal_readable(desk, changes, why):
    reply = await desk.engine.desk.propose(view(desk, **changes))
    await desk.ledger.commit()
    assert not reply.ok and why in reply.text
    assert not desk.book.theses and (await desk.journal.book()).desk == desk.book.desk


async def test_the_blocklist_bounds_the_operator_too(tmp_path):
    async with quiet(tmp_path, settings=Settings(desk=DeskSettings(blocklist=("BRDX",)))) as desk:
        assert "blocklist" in (await propose(desk)).text


async def test_a_probability_under_the_markets_registers_the_opposite_claim(desk):
    stated = desk.book.theses[(await propose(desk, probability=0.0)).id].thesis.stated
    assert (stated.claim.kind, stated.probability) == ("below", 0.99)
    assert stated.invalidation.below is None and stated.invalidation.above > spot(desk)


async def test_a_range_that_flips_keeps_an_invalidation_that_fits_it(desk):
    wide = Claim("outside", spot(desk) - 15, spot(desk) + 15)
    reply = await propose(desk, claim=wide, probability=0.1, invalidation=Invalidation())
    stated = desk.book.theses[reply.id].thesis.stated
    assert stated.claim.kind == "between"
    assert stated.invalidation.below < wide.level and stated.invalidation.above > wide.upper


async def test_eight_forecasts_about_one_close_count_as_one(desk):
    replies = [await propose(desk, claim=Claim("above", spot(desk) + n), probability=0.7) for n in range(8)]
    first, *rest = (desk.book.theses[reply.id] for reply in replies)
    assert list(desk.book.record.open) == [first.thesis.id]
    assert all(e.thesis.restates == first.thesis.id and 1 < e.odds_ratio <= first.odds_ratio for e in rest)
    await desk.obey(Pause())
    await desk.run(12 * DAY_S)
    assert desk.book.standing().resolved == 1 and not desk.book.theses


async def test_a_bolder_restatement_gets_only_the_scored_edge(desk):
    first = desk.book.theses[(await propose(desk, probability=0.6)).id]
    again = desk.book.theses[(await propose(desk, probability=0.95, author="muse/rules")).id]
    assert again.odds_ratio == pytest.approx(first.odds_ratio) and again.thesis.odds_ratio > 10


async def test_the_other_side_of_an_open_claim_is_neither_scored_nor_traded(desk):
    await propose(desk)
    reply = await propose(desk, probability=0.2)
    assert desk.book.theses[reply.id].status == "refused" and "cannot be traded" in reply.text
    assert len(desk.book.record.open) == 1


async def test_a_duplicate_is_dropped(desk):
    first, second = await propose(desk), await propose(desk)
    assert not second.ok and f"repeats thesis {first.id}" in desk.book.desk.dropped[-1].reason


async def test_an_overnight_thesis_waits_for_the_opens_odds(desk):
    await desk.run(7 * HOUR_S)
    stated = view(desk)
    reply = await desk.engine.desk.propose(stated)
    assert reply.ok and reply.id is None and not desk.book.theses
    assert not (await desk.engine.desk.propose(stated)).ok
    await desk.run(DAY_S - 5 * HOUR_S)
    [entry] = desk.book.theses.values()
    assert entry.thesis.at == moment(date(2027, 1, 5), 9, 30) and not desk.book.desk.parked


async def test_odds_are_centred_on_the_live_spot_when_quotes_lag_it(desk):
    now, was = desk.clock.now(), spot(desk)
    chain = desk.market.chain("BRDX", FRIDAY, now)
    lagging, moved = replace(chain, feed="indicative"), Spot(was * 1.02, now)
    assert price(Board(lagging), moved, now, []).on_spot.probability(Claim("above", was)) > 0.8
    assert price(Board(chain), moved, now + 120, []).on_spot.probability(Claim("above", was)) > 0.8
    assert price(Board(chain), Spot(was, now), now + HOUR_S, []).gate == NOT_YET
    assert price(Board(replace(chain, quoted_at=chain.quoted_at - HOUR_S)), moved, now, []).gate == NOT_YET


@pytest.mark.parametrize("feed", ["indicative", "practice"])
@pytest.mark.parametrize("jump", [0.99, 1.01])
async def test_seeing_only_the_spot_or_only_the_quotes_earns_no_edge(desk, feed, jump):
    now, was = desk.clock.now(), spot(desk)
    board = Board(replace(desk.market.chain("BRDX", NEXT_FRIDAY, now), feed=feed))
    priced, claim = price(board, Spot(was * jump, now), now, []), view(desk).claim
    low, high = sorted(each.probability(claim) for each in (priced.market, priced.on_spot))
    assert high - low > 0.08

    def thesis_at(p):
        return registered(desk.book, now, view(desk, probability=p), priced, 0).thesis

    assert [thesis_at(p).odds_ratio for p in (low, (low + high) / 2, high)] == pytest.approx([1, 1, 1])
    assert thesis_at(0.9).market_probability == pytest.approx(high)
    assert thesis_at(0.1).market_probability == pytest.approx(1 - low)


def only(chain, keep):
    arrays = {
        name: rows[keep] for name in chain.__dataclass_fields__ if np.ndim(rows := getattr(chain, name))
    }
    return replace(chain, **arrays)


async def test_a_claim_beyond_the_quoted_strikes_or_on_an_empty_chain_is_refused(desk):
    was, whole = spot(desk), desk.market.chain("BRDX", NEXT_FRIDAY, desk.clock.now())
    desk.market.chain = lambda *_: only(whole, whole.strike < was * 1.02)
    assert "no quote prices" in (await propose(desk, claim=Claim("above", was * 1.025))).text
    desk.clock.at += 1
    desk.market.chain = lambda *_: only(whole, whole.strike < 0)
    assert "too thin" in (await propose(desk)).text and not desk.book.theses


async def test_quotes_that_never_come_show_in_health_and_the_proposal_expires(tmp_path):
    market = Wire()
    async with quiet(tmp_path, market) as desk:
        market.chain = lambda *_: None
        assert "could not be read" in (await propose(desk)).text
        await desk.run(4 * HOUR_S)
        assert {s.name: s.state for s in assess(desk.book, desk.book.at)}["inbox"] == "EMPTY"
        await desk.run(DAY_S)
        assert "waited in vain" in desk.book.desk.dropped[-1].reason and not desk.book.desk.parked


async def test_a_thesis_that_nobody_decides_expires_and_is_still_scored(desk):
    await desk.obey(Pause())
    reply = await propose(desk)
    await desk.run(2 * DAY_S)
    assert desk.book.theses[reply.id].status == "expired" and reply.id in desk.book.record.open


async def test_the_most_promising_thesis_is_decided_first(desk):
    for name, p in (("BRDX", 0.6), ("VYRD", 0.9), ("JUNQ", 0.75)):
        await propose(desk, name, probability=p)
    await cycle(desk)
    assert [each.underlying for each in desk.book.decisions.values()] == ["VYRD", "JUNQ", "BRDX"]


async def test_a_client_cannot_trade_by_proposing(desk):
    reply = await propose(desk, author="mcp/client")
    await desk.run(HOUR_S)
    assert reply.id in desk.book.record.open and not desk.book.decisions


async def test_the_inbox_refuses_past_its_limits(desk, monkeypatch):
    for n in range(51):
        reply = await propose(desk, claim=Claim("above", 400 + n), zone=Zone(300, 310, 290))
    assert "50 proposals" in reply.text
    monkeypatch.setattr("trdrbot.engine.desk.registration.MAX_OPEN", 1)
    assert (await propose(desk)).ok and "already open" in (await propose(desk, "VYRD")).text


async def test_an_earnings_override_reaches_the_entry_gate(tmp_path):
    settings = Settings(desk=DeskSettings(earnings={"BRDX": FRIDAY, "VYRD": date(2026, 1, 1)}))
    async with rig(tmp_path, market=Wire(), settings=settings) as desk:
        hush(desk)
        await desk.run(HOUR_S)
        assert desk.engine.desk.earnings("BRDX") == FRIDAY and desk.engine.desk.earnings("VYRD") is None
        reply = await propose(desk, expiry=NEXT_FRIDAY)
        decision = await desk.engine.floor.decide(reply.id, Answer(by="operator", take=True))
        assert decision.refusal.gate == "events"
