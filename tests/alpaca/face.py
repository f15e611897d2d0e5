"""Alpaca's two HTTP APIs on loopback, in front of the practice exchange.

By hand: `python -m tests.alpaca.face` prints its URL and serves until interrupted.
"""

import contextlib
import json
import re
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import SecretStr

from tests.alpaca import shapes, specs
from tests.alpaca.routes import ROUTES, Refused, Routes
from trdrbot.engine.broker.alpaca.broker import connect
from trdrbot.engine.broker.practice.exchange import PracticeExchange
from trdrbot.engine.broker.practice.generated import GeneratedMarket
from trdrbot.engine.clock import WallClock
from trdrbot.engine.terms.sessions import day_of

KEY, SECRET = "PKDUMMYKEY", "dummy-secret-value"
PATTERNS = {route: re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route[1])) for route in ROUTES}


@dataclass(frozen=True)
class Seen:
    """`route` is a method's name in `Routes`; `asked` is the parameters, or the body of a POST."""

    route: str
    asked: dict


class Face:
    """Any keys pass. Whatever breaks the specs is answered with an error and noted in `violations`.

    Hold `lock` to touch the exchange while requests may be in flight.
    """

    def __init__(self, exchange, *, page_size=40, latency_s=0.0, opra=False, validate=True):
        self.latency_s, self.validate = latency_s, validate
        self.lock = threading.RLock()
        self.released = threading.Event()
        self.routes = Routes(exchange, page_size, opra)
        self.seen = deque(maxlen=500)
        self.violations = []
        self.faults = {}
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.face = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def connect(self, log, **options):
        """An `AlpacaBroker` that reaches this face through a real server process."""
        usual = {"key": SecretStr(KEY), "secret": SecretStr(SECRET), "live": False}
        return connect(**usual | options, clock=self.routes.exchange.clock, log=log, url=self.url)

    def fail(self, route, *faults):
        """Each fault meets one of the next requests to that route.

        A 4xx status is answered in place of the work. The rest follow it: a 5xx status, "lost" (the
        connection drops), "hang" (silence until `released`), "html" (a 200 that is not JSON), or a
        function from the true reply to the one sent. A `Refused` is sent as it is; None is no fault.
        """
        assert route in ROUTES.values(), route
        self.faults.setdefault(route, deque()).extend(faults)

    def transfer(self, usd):
        with self.lock:
            self.routes.exchange.deposit(usd)
            number, kind = -len(self.routes.transfers) - 1, "CSD" if usd > 0 else "CSW"
            self.routes.transfers.append(shapes.cash(number, kind, self.routes.now, usd))

    def asked(self, route):
        return [seen.asked for seen in list(self.seen) if seen.route == route]

    def answer(self, method, target, body):
        """The status and the reply, or None to drop the connection."""
        url = urlsplit(target)
        matches = (
            (r, m)
            for r, form in PATTERNS.items()
            if r[0] == method and (m := form.fullmatch(unquote(url.path)))
        )
        route, path = next(matches, (None, None))
        if route is None:
            return self._violated(404, target, ["no such route"])
        given = {name: values[0] for name, values in parse_qs(url.query, True).items()} | path.groupdict()
        if self.validate and (errors := specs.request_errors(*route, given, body)):
            return self._violated(400, target, errors)
        name = ROUTES[route]
        with self.lock:
            fault = self.faults[name].popleft() if self.faults.get(name) else None
            try:
                if isinstance(fault, int) and fault < 500:
                    fault = Refused(fault, "staged refusal")
                if isinstance(fault, Refused):
                    raise fault
                reply = getattr(self.routes, name)(body or given)
            except Refused as refusal:
                return refusal.status, refusal.body
            finally:
                self.seen.append(Seen(name, body or given))
        if self.validate and reply is not None and (errors := specs.reply_errors(*route, reply)):
            return self._violated(500, target, errors)
        return self._spoil(fault, reply)

    def _spoil(self, fault, reply):
        if fault == "hang":
            self.released.wait()
        if fault in ("hang", "lost"):
            return None
        if fault == "html":
            return 200, b"<html>Please sign in to this network</html>"
        if isinstance(fault, int):
            return fault, {"message": "staged failure"}
        reply = fault(reply) if fault else reply
        return (204, b"") if reply is None else (200, reply)

    def _violated(self, status, target, errors):
        self.violations.append((target, errors))
        return status, {"message": "; ".join(errors)}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(error := sys.exception(), ConnectionError):
            self.face.violations.append(("the face failed", [repr(error)]))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        face = self.server.face
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(face.latency_s)
        if self.headers.get("APCA-API-KEY-ID") and self.headers.get("APCA-API-SECRET-KEY"):
            answer = face.answer(self.command, self.path, json.loads(sent) if sent else None)
        else:
            answer = 401, {"message": "unauthorized"}
        if answer is None:
            self.close_connection = True
            return
        status, reply = answer
        raw = isinstance(reply, bytes)
        content = reply if raw else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if raw else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = _serve

    def log_message(self, *ignored):
        pass


if __name__ == "__main__":
    wall = WallClock()
    with Face(PracticeExchange(GeneratedMarket(1, starts=day_of(wall.now())), wall), page_size=200) as served:
        print(served.url, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            served.released.wait()
