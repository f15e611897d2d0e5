"""A paper desk wholly on loopback, on a Monday morning: Alpaca's face, a Messages API, and a clock to move."""

import mmap
import re
import struct
import time
from datetime import date

from tests.hosting.processes import book_of, until
from tests.models.stand_in import KEY
from trdrbot import places
from trdrbot.engine.commands import SetSpeed
from trdrbot.engine.terms.sessions import moment
from trdrbot.hosting import mailbox

MORNING = moment(date(2027, 1, 4), 11)
EXPIRY = date(2027, 1, 15)
NAME = "BRDX"


class ShiftedClock:
    flat_out = False

    def __init__(self, file):
        file.write_bytes(bytes(8))
        with file.open("r+b") as opened:
            self._shift = mmap.mmap(opened.fileno(), 8)
        self.set(MORNING)

    def now(self):
        return time.time() + struct.unpack("d", self._shift)[0]

    def set(self, at):
        self._shift[:] = struct.pack("d", at - time.time())


def one_bullish_view(body):
    """Answers for every seat, read off the brief: one thesis on the first morning, which the trader takes."""
    asked, brief = body["output_config"]["format"]["schema"]["properties"], str(body["messages"])
    if "regime" in asked:
        spot = float(re.search(r"Spot (\d+\.\d+)", brief)[1])
        idea = {"underlying": NAME, "reason": "Orders are up", "expiry": str(EXPIRY), "claim": "above"}
        idea |= {"level": round(spot), "probability": 0.8, "wrong_below": round(spot * 0.9)}
        return {"regime": "Calm", "desk_note": "None", "theses": [idea] * ("2027-01-04" in brief)}
    if "answers" in asked:
        low, high = sorted(map(float, re.findall(r"([\d.]+) [\d.]+/[\d.]+", brief)))[3:5]
        structures = [
            [{"ratio": 1, "right": right, "strike": low}, {"ratio": -1, "right": right, "strike": high}]
            for right in "CP"
        ]
        take = {"thesis": int(re.search(r"## Thesis (\d+)", brief)[1]), "reason": "Cheap", "answer": "take"}
        return {"answers": [take | {"structures": structures, "exits": {"days_left": 8}}]}
    if "actions" in asked:
        return {
            "actions": [
                {"position": int(n), "action": "hold"} for n in re.findall(r"## Position (\d+)", brief)
            ]
        }
    if "lesson" in asked:
        return {"what_happened": "It left on time", "lesson": "None yet"}
    return {name: [] for name in asked}


class Paper:
    def __init__(self, face, api, clock):
        self.face, self.api, self.clock = face, api, clock
        self.journal = places.journal_of("paper")
        self.configure()

    def configure(self, alpaca="", more=""):
        places.settings_file().parent.mkdir(exist_ok=True)
        places.settings_file().write_text(
            f"""
            [desk]
            watchlist = ["{NAME}"]
            models = [{{ url = "{self.api.url}", key = "{KEY}" }}]
            [feeds]
            polymarket = false
            kalshi = false
            edgar = false
            [alpaca]
            url = "{self.face.url}"
            {alpaca}
            {more}
            """
        )

    @property
    def book(self):
        return book_of(self.journal)

    @property
    def at_broker(self):
        with self.face.lock:
            ledger = self.face.routes.exchange.ledger()
            return {symbol: held.quantity for symbol, held in ledger.holdings.items()}

    def send(self, command):
        return mailbox.send(self.journal, command)

    def skip_to(self, at):
        """Any command wakes the engine to look at the clock, even this one, which paper refuses."""
        self.clock.set(at)
        assert not self.send(SetSpeed(1)).ok

    def tick(self):
        ticks = self.book.ticks
        self.skip_to(self.clock.now() + 60)
        until(lambda: self.book.ticks > ticks, "a tick")

    def fill_entry(self):
        """At once: left to its walk, the market may move away from the ticket's price."""
        order = until(lambda: self.face.asked("place"), "the entry order")[-1]
        with self.face.lock:
            if not self.at_broker:
                self.face.routes.exchange.force_fill(order["client_order_id"], int(order["qty"]))

    def step_until(self, happened, what):
        """Ten seconds at a time, which is one step of an order's walk."""

        def stepped():
            if not (found := happened()):
                self.skip_to(self.clock.now() + 10)
            return found

        return until(stepped, what)
