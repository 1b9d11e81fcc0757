"""The base of every stand-in for a hosted provider: a loopback server that counts, and fails on demand.

class Shop(StandIn):
    def handle(self, request):
        return Response(200, {"id": "1"})

with Shop() as shop:
    shop.fail("hang_up", path="/orders")
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)

    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Response:
    """`body` is bytes, or anything else to be sent as JSON."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


# These answer in place of `handle`, so nothing is performed.
REJECTIONS = {
    "refuse": Response(400, {"error": {"message": "Refused as told"}}),
    "throttle": Response(429, {"error": {"message": "Slow down"}}, {"Retry-After": "7"}),
    "redirect": Response(307, b"", {"Location": "/redirected"}),
}
# These let `handle` perform the request, and then spoil its answer.
SPOILERS = {
    "error": Response(503, {"error": {"message": "Something broke"}}),
    "nonsense": Response(200, b"<html>OK</html>"),
    "hang_up": None,
    "silent": None,
    "hold": None,
}


class StandIn:
    def __init__(self, tls=None):
        """`tls` is a server-side SSLContext."""
        self.requests = []
        self.arrived = threading.Event()
        self.lock = threading.RLock()
        self._released = threading.Event()
        self._faults = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def handle(self, request):
        """Perform a request. Calls are serialised by `self.lock`."""
        return Response(200, {"id": str(len(self.requests))})

    def fail(self, fault, *, method=None, path="", times=1, performed=None):
        """Meet the next matching requests with a named fault or a Response. `path` matches any part.

        "silent" and "hold" wait for `release()`; then "silent" hangs up and "hold" answers properly.
        """
        assert isinstance(fault, Response) or fault in REJECTIONS or fault in SPOILERS
        if performed is None:
            performed = isinstance(fault, str) and fault in SPOILERS
        self._faults += [(method, path, fault, performed)] * times

    def release(self):
        self._released.set()

    def count(self, method=None, path=""):
        return sum(_matches(request, method, path) for request in self.requests)

    def stop(self):
        """From now on the port refuses connections."""
        self.release()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def _respond(self, request):
        with self.lock:
            self.requests.append(request)
            planned = next((plan for plan in self._faults if _matches(request, *plan[:2])), None)
            if planned is None:
                return self.handle(request)
            self._faults.remove(planned)
            fault, performed = planned[2:]
            proper = self.handle(request) if performed else None
        self.arrived.set()
        if isinstance(fault, Response):
            return fault
        if fault in ("silent", "hold"):
            self._released.wait(240)
        return proper if fault == "hold" else {**REJECTIONS, **SPOILERS}[fault]


def _matches(request, method, path):
    return method in (None, request.method) and path in request.path


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, body)
        if response := self.server.stand_in._respond(request):
            with suppress(OSError):
                self.write(response)

    def write(self, response):
        body, headers = response.body, response.headers
        if not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
        self.send_response(response.status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass

    do_DELETE = do_GET = do_PATCH = do_POST = do_PROPFIND = do_PUT = do_REPORT = serve
