"""A threaded HTTP server on loopback, for tests of anything that speaks HTTP."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    query: dict
    headers: Message
    body: dict | None


@dataclass
class Raw:
    """Sent as it is, unless `body` is not bytes: then it goes as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG = sentinel("HANG")
DRIP = sentinel("DRIP")
HANG_UP = sentinel("HANG_UP")
HTML = Raw(b"<html><body>Sign in to this network</body></html>", headers={"Content-Type": "text/html"})


class Loopback:
    """A context manager. `respond(request)` gives a Raw, one of the mishaps above, or a JSON value."""

    def __init__(self, respond):
        self.respond = respond
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        owner, url = self.server.owner, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(url.path, dict(parse_qsl(url.query)), self.headers, json.loads(sent or "null"))
        owner.requests.append(request)
        reply = owner.respond(request)
        with contextlib.suppress(ConnectionError):
            if reply is HANG:
                owner.closing.wait()
            elif reply is DRIP:
                self._start(200, {})
                while not owner.closing.wait(0.02):
                    self.wfile.write(b" ")
            elif reply is not HANG_UP:
                raw = reply if isinstance(reply, Raw) else Raw(reply)
                body = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
                self._start(raw.status, {"Content-Length": len(body), **raw.headers})
                self.wfile.write(body)

    do_POST = do_GET

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
