import os

import pytest

from tests.desk.bench import propose
from tests.rig import rig
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.desk import Consulted, ProposalDropped
from trdrbot.engine.terms.sessions import HOUR_S
from trdrbot.settings import Settings


@pytest.mark.slow
async def test_a_real_local_model_drives_a_practice_day(tmp_path, monkeypatch):
    if not (url := os.environ.get("TRDRBOT_TEST_LLAMA")):
        pytest.skip("set TRDRBOT_TEST_LLAMA to the address of a llama-server")
    # On a CPU, trying a failed source again each hour would be most of the run.
    monkeypatch.setattr("trdrbot.engine.desk.sources.turns.RETRY_S", 24 * HOUR_S)
    market = GeneratedMarket(1, 0.5)
    model = Endpoint("local", url, "llama.cpp", max_tokens=300, timeout_s=900)
    desk_settings = DeskSettings(
        models=(model,), models_in_simulation=True, discovery_minutes=480, blocklist=market.underlyings[3:]
    )
    async with rig(tmp_path, market=market, settings=Settings(desk=desk_settings)) as desk:
        await desk.run(HOUR_S)
        # The trader gets a sound thesis even if the model's own are all refused.
        await propose(desk)
        await desk.run(6 * HOUR_S)
        asked, decided, dropped = [await desk.events(kind) for kind in (Consulted, Decided, ProposalDropped)]
    for each in asked:
        print(
            each.seat,
            [(c.failure, c.detail, c.prompt_tokens, c.output_tokens) for c in each.calls],
            each.reply,
        )
        last = each.calls[-1]
        assert each.reply if last.failure is None else last.detail and not each.reply
        assert last.failure in (None, "truncated", "refused", "invalid", "invented")
    print(
        [(each.decision.outcome, each.decision.reason) for each in decided], [each.reason for each in dropped]
    )
    assert {"research", "trader"} <= {each.seat for each in asked}
    assert decided and all(each.decision.reason for each in decided) and all(each.reason for each in dropped)
    assert desk.book.risk_usd() <= 0.05 * desk.book.account.equity
