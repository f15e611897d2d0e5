"""Running a source, and when it next has a turn."""

from trdrbot.engine.broker.port import BrokerError
from trdrbot.engine.desk.office import Office
from trdrbot.engine.desk.sources import discovery, muse, research
from trdrbot.engine.desk.sources.ideas import Yield
from trdrbot.engine.desk.wakes import CYCLE_S, next_cycle, next_morning
from trdrbot.engine.events.control import Ran
from trdrbot.engine.events.desk import TurnTaken
from trdrbot.engine.terms.sessions import HOUR_S, MINUTE_S, next_session
from trdrbot.engine.terms.text import one_line

# In the order that they run: of two theses on one close, the first is the one that is scored.
SOURCES = {"research": research.run, "discovery": discovery.run, "muse": muse.run}
RETRY_S = HOUR_S


async def take_turn(office: Office, name: str) -> None:
    ledger, began = office.ledger, office.ledger.now()
    try:
        result = await SOURCES[name](office)
    except BrokerError as error:
        result = Yield(1, 0, one_line(f"the market could not be read: {error}"))
    if name == "discovery" or result.error:
        pause_s = RETRY_S if name != "discovery" else office.settings.discovery_minutes * MINUTE_S
        next_at = next_cycle(began + pause_s - CYCLE_S)
    else:
        next_at = next_morning(began)
    ledger.record(TurnTaken(name, next_at))
    # A simulated clock skips the cycle before the open.
    due_by = max(next_at, next_session(next_at).opens)
    ledger.record(Ran(f"source/{name}", *result, due_by))
