"""Tell the operator what matters through apprise, and tell an outside monitor that ticks are succeeding."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pydantic import SecretStr

from trdrbot.engine.book.state import Line
from trdrbot.engine.health import BAD, assess
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.sessions import exchange_time
from trdrbot.engine.terms.text import one_line
from trdrbot.hosting.courier import Courier, Undelivered
from trdrbot.settings import AlertSettings

if TYPE_CHECKING:
    from apprise import NotifyBase

TOPICS = frozenset({"fill", "exit", "reconcile", "halt", "alert", "day", "engine"})
PING_S = 10.0


class Alerts:
    def __init__(self, ledger: Ledger, settings: AlertSettings) -> None:
        self._ledger = ledger
        self._notifier = self._heartbeat = None
        if settings.urls:
            title = f"trdrbot {ledger.book.venue}"
            self._notifier = Courier("notifier", ledger, partial(notify, settings.urls, title))
            ledger.listeners.append(self._hear)
        if url := settings.heartbeat_url:
            self._heartbeat = Courier("heartbeat", ledger, lambda _: ping(url))
        for name, courier in (("notifier", self._notifier), ("heartbeat", self._heartbeat)):
            if not courier:
                ledger.alert(name, None)
        self._couriers = [courier for courier in (self._notifier, self._heartbeat) if courier]
        self._pinged_tick = ledger.book.ticks
        # What was already bad is not news, however often a console comes and goes.
        self._bad = self._bad_health()
        self._told: set[str] = set()
        self._tickets = set(ledger.book.tickets)

    def say(self, text: str) -> None:
        if self._notifier:
            self._notifier.send(one_line(text))

    def watch(self) -> None:
        book = self._ledger.book
        for courier in self._couriers:
            courier.report()
        if self._heartbeat and book.ticks != self._pinged_tick:
            self._pinged_tick = book.ticks
            if not book.doubt and not book.alerts.keys() & {"tick", "executor", "journal"}:
                self._heartbeat.send("")
        if self._notifier:
            self._tell_health()
            self._tell_tickets()

    async def close(self) -> None:
        for courier in self._couriers:
            await courier.close()

    def _hear(self, line: Line) -> None:
        if line.topic in TOPICS:
            self.say(f"{exchange_time(line.at):%H:%M} {line.topic}: {line.text}")

    def _tell_tickets(self) -> None:
        book = self._ledger.book
        for number, ticket in book.tickets.items():
            if ticket.held_for == "operator" and number not in self._tickets:
                self.say(f"to approve: #{number} {book.decisions[number].reason}")
        self._tickets = set(book.tickets)

    def _tell_health(self) -> None:
        bad = self._bad_health()
        for name, (state, cause) in bad.items():
            if name not in self._bad or self._bad[name][0] != state:
                self.say(f"health: {name} is {state}: {cause}")
                self._told.add(name)
        for name in sorted(self._told - bad.keys()):
            self.say(f"health: {name} has recovered")
            self._told.remove(name)
        self._bad = bad

    def _bad_health(self) -> dict[str, tuple[str, str]]:
        """Without alerts, which are told as they are raised."""
        book = self._ledger.book
        return {
            each.name: (each.state, each.cause)
            for each in assess(book, self._ledger.now())
            if each.state in BAD and each.name.removeprefix("alert/") not in book.alerts
        }


def tell_unguarded(settings: AlertSettings, venue: str, failure: str) -> bool:
    """From a standby whose engine will not start, and so has no journal to alert in. Whether it was sent."""
    text = one_line(
        f"Nothing guards positions: the standby cannot start its engine, and keeps trying: {failure}"
    )
    try:
        notify(settings.urls, f"trdrbot {venue}", [text])
    except Exception:  # nothing may stop the next try
        return False
    return True


def receiver(url: SecretStr) -> "NotifyBase | None":
    import apprise

    # Its warnings quote parts of URLs.
    logging.getLogger("apprise").disabled = True
    return apprise.Apprise.instantiate(url.get_secret_value())


def notify(urls: Sequence[SecretStr], title: str, texts: list[str]) -> None:
    import apprise

    faults = []
    for number, url in enumerate(urls, 1):
        if (found := receiver(url)) is None:
            faults.append(f"alert URL {number} is not one that apprise knows")
        elif not apprise.Apprise(found).notify(
            "\n".join(texts), title, body_format=apprise.NotifyFormat.TEXT
        ):
            faults.append(f"alert URL {number} did not take the message")
    if faults:
        raise Undelivered("; ".join(faults))


def ping(url: SecretStr) -> None:
    import httpx2

    with httpx2.stream("GET", url.get_secret_value(), timeout=PING_S) as response:
        if not response.is_success:
            raise Undelivered(f"its URL answered {response.status_code}")
