"""An operator at the console: keys in, text out."""

import asyncio
import os
from concurrent.futures import Future
from pathlib import Path

from msgspec import json, structs
from textual import events
from textual.keys import _character_to_key

from trdrbot.engine.book.decisions import Decision
from trdrbot.engine.book.orders import Ticket
from trdrbot.engine.commands import Reply
from trdrbot.engine.events.base import fold
from trdrbot.engine.events.control import AlertRaised
from trdrbot.engine.events.deciding import Decided
from trdrbot.engine.events.orders import IntentFormed, OrderSent
from trdrbot.engine.events.positions import ForeignSeen
from trdrbot.engine.terms.orders import OrderRequest
from trdrbot.hosting.link import Published
from trdrbot.wiring.plan import Plan

SNAPSHOTS = Path(__file__).with_name("snapshots")


class StandIn:
    def __init__(self, book):
        self.book, self.sent, self.reply = book, [], Reply(True, "Noted")
        self.plan = Plan(book.venue, "")
        self.latest = Published(status="starting the engine")

    def start(self):
        self.publish(status="", speed=300.0 if self.book.simulated else None)

    def publish(self, *happened, **changes):
        happen(self.book, *happened)
        book = json.encode(self.book)
        self.latest = structs.replace(self.latest, version=self.latest.version + 1, book=book, **changes)

    def send(self, command):
        self.sent.append(command)
        answer = Future()
        answer.set_result(self.reply)
        return answer


class Seat:
    def __init__(self, pilot, engine):
        self.pilot, self.app, self.engine = pilot, pilot.app, engine

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips) + "\n"

    @property
    def words(self):
        """The screen with its line breaks and boxes taken out."""
        return " ".join(self.text.replace("│", " ").split())

    def pane(self, name):
        return "\n".join(line.text for line in self.app.frame.query_one(f"#{name}").shown)

    def style_of(self, word):
        return next(each.style for strip in self.strips for each in strip if each.text.strip() == word)

    async def settle(self):
        """Until nothing has been left to do twice running."""
        quiet = 0
        while quiet < 2 and self.app.return_code is None:
            screen = self.app.screen
            await self.pilot.pause(0)
            for under in self.app._background_screens:
                # What shows through a dialog is otherwise stale until the next frame is due.
                if under._dirty_widgets:
                    under._on_timer_update()
            if any(not each.is_finished and each.group != "play" for each in self.app.workers):
                quiet = 0
                await asyncio.sleep(0.005)
            elif screen is self.app.screen and screen._compositor.size == self.app.size:
                nodes = [
                    self.app,
                    *(node for each in self.app.screen_stack for node in each.walk_children(with_self=True)),
                ]
                busy = screen._layout_required or any(node.message_queue_size for node in nodes)
                # A screen that is still being mounted has no messages waiting, and nothing on it.
                busy = busy or not (
                    screen.is_mounted and screen._compositor.visible_widgets.keys() - {screen}
                )
                quiet = 0 if busy else quiet + 1
            else:
                quiet = 0

    async def until(self, condition):
        async with asyncio.timeout(120):
            await self.settle()
            while not condition():
                if self.app.crash:
                    raise self.app.crash
                await asyncio.sleep(0.02)
            await self.settle()

    async def sees(self, text):
        await self.until(lambda: text in self.words)

    async def press(self, *keys):
        """Textual's own `press` waits for the whole process to go idle, which takes far longer."""
        for key in keys:
            await self.burst(key)

    async def burst(self, *keys):
        """All at once, as a slow link delivers them."""
        for key in keys:
            self.app.post_message(_event(key) if isinstance(key, str) else key)
        await self.settle()

    async def type(self, text):
        """Replace what the focused field holds."""
        self.app.focused.value = text
        await self.settle()

    def matches(self, name):
        path = SNAPSHOTS / f"{name}.txt"
        if os.environ.get("TRDRBOT_TEST_REDRAW"):
            path.write_text(self.text, encoding="utf-8")
        assert self.text == path.read_text(encoding="utf-8"), "TRDRBOT_TEST_REDRAW=1 accepts the change"


def _event(key):
    name = key if len(key) > 1 else _character_to_key(key)
    return events.Key(name, key if len(key) == 1 else " " if key == "space" else None)


def happen(book, *happened):
    for event in happened:
        fold(book, book.seq + 1, book.at, event)


def trouble(book):
    """A ticket held for the operator, an order on its way, a foreign holding and an alert. Returns their ids."""
    position, numbers = next(iter(book.positions.values())), (book.last_decision + 1, book.last_decision + 2)
    for number, held_for in zip(numbers, ("operator", None), strict=True):
        decision = Decision(
            id=number,
            at=book.at,
            thesis=0,
            underlying=position.underlying,
            outcome="refused" if held_for else "traded",
            reason="held for the operator" if held_for else "sized",
            by="trader/rules",
        )
        ticket = Ticket(
            id=number,
            at=book.at,
            thesis=position.thesis,
            name=position.name,
            legs=position.legs,
            quantity=2,
            worst=1.5,
            lot_risk_usd=150.0,
            rules=position.rules,
            held_for=held_for,
        )
        happen(book, Decided(decision, ticket=ticket))
    request = OrderRequest("tb-a1", position.legs, 2, 1.45, True)
    happen(
        book,
        IntentFormed(numbers[1], "tb"),
        OrderSent(numbers[1], "tb", request, position.mark.spot, position.mark.quotes),
        ForeignSeen({"ACME": 100, "ACME270219C00050000": -2}, {"ACME": None}),
        AlertRaised("broker", "the broker cannot be read: timed out"),
    )
    return numbers
