"""The nine things that must stay true, judged by the exchange's own ledger and by what is on disk."""

from bisect import bisect
from collections import Counter, defaultdict
from math import isclose

from trdrbot.engine.book.positions import structure_of
from trdrbot.engine.events.catalogue import decoder
from trdrbot.engine.terms.contracts import contract_of
from trdrbot.engine.terms.sessions import last_session_by, open_session
from trdrbot.engine.terms.tiers import TIERS
from trdrbot.engine.terms.worth import worth_bounds

BUGS = {"tick", "executor", "analytics", "decide cycle"}


def intent_of(client_id):
    return client_id.rpartition("-a")[0]


def decision_of(client_id):
    return int(client_id.split("-")[2][1:])


def root_of(symbol):
    return symbol[:3]


class Audit:
    def __init__(self, run):
        self._run, self._exchange, self._tally = run, run.exchange, run.tally
        self._committed, self._read_to = {}, 0
        self._opened_by, self._best_price = {}, {}
        self._orders = defaultdict(set)
        self._close_tried_at = {}
        self._version, self._risk_usd = None, Counter()
        self._meddled, self._entries_seen = set(), 0
        self._open, self._ticked_at = {}, 0.0
        self._calm_ticks = 0
        # As of the step before: the underlying's mark for each position that had no intent.
        self._idle = {}

    def _holds(self, number, true, *detail):
        self._tally[f"checked: invariant {number}"] += 1
        assert true, f"invariant {number} is broken at {self._run.when()}: {detail}"

    def sending(self, request):
        """Before the broker hears of an order."""
        query = "SELECT seq, body FROM events WHERE seq > ? AND +kind = 'OrderSent'"
        for self._read_to, body in self._run.disk.sqlite.execute(query, (self._read_to,)):  # noqa: B020
            sent = decoder("OrderSent").decode(body).request
            self._holds(1, self._committed.setdefault(sent.client_id, sent) == sent, "an id was reused", sent)
        self._holds(2, self._committed.get(request.client_id) == request, "not committed", request)
        number, ledger = decision_of(request.client_id), self._exchange.ledger()
        self._orders[intent_of(request.client_id)].add(request.client_id)
        self._note_changes(ledger)
        if request.client_id in ledger.orders:
            return
        others = [each for each in self._out() if each[0].client_id != request.client_id]
        mine = [each for each, _ in others if decision_of(each.client_id) == number]
        self._holds(1, not mine, "a second order while one could still fill", request, mine)
        if not request.opening:
            self._close_tried_at[number] = self._run.clock.at
            return
        book, risk = self._run.book, self._true_risk_usd([*others, (request, request.quantity)])
        tier, equity = TIERS[book.standing().tier], book.account.equity
        caps = (
            (sum(risk.values()), tier.book_cap),
            (risk[root_of(request.legs[0].symbol)], tier.underlying_cap),
        )
        self._holds(3, all(usd <= share * equity + 1 for usd, share in caps), "over a cap", risk, equity)

    def refused(self, request, why):
        """The exchange turns away an order that uncovers or reverses. Only a change unseen excuses sending it."""
        book, name = self._run.book, root_of(request.legs[0].symbol)
        unseen = any(root_of(symbol) == name for symbol in self._differences()) and name in self._meddled
        innocent = not any(word in why for word in ("uncovered", "mismatch", "wash", "quantity"))
        self._holds(4, innocent or unseen, why, request, book.holdings)

    def _out(self):
        """Each order that could still fill, with its lots."""
        ledger = self._exchange.ledger()
        late = {
            request for _, request in self._run.broker.in_flight if request.client_id not in ledger.orders
        }
        return [(order.request, order.remaining) for order in ledger.working()] + [
            (r, r.quantity) for r in late
        ]

    def _true_risk_usd(self, out):
        ledger, risk = self._exchange.ledger(), Counter()
        held = ledger.quantities()
        stakes = [(request, lots, request.limit) for request, lots in out if request.opening]
        for intent in {self._opened_by[symbol] for symbol in held if symbol in self._opened_by}:
            legs = (request := self._committed[f"{intent}-a1"]).legs
            lots = min(
                held.get(leg.symbol, 0) // leg.ratio * (self._opened_by[leg.symbol] == intent) for leg in legs
            )
            stakes.append((request, max(0, lots), self._best_price[intent]))
        for request, lots, price in stakes:
            risk[root_of(request.legs[0].symbol)] += (
                lots * 100 * (price - worth_bounds(structure_of(request.legs))[0])
            )
        return risk

    def _note_changes(self, ledger):
        for entry in ledger.entries[
            bisect(ledger.entries, self._entries_seen, key=lambda entry: entry.number) :
        ]:
            if not entry.client_id.startswith("tb-"):
                self._meddled.add(root_of(entry.symbol))
                self._calm_ticks = 0
                self._tally[f"exchange: {entry.kind if entry.kind != 'fill' else 'leg traded by hand'}"] += 1
            else:
                self._check_fill(ledger, entry)
        self._entries_seen = ledger.issued

    def _differences(self):
        ours, theirs = self._run.book.holdings, self._exchange.ledger().quantities()
        return set() if ours == theirs else {s for s in {*ours, *theirs} if ours.get(s) != theirs.get(s)}

    def after_step(self):
        run, ledger = self._run, self._exchange.ledger()
        book = run.book
        assert BUGS.isdisjoint(book.alerts), f"the engine raised an error at {run.when()}: {book.alerts}"
        version = ledger.issued, len(run.broker.in_flight), len(ledger.working())
        if version != self._version:
            self._note_changes(ledger)
            self._version, self._risk_usd = version, self._true_risk_usd(self._out())
        counted = book.risk_usd()
        self._holds(
            5, counted is None or counted >= sum(self._risk_usd.values()) - 1, "freed", self._risk_usd
        )
        for number in self._open.keys() - book.positions.keys():
            left = {leg.symbol for leg in self._open[number].legs} & ledger.holdings.keys()
            left -= {
                leg.symbol for each in (*book.positions.values(), *book.intents.values()) for leg in each.legs
            }
            self._holds(5, not left, "closed in the book but still held", number, left)
        self._open = dict(book.positions)
        if run.weather.stormy or run.disk.full or run.broker.in_flight:
            self._calm_ticks = 0
        if book.ticked_at != self._ticked_at:
            self._ticked_at = book.ticked_at
            self._calm_ticks += not (run.weather.stormy or run.disk.full)
            self._after_tick(book, ledger)
        working = {intent.position for intent in book.intents.values()}
        self._idle = {n: position.mark.spot for n, position in book.positions.items() if n not in working}

    def restarted(self):
        self._open, self._ticked_at, self._calm_ticks = {}, self._run.book.ticked_at, 0
        self._idle = {}

    def _check_fill(self, ledger, entry):
        intent = intent_of(entry.client_id)
        orders = [ledger.orders[each].report() for each in self._orders[intent] if each in ledger.orders]
        filled = sum(order.filled for order in orders)
        self._holds(1, filled <= self._committed[f"{intent}-a1"].quantity, "overfilled", intent)
        if intent.endswith("open"):
            self._opened_by[entry.symbol] = intent
            self._best_price[intent] = min(order.price for order in orders if order.filled)

    def _after_tick(self, book, ledger):
        now = self._run.clock.at
        if self._calm_ticks >= 3:
            moving = {leg.symbol for intent in book.intents.values() if intent.order for leg in intent.legs}
            differing = self._differences() - moving
            alerted = any(key.startswith(("mismatch", "order/", "exit/")) for key in book.alerts)
            self._holds(7, not differing or alerted, "the books differ in silence", differing)
        for position in book.positions.values() if open_session(now) else ():
            self._check_due_exit(book, position, now)
            late = now >= last_session_by(position.expiry).closes - 3600 and self._calm_ticks >= 3
            if late and any(leg.symbol in shorts(ledger.quantities()) for leg in position.legs):
                warned = f"expiry/{position.id}" in book.alerts
                self._holds(
                    9, warned and position.id in self._close_tried_at, "short at the cut-off", position
                )

    def _check_due_exit(self, book, position, now):
        spot, rules = self._run.market.price(position.underlying, book.ticked_at), position.rules
        due = rules.below and not rules.below * 0.994 < spot < rules.above * 1.006
        settled = position.fills[0].at < now - 600 and not book.mismatch and position.intact
        worthless = all(quote.bid == 0 for quote in position.mark.quotes)
        # One print confirms a level unless the print before it was a bad one.
        last = self._idle.get(position.id)
        clear = last and last.at < book.ticked_at and abs(spot / last.price - 1) < 0.19
        agreed = position.intact and not (book.mismatch or self._differences())
        if self._calm_ticks and clear and agreed and (due or position.closing):
            sent = self._close_tried_at.get(position.id, 0) >= book.ticked_at
            self._holds(8, sent or worthless, "an exit was not sent in the tick that it fell due", position)
            self._tally["exit sent in the tick that it fell due"] += sent
            self._tally["exit sent in the tick that it fell due, with the model hung"] += (
                sent and self._run.desk.hung
            )
        if self._calm_ticks >= 3 and settled and (due or position.closing):
            sent = position.id in self._close_tried_at or f"order/{position.id}" in book.alerts
            self._holds(8, sent or worthless, "a due exit was not sent", position)
            self._tally["exit due while the model hung"] += self._run.desk.hung

    async def reconcile_again(self):
        """Once a read has been reconciled, the same read must change nothing."""
        run = self._run
        if run.broker.last_holdings is not None and not (run.book.mismatch or run.weather.stormy):
            before = run.book.seq
            await run.engine._reconciler.reconcile(run.broker.last_holdings)
            self._holds(6, run.book.seq == before, "reconciling twice changed the book")

    def at_the_end(self, events):
        book, ledger = self._run.book, self._exchange.ledger()
        kinds = ("ThesisResolved", "ThesisVoided", "PositionJudged")
        scored = Counter((kind == "PositionJudged", event.thesis) for kind in kinds for event in events[kind])
        due = {event.thesis.id for event in events["ThesisRegistered"]} - book.theses.keys()
        self._holds(6, set(scored.values()) <= {1} and all(scored[False, thesis] for thesis in due), scored)
        self._holds(
            7, not self._differences() and not book.foreign, "at the end", book.holdings, ledger.holdings
        )
        booked = book.performance.realised_usd + sum(
            position.cash_usd for position in book.positions.values()
        )
        if all(event.price is not None and event.cause != "netted" for event in events["HoldingChanged"]):
            made = ledger.cash - self._run.cash
            self._tally["checked: cash to the cent"] += 1
            assert isclose(booked, made, abs_tol=0.01), f"the book made {booked}, and the account {made}"


def shorts(holdings):
    return [symbol for symbol, quantity in holdings.items() if quantity < 0 and contract_of(symbol)]
