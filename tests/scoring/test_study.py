"""A reduced, seeded study. The limits on luck are tested at full size under `-m slow`."""

import json

import numpy as np
import pytest

from tests.command_line import run
from trdrbot.commands.study import study as command
from trdrbot.study.agents import AGENTS
from trdrbot.study.findings import beats_coin, study


@pytest.fixture(scope="module", params=[24, pytest.param(1000, marks=pytest.mark.slow)])
def found(request):
    return study(request.param, 250, 0, 1, lambda done, total: None)


def agent(found, name):
    return next(agent for agent in found.agents if agent.name == name)


def test_luck_seldom_earns_size(found):
    unskilled = [agent.policies[0] for agent in found.agents if not agent.skilled]
    assert np.mean([ours.scale.value for ours in unskilled]) <= 0.10
    assert np.mean([ours.mature.value for ours in unskilled]) <= 0.05
    # A few runs can only fail to refute each agent's limit; the full study must meet it.
    figure = "value" if found.runs >= 1000 else "low"
    for ours in unskilled:
        assert getattr(ours.scale, figure) <= 0.10
        assert getattr(ours.mature, figure) <= 0.05
    assert agent(found, "coin saying 90%").trust < 0.15


def test_skill_does(found):
    sixty, seventy = agent(found, "true 60%"), agent(found, "true 70%")
    assert sixty.policies[0].mature.value >= 0.95
    assert sixty.policies[0].days_to_mature <= 140
    assert seventy.policies[0].days_to_mature <= 65
    assert seventy.trust > 0.85


def test_lost_skill_loses_the_top_tier_for_good(found):
    ours = agent(found, "true 70%, then a coin").policies[0]
    assert ours.days_to_leave <= 60
    assert ours.mature_at_end.value <= (0.05 if found.runs >= 1000 else 0.15)
    assert agent(found, "true 60%").policies[0].mature_at_end.value >= 0.8


def test_the_other_policies_promote_a_coin_and_pay_for_it(found):
    ours, no_evidence, on_profit = agent(found, "coin saying 60%").policies
    assert no_evidence.mature.value == 1
    assert on_profit.scale.value > 0.25
    assert ours.drawdown < min(no_evidence.drawdown, on_profit.drawdown)


@pytest.mark.parametrize("simulated", AGENTS, ids=lambda agent: agent.name)
def test_each_agents_claims_hold_as_often_as_it_is_said(simulated):
    held = simulated.luck(simulated, np.random.default_rng(0), 40_000)
    assert held.mean() == pytest.approx(simulated.chances(40_000).mean(), abs=0.015)


def test_twenty_trades_settle_little():
    rng = np.random.default_rng(0)
    simulated = (rng.binomial(20, 0.6, 200_000) > rng.binomial(20, 0.5, 200_000)).mean()
    assert beats_coin(0.6, 20) == pytest.approx(simulated, abs=0.005)


def test_the_command_gives_one_answer_however_many_processes_share_it():
    small = ("--runs", 2, "--days", 30)
    alone = json.loads(run(command, *small, "--workers", 1, "--json"))
    assert json.loads(run(command, *small, "--workers", 2, "--json")) == alone
    assert (
        json.loads(run(command, *small, "--workers", 1, "--json", "--seed", 1))["agents"] != alone["agents"]
    )
    text = run(command, *small, "--workers", 1)
    assert "69%" in text
    assert max(map(len, text.splitlines())) <= 80
