import asyncio
import json

import pytest
from typer.testing import CliRunner

from tests.desk.bench import Wire, cycle, headline, modelled, propose, quiet, spot, stand_back
from tests.models.stand_in import TRUNCATED, StandIn
from trdrbot import cli
from trdrbot.engine.terms.refusal import BadInput
from trdrbot.engine.terms.thesis import Claim, Zone


def run(*arguments):
    arguments = [str(each) for each in arguments]
    return CliRunner().invoke(cli.build(arguments), arguments, catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    async def write(folder):
        market = Wire(headline("[red]Broadacre[/] wins", "BRDX"), headline("Wexfold wins", "WXFD"))
        with StandIn(TRUNCATED, stand_back) as api:
            async with quiet(folder, market, settings=modelled(api, "trader")) as desk:
                for source in ("discovery", "research", "muse"):
                    await cycle(desk, source)
                await propose(desk, claim=Claim("between", 495, 495), prompt="abc", reason="[red]x[/]")
                await propose(desk, "VYRD", zone=Zone(99, 101, 90), prompt="abc")
                assert spot(desk, "VYRD") > 101
                await desk.ledger.commit()
        return folder / "journal.db"

    return asyncio.run(write(tmp_path_factory.mktemp("desk")))


def test_usage_shows_spend_cached_share_and_widths(journal):
    found = json.loads(run("usage", "--journal", journal, "--json"))
    [trader] = [row for row in found["seats"] if row["seat"] == "trader"]
    assert trader["calls"] == trader["questions"] + 1 and trader["failed"] == 1
    assert 0 < trader["cached_share"] < 1 and trader["cost_usd"] == pytest.approx(found["total_usd"])
    assert found["today_usd"] == found["total_usd"] > 0
    [collapsed] = [row for row in found["prompts"] if row["prompt"] == "abc"]
    assert (collapsed["band_pct"], collapsed["zone_pct"]) == (0, 2)
    assert "claude-sonnet-5-6" in run("usage", "--journal", journal)


def test_sources_shows_the_funnel_and_each_rejection(journal):
    found = json.loads(run("sources", "discovery", "--journal", journal, "--json"))
    assert found.keys() == {"discovery", "parked", "dropped"}
    assert found["discovery"]["funnel"]["proposed"] == 1 < found["discovery"]["funnel"]["nominated"]
    text = run("sources", "--journal", journal)
    for shown in ("RESEARCH", "Desk note", "WXFD", "unknown", "The sceptic", "waits for 99-101", "no width"):
        assert shown in text


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (("sources", "--run"), "needs a source"),
        (("sources", "muse", "--run"), "no engine is running"),
        (("propose", "SPY to the moon"), "needs an expiry"),
        (("propose", "BRDX above 490 by friday 62% wrong below 480 because so"), "no engine is running"),
    ],
)
def test_what_cannot_be_sent_says_why(journal, arguments, why):
    with pytest.raises(BadInput, match=why):
        run(*arguments, "--journal", journal)
