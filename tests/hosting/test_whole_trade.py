"""`trdrbot run --broker paper`, through the real anthropic SDK, alpaca-mcp-server and apprise, all on loopback."""

import json
import signal
from datetime import date

from tests.alpaca import face
from tests.hosting.paper import EXPIRY, NAME
from tests.hosting.processes import alive, events_of, hosts_of, trdrbot, until
from tests.models import stand_in
from tests.models.loopback import Loopback
from trdrbot.engine.events.scoring import PositionJudged
from trdrbot.engine.terms.sessions import moment
from trdrbot.hosting import standby

TOKEN = "a-token-in-a-url"


def test_from_thesis_to_verdict(paper, start):
    paper.face.validate = True
    with Loopback(lambda _: {}) as phone:
        alerts = f'urls = ["{phone.url.replace("http", "json")}/{TOKEN}"]\nheartbeat_url = "{phone.url}/ping"'
        paper.configure(more=f"[alerts]\n{alerts}")
        service = start.service("--broker", "paper")
        paper.fill_entry()
        paper.step_until(lambda: paper.book.positions and not paper.book.intents, "the entry's fill")
        [position] = paper.book.positions.values()
        assert position.thesis.stated.author.startswith("research/claude")
        assert paper.at_broker == position.holdings
        until(lambda: any(request.path == "/ping" for request in phone.requests), "a heartbeat")

        # The trader's own exit rule: out with eight days left.
        paper.skip_to(moment(date(2027, 1, 7), 15))
        paper.step_until(lambda: not paper.book.positions, "the exit's fill")
        assert paper.book.closed[position.id].closing == "time"
        assert paper.at_broker == {}

        paper.skip_to(settled := moment(EXPIRY, 17))
        [judged] = until(lambda: events_of(paper.journal, PositionJudged), "the verdict")
        second = standby.on_duty(paper.journal)
        service.send_signal(signal.SIGTERM)
        assert service.wait(60) == 0

    exchange = paper.face.routes.exchange
    view_held = exchange.market.official_close(NAME, EXPIRY, settled) > position.thesis.stated.claim.level
    profit_usd = exchange.account().equity - 100_000
    verdicts = {(1, 1): "earned", (1, 0): "structure wrong", (0, 1): "lucky", (0, 0): "view wrong"}
    assert judged.verdict == verdicts[view_held, profit_usd > 0]
    assert abs(judged.pnl_usd - profit_usd) < 0.01
    assert not paper.face.violations
    assert json.loads(trdrbot("replay", "--verify", "--json").stdout)["ok"]

    told = "\n".join(request.body["message"] for request in phone.requests if request.body)
    assert told.count(" fill: ") == 2
    assert all(f" {topic}: " in told for topic in ("exit", "day", "engine"))
    assert all(f" {topic} " in service.printed() for topic in ("inbox", "decide", "fill", "exit", "score"))
    until(lambda: not alive(second), "the standby's end")
    assert hosts_of(paper.journal) == [service.pid]
    written = b"".join(file.read_bytes() for file in paper.journal.parent.rglob("*") if file.is_file())
    for secret in (face.KEY, face.SECRET, stand_in.KEY, TOKEN):
        assert secret.encode() not in written + service.printed().encode()
