import asyncio
import json
from datetime import date

import pytest

from benchmarks.brief import CHARS_A_TOKEN, crowded_cycle, prompt_of
from tests.desk.bench import (
    Wire,
    brief_of,
    cycle,
    hold,
    modelled,
    numbers,
    propose,
    quiet,
    room,
    spot,
    stand_back,
)
from tests.models.stand_in import REFUSED, TRUNCATED, StandIn, error
from trdrbot.engine.book.decisions import Answer
from trdrbot.engine.commands import Pause
from trdrbot.engine.desk import replies
from trdrbot.engine.desk.settings import DeskSettings, SeatSettings
from trdrbot.engine.events.desk import Consulted, TighteningRefused
from trdrbot.engine.health import assess
from trdrbot.engine.terms.exits import ExitRules
from trdrbot.engine.terms.sessions import HOUR_S
from trdrbot.settings import Settings


def take(strikes=(490, 495), cool_off=None, **changes):
    def reply(body):
        if not numbers("Thesis", body):
            return stand_back(body)
        spreads = [
            [{"ratio": ratio, "right": right, "strike": k} for ratio, k in zip((1, -1), strikes, strict=True)]
            for right in "CP"
        ]
        answer = {"reason": "agreed", "answer": "take", "structures": spreads, "exits": {"stop_pct": 50}}
        answers = [{"thesis": n, **answer, **changes} for n in numbers("Thesis", body)]
        return {"answers": answers, "cool_off": cool_off}

    return reply


async def decided(folder, *script):
    with StandIn(*script) as api:
        async with quiet(folder, settings=modelled(api, "trader")) as desk:
            await propose(desk)
            await cycle(desk)
            await desk.run(5 * 60)
            return desk.book, api


async def test_a_model_takes_a_thesis_and_code_sizes_it(tmp_path):
    book, api = await decided(tmp_path, take())
    [decision], [position] = book.decisions.values(), book.positions.values()
    assert (decision.outcome, decision.by) == ("traded", "trader/claude-sonnet-5-6")
    assert position.rules == ExitRules(stop_pct=50) and 0 < position.risk_usd <= 1000
    assert "There is no prior thesis." in brief_of(api.bodies[0]) and book.desk.spend_usd > 0


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (TRUNCATED, "truncated"),
        (REFUSED, "refused"),
        (take(strikes=(490, 493.5)), "invented"),
        (take(thesis=99), "invented"),
        (take(quantity=500), "invalid"),
        (take(exits={"stop_pct": 0.5}), "invalid"),
        (take(structures=[[{"ratio": 1, "right": "C", "strike": k}] for k in (490, 495)]), "invalid"),
        (take(cool_off={"minutes": 241, "reason": "stop for good"}), "invalid"),
        (error(529), "unavailable"),
    ],
)
async def test_a_bad_answer_is_retried_once_and_fails_by_name(tmp_path, reply, failure):
    book, api = await decided(tmp_path, reply)
    [decision] = book.decisions.values()
    assert decision.outcome == "failed" and decision.reason.startswith(failure)
    assert len(api.requests) == 2 and not book.counts.get("orders")


async def test_a_bad_key_is_three_failures_and_never_a_decline(tmp_path):
    with StandIn(error(401)) as api:
        async with quiet(tmp_path, settings=modelled(api, "trader")) as desk:
            await propose(desk)
            await desk.run(2 * HOUR_S)
    assert [each.outcome for each in desk.book.decisions.values()] == ["failed"] * 3
    assert {s.name: s.state for s in assess(desk.book, desk.book.at)}["seat/trader"] == "FAILED"


async def test_a_seat_falls_back_down_its_chain(tmp_path):
    with StandIn(error(529)) as first, StandIn(stand_back) as second:
        seats = SeatSettings(trader=(first.endpoint(), second.endpoint(model="claude-haiku-5-5")))
        settings = Settings(desk=DeskSettings(models="rules", seats=seats, models_in_simulation=True))
        async with quiet(tmp_path, settings=settings) as desk:
            await propose(desk)
            await cycle(desk)
    assert [(d.outcome, d.by) for d in desk.book.decisions.values()] == [
        ("declined", "trader/claude-haiku-5-5")
    ]


@pytest.mark.parametrize("p", [0.68, 0.95])
async def test_the_traders_own_probability_is_a_restatement_under_its_name(tmp_path, p):
    book, _ = await decided(tmp_path, take(probability=p))
    first, own = book.theses.values()
    assert (first.status, own.status, own.thesis.restates) == ("superseded", "held", first.thesis.id)
    assert (own.thesis.stated.author, own.thesis.stated.probability) == ("trader/claude-sonnet-5-6", p)
    assert own.odds_ratio == pytest.approx(min(first.odds_ratio, own.thesis.odds_ratio))


async def test_a_take_with_no_edge_of_its_own_is_a_decline(tmp_path):
    book, _ = await decided(tmp_path, take(probability=0.3))
    assert [each.outcome for each in book.decisions.values()] == ["declined"]


async def test_a_cool_off_holds_every_entry_and_then_ends(tmp_path):
    with StandIn(take(cool_off={"minutes": 60, "reason": "disorderly"}), stand_back) as api:
        async with quiet(tmp_path, settings=modelled(api, "trader")) as desk:
            await propose(desk)
            await cycle(desk)
            await desk.run(55 * 60)
            assert len(api.requests) == 1 and not desk.book.decisions
            await desk.run(20 * 60)
            assert len(api.requests) == 2 and desk.book.decisions


