"""`trdrbot run`."""

from trdrbot.commands.common import BrokerName
from trdrbot.commands.options import desk, vendor
from trdrbot.engine.feeds.vendor.hints import Hints
lazy from trdrbot.hosting.headless import run_service
lazy from trdrbot.hosting.live import confirm
lazy from trdrbot.hosting.setup import load_setup


@vendor.takes_hints
def run(
    broker: desk.Broker = BrokerName.practice,
    data: desk.Data = None,
    seed: desk.Seed = None,
    edge: desk.Edge = None,
    speed: desk.Speed = None,
    bars: vendor.BarFiles = None,
    headlines: vendor.HeadlineFiles = None,
    *,
    hints: Hints,
) -> None:
    """Run the engine with no screen, printing what it does. Ctrl-C or SIGTERM stops it."""
    plan = desk.plan_from(broker, (data, bars, headlines), hints, seed, edge, speed)
    setup = load_setup(plan)
    if plan.venue == "live":
        confirm(plan, setup)
    run_service(plan, setup)
