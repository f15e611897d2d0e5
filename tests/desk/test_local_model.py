import os
from collections import Counter

import pytest

from tests.desk.bench import MONDAY, Wire, headline, hold, propose
from tests.rig import rig
from trdrbot.engine.desk.models.endpoint import Endpoint
from trdrbot.engine.desk.settings import DeskSettings
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.desk import Consulted, ProposalDropped, ThesisRegistered
from trdrbot.engine.terms.sessions import HOUR_S, next_session
from trdrbot.settings import Settings


@pytest.mark.slow
async def test_a_real_local_model_drives_a_practice_day(tmp_path, monkeypatch):
    if not (url := os.environ.get("TRDRBOT_TEST_LLAMA")):
        pytest.skip("set TRDRBOT_TEST_LLAMA to the address of a llama-server")
    # On a CPU, trying a failed source or thesis again later would be most of the run.
    monkeypatch.setattr("trdrbot.engine.desk.sources.turns.RETRY_S", 24 * HOUR_S)
    monkeypatch.setattr("trdrbot.engine.events.deciding.MAX_FAILURES", 1)
    market = Wire()
    index, _, share = market.underlyings[:3]
    others = tuple(name for name in market.underlyings if name not in (index, share))
    market.news.append(headline(f"{share} raises its outlook for the year", share))
    model = Endpoint("local", url, "llama.cpp", max_tokens=480, timeout_s=600)
    seats = DeskSettings(models=(model,), models_in_simulation=True, discovery_minutes=480, blocklist=others)
    async with rig(tmp_path, market=market, settings=Settings(desk=seats)) as desk:
        closes = next_session(desk.clock.now()).closes
        await desk.run(HOUR_S)
        # The keeper gets a position and the trader a sound thesis, even if the model's own are all refused.
        await hold(desk, index)
        assert (await propose(desk, share)).ok
        await desk.run(closes - desk.clock.now())
        asked, decided, dropped, theses = [
            await desk.events(kind) for kind in (Consulted, Decided, ProposalDropped, ThesisRegistered)
        ]
    for each in asked:
        for call in each.calls:
            print(each.seat, call.failure or "valid", call.detail, call.prompt_tokens, call.reply)
        last = each.calls[-1]
        assert each.reply if last.failure is None else last.detail and not each.reply
        assert last.failure in (None, "truncated", "refused", "invalid", "invented")
    print("replies", Counter(call.failure or "valid" for each in asked for call in each.calls))
    print("decisions", [(each.decision.by, each.decision.outcome, each.decision.reason) for each in decided])
    print("registered", [each.thesis.stated.author for each in theses])
    print("dropped", [each.reason for each in dropped])

    assert {"research", "discovery", "muse", "trader", "keeper"} <= {each.seat for each in asked}
    assert any(each.decision.by == "trader/local" for each in decided)
    assert all(each.decision.reason for each in decided) and all(each.reason for each in dropped)
    assert all(entry.status != "waiting" for entry in desk.book.theses.values())
    assert desk.clock.now() >= closes and desk.book.desk.spend_day == MONDAY
    assert desk.book.risk_usd() <= 0.05 * desk.book.account.equity