async def test_an_answer_that_arrives_after_a_pause_opens_nothing(tmp_path):
    loop, running = asyncio.get_running_loop(), []

    def pause_then_take(body):
        asyncio.run_coroutine_threadsafe(running[0].obey(Pause()), loop).result()
        return take()(body)

    with StandIn(pause_then_take) as api:
        async with quiet(tmp_path, settings=modelled(api, "trader")) as desk:
            running.append(desk)
            reply = await propose(desk)
            await cycle(desk)
    assert desk.book.theses[reply.id].status == "waiting" and not desk.book.decisions


async def test_the_prefix_is_identical_between_cycles_and_is_cached(tmp_path):
    with StandIn(stand_back) as api:
        async with quiet(tmp_path, settings=modelled(api, "trader")) as desk:
            for name in ("BRDX", "VYRD"):
                await propose(desk, name)
                await desk.run(15 * 60)
            asked = await desk.events(Consulted)
    first, second = (json.dumps([body["system"], body["output_config"]]) for body in api.bodies)
    assert first == second and all(len(body["messages"]) == 1 for body in api.bodies)
    assert asked[0].prompt == asked[1].prompt != "rules"
    assert desk.book.pulses["prompt cache"].produced == 1


async def test_a_crowded_cycle_fits_its_tokens(tmp_path):
    keeper, trader = await crowded_cycle(tmp_path)
    assert len(numbers("Position", keeper)) == len(numbers("Thesis", trader)) == 10
    assert "Prior thesis, held: above" in brief_of(trader)
    assert len(prompt_of(keeper) + prompt_of(trader)) / CHARS_A_TOKEN <= 11_000


async def test_the_trader_is_told_the_horizon_and_the_keeper_of_earnings_ahead(tmp_path):
    settings = Settings(desk=DeskSettings(earnings={"BRDX": date(2027, 1, 12)}))
    async with quiet(tmp_path, settings=settings) as desk:
        await hold(desk, names_earnings=True)
        await propose(desk, "VYRD")
        await cycle(desk)
        briefs = {each.seat: each.brief for each in await desk.events(Consulted)}
    assert "9 sessions to the horizon." in briefs["trader"]
    assert "Earnings 2027-01-12, before expiry." in briefs["keeper"]


async def kept(folder, action):
    with StandIn(lambda body: {"actions": [{"position": numbers("Position", body)[0], **action}]}) as api:
        async with quiet(folder, settings=modelled(api, "keeper")) as desk:
            reply = await propose(desk)
            await desk.engine.floor.decide(
                reply.id, Answer(by="operator", take=True, rules=ExitRules(stop_pct=60))
            )
            await desk.run(9 * 60)
            return desk, await desk.events(TighteningRefused)


async def test_the_keeper_tightens_by_a_share_of_the_distance(tmp_path):
    desk, _ = await kept(room(tmp_path, "a"), {"action": "tighten", "stop": "premium", "closer_pct": 50})
    assert [each.rules.stop_pct for each in desk.book.positions.values()] == [30]
    desk, _ = await kept(room(tmp_path, "b"), {"action": "tighten", "stop": "below", "closer_pct": 50})
    [position] = desk.book.positions.values()
    assert position.rules.below == pytest.approx(spot(desk) * 0.95, rel=0.005)


@pytest.mark.parametrize(("stop", "closer_pct"), [("premium", -50), ("above", 50)])
async def test_the_keeper_cannot_loosen_or_tighten_what_is_not_there(tmp_path, stop, closer_pct):
    desk, refused = await kept(tmp_path, {"action": "tighten", "stop": stop, "closer_pct": closer_pct})
    assert [each.rules for each in desk.book.positions.values()] == [ExitRules(stop_pct=60)]
    assert refused or desk.book.pulses["seat/keeper"].error.startswith("invalid")


async def test_the_keeper_closes_and_says_what_stopped_being_true(tmp_path):
    desk, _ = await kept(tmp_path, {"action": "close", "no_longer_true": "breadth \x1b[31mnarrowed"})
    [position] = desk.book.closed.values()
    assert position.closing == "keeper" and position.closing_note.endswith("breadth narrowed")


def fields_of(model):
    schema = model.model_json_schema()
    return {name for part in (schema, *schema.get("$defs", {}).values()) for name in part["properties"]}


def test_what_a_seat_may_not_do_is_absent_from_its_schema():
    money = {"price", "limit", "quantity", "size", "contracts", "lots"}
    for source in (replies.Outlook, replies.WriteUp, replies.Musing, replies.Restatement):
        assert not fields_of(source) & (money | {"strike", "structures", "exits", "position"})
    assert not fields_of(replies.Answers) & (money | {"position"})
    assert fields_of(replies.Actions) == {
        "actions",
        "position",
        "action",
        "stop",
        "closer_pct",
        "no_longer_true",
    }
    assert fields_of(replies.PostMortem) == {"what_happened", "lesson"}


@pytest.mark.parametrize(("starts", "marked"), [(date(2026, 1, 5), True), (date(2027, 1, 4), False)])
async def test_a_run_before_a_models_cut_off_is_marked(tmp_path, starts, marked):
    with StandIn({"theses": [], "regime": "calm", "desk_note": ""}) as api:
        models = (api.endpoint(model="claude-sonnet-5-5"),)
        settings = Settings(desk=DeskSettings(models=models, models_in_simulation=True))
        async with quiet(tmp_path, Wire(starts=starts), settings=settings) as desk:
            await cycle(desk, "research")
    assert desk.book.desk.hindsight == ["claude-sonnet-5-5"] * marked
