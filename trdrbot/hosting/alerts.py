"""Tell the operator what matters through apprise, and tell an outside monitor that ticks are succeeding."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from pydantic import SecretStr
lazy import apprise
lazy import httpx2
lazy from apprise import NotifyBase

from trdrbot.engine.book.state import Line
from trdrbot.engine.events.control import Ran
from trdrbot.engine.health import BAD, assess
from trdrbot.engine.ledger import Ledger
from trdrbot.engine.terms.sessions import HOUR_S, exchange_time
from trdrbot.engine.terms.text import one_line
from trdrbot.hosting.courier import Courier, Undelivered
from trdrbot.settings import AlertSettings

TOPICS = frozenset({"fill", "exit", "reconcile", "halt", "alert", "day", "engine"})
PING_S = 10.0
# Long enough for a network to come back. A message that its service will never take holds up the rest as long.
KEEP_S = HOUR_S


class Alerts:
    def __init__(self, ledger: Ledger, settings: AlertSettings) -> None:
        self._ledger = ledger
        title, url = f"trdrbot {ledger.book.venue}", settings.heartbeat_url
        # One each, so that a service which is down neither delays the others nor has them told twice.
        self._notifiers = [
            Courier(f"notifier {n}" if n > 1 else "notifier", ledger, partial(_tell, n, each, title), KEEP_S)
            for n, each in enumerate(settings.urls, 1)
        ]
        # It keeps nothing: a late ping would vouch for a tick that may have been the last.
        self._heartbeat = Courier("heartbeat", ledger, lambda _: ping(url)) if url else None
        self._couriers = [courier for courier in (*self._notifiers, self._heartbeat) if courier]
        self._forgive_removed()
        if self._notifiers:
            ledger.listeners.append(self._hear)
        self._pinged_tick = ledger.book.ticks
        # What was already bad is not news, however often a console comes and goes.
        self._bad = self._bad_health()
        self._told: set[str] = set()
        self._tickets = set(ledger.book.tickets)

    def say(self, text: str) -> None:
        for notifier in self._notifiers:
            notifier.send(one_line(text))

    def watch(self) -> None:
        book = self._ledger.book
        for courier in self._couriers:
            courier.report()
        if self._heartbeat and book.ticks != self._pinged_tick:
            self._pinged_tick = book.ticks
            if not book.doubt and not book.alerts.keys() & {"tick", "executor", "journal"}:
                self._heartbeat.send("")
        if self._notifiers:
            self._tell_health()
            self._tell_tickets()

    async def close(self) -> None:
        await asyncio.gather(*(courier.close() for courier in self._couriers))

    def _forgive_removed(self) -> None:
        """A URL that has left the settings will never succeed, and so would stay FAILED for good."""
        ledger, kept = self._ledger, [courier.name for courier in self._couriers]
        for name, pulse in ledger.book.pulses.items():
            if name.startswith(("notifier", "heartbeat")) and name not in kept and pulse.offered:
                ledger.record(Ran(name))
                ledger.alert(name, None)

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


def receiver(url: SecretStr) -> NotifyBase | None:
    # Its warnings quote parts of URLs.
    logging.getLogger("apprise").disabled = True
    return apprise.Apprise.instantiate(url.get_secret_value())


def notify(urls: Sequence[SecretStr], title: str, texts: list[str]) -> None:
    faults = []
    for number, url in enumerate(urls, 1):
        try:
            _tell(number, url, title, texts)
        except Undelivered as fault:
            faults.append(str(fault))
    if faults:
        raise Undelivered("; ".join(faults))


def _tell(number: int, url: SecretStr, title: str, texts: list[str]) -> None:
    if (found := receiver(url)) is None:
        raise Undelivered(f"alert URL {number} is not one that apprise knows")
    # A backlog can pass a service's limit on length, and would then be cut short or refused every time.
    if found.overflow_mode == apprise.OverflowMode.UPSTREAM:
        found.overflow_mode = apprise.OverflowMode.SPLIT
    if not apprise.Apprise(found).notify("\n".join(texts), title, body_format=apprise.NotifyFormat.TEXT):
        raise Undelivered(f"alert URL {number} did not take the message")


def ping(url: SecretStr) -> None:
    with httpx2.stream("GET", url.get_secret_value(), timeout=PING_S) as response:
        if not response.is_success:
            raise Undelivered(f"its URL answered {response.status_code}")
