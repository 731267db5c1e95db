"""A proxy between Trivet and an object store on loopback, whose `rule` decides each request's fate.

A rule takes a Request and returns a Response, or None to hang up without one.
"""
import http.client
import http.server
import random
import threading
import time
from dataclasses import dataclass, field


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_short: bool = False


def refusal(status, code, message=""):
    return Response(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
                    .encode())


@dataclass
class Request:
    port: int
    method: str
    path: str
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def puts_head(self):
        return self.method == "PUT" and self.path.endswith("/head")

    def forward(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(self.method, self.path, self.body or None, dict(self.headers))
            reply = connection.getresponse()
            return Response(reply.status, reply.read(), {
                name: value for name, value in reply.getheaders()
                if name.lower() in ("etag", "content-range")})
        except (OSError, http.client.HTTPException):
            return None
        finally:
            connection.close()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        size = int(self.headers.get("Content-Length", 0))
        request = Request(self.server.upstream, self.command, self.path, self.headers,
                          self.rfile.read(size))
        self.server.seen.append((request.method, request.path))
        response = self.server.rule(request) if len(request.body) == size else None
        self.close_connection = not response or response.cut_short
        if response:
            self.send_response(response.status)
            for name, value in {**response.headers, "Content-Length": len(response.body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body[:len(response.body) // (1 + response.cut_short)])

    do_GET = do_PUT = do_DELETE = relay

    def log_message(self, *_):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream, rule=Request.forward, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.upstream, self.rule, self.seen, self.port = upstream, rule, [], self.server_port
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients get killed."""


def delayed(seconds):
    def rule(request):
        time.sleep(seconds)
        return request.forward()
    return rule


class Unreliable:
    """A rule that spoils one request in ten."""
    FAULTS = ["delay", "drop", "lose the reply", "cut the reply", "duplicate", "deliver late",
              "fail", "apply and fail"]

    def __init__(self, seed):
        self.random, self.counts = random.Random(seed), dict.fromkeys(self.FAULTS, 0)

    def __call__(self, request):
        if self.random.random() > 0.1:
            return request.forward()
        fault = self.random.choice(self.FAULTS)
        self.counts[fault] += 1
        if fault == "delay":
            time.sleep(self.random.random() / 10)
        if fault == "deliver late":
            threading.Timer(self.random.random() / 5, request.forward).start()
        if fault in ("drop", "deliver late"):
            return None
        if fault == "fail":
            return refusal(503, "SlowDown")
        response = request.forward()
        if fault == "cut the reply" and response:
            response.cut_short = True
        if fault == "duplicate":
            return request.forward()
        return {"lose the reply": None,
                "apply and fail": refusal(500, "InternalError")}.get(fault, response)
