"""What a real account's engine keeps around it: a standby to follow it, and alerts to the operator."""

import asyncio
import logging
import pickle
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.scheduler import Scheduler
from trdrbot.hosting import standby
from trdrbot.hosting.alerts import Alerts
from trdrbot.hosting.setup import Setup
from trdrbot.wiring.account import BoundBroker
from trdrbot.wiring.plan import Plan

WATCH_S = 2.0
# An engine that fails as soon as it starts is followed by its standby, and that by its own: not too quickly.
AFTER_FAILURE_S = 5.0

log = logging.getLogger(__name__)


@asynccontextmanager
async def guarded(
    plan: Plan, setup: Setup, scheduler: Scheduler, fail: Callable[[Exception], None]
) -> AsyncIterator[None]:
    ledger, broker = scheduler.engine.ledger, scheduler.engine.broker
    assert isinstance(broker, BoundBroker)
    # Before relieving the last owner's standby, so that a start with the wrong keys falls back on it.
    with suppress(BrokerError):
        await broker.identify()
    if broker.refusal:
        raise broker.refusal
    second = _Second(plan, setup, ledger)
    second.post()
    alerts = Alerts(ledger, setup.settings.alerts)

    async def watch() -> None:
        while not broker.refusal:
            second.keep()
            alerts.watch()
            await asyncio.sleep(WATCH_S)
        # A standby would have the same keys.
        standby.dismiss(plan.journal)
        alerts.say(f"The engine has stopped: {broker.refusal}")
        fail(broker.refusal)

    watching = asyncio.create_task(watch())
    try:
        yield
    except Exception as error:
        if not broker.refusal:
            alerts.say(f"The engine failed with {type(error).__name__}, and its standby is taking over")
            await asyncio.sleep(AFTER_FAILURE_S)
        raise
    finally:
        watching.cancel()
        await alerts.close()


class _Second:
    """This engine's standby."""

    def __init__(self, plan: Plan, setup: Setup, ledger: Ledger) -> None:
        self._journal, self._ledger = plan.journal, ledger
        self._orders = pickle.dumps((plan, setup))
        self._process: subprocess.Popen[bytes] | None = None

    def post(self) -> None:
        try:
            self._process = standby.post(self._journal, self._orders)
            self._ledger.alert("standby", None)
        except OSError as error:
            self._process = None
            text = f"no standby could be started ({error.strerror}): if this process ends, nothing guards positions"
            self._ledger.alert("standby", text)

    def keep(self) -> None:
        """Replace one that has died, unless a stop dismissed it."""
        died = self._process and self._process.poll() is not None
        if (not self._process or (died and standby.on_duty(self._journal))) and self._ledger.book.running:
            log.warning("the standby is gone, so another is posted")
            self.post()
