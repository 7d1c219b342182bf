"""A scripted web server on loopback, and a proxy that damages what real servers answer."""

import contextlib
import http.client
import socketserver
import threading
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
from servers import HOST, request


@dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes


@dataclass
class Cut:
    """An answer after which the connection closes or, if it stalls, stays silent."""

    sent: bytes
    stalls: bool = False


def answer(status, body=b"", headers={}):
    body = body.encode() if isinstance(body, str) else body
    lines = (f"{k}: {v}\r\n" for k, v in {**headers, "Content-Length": len(body)}.items())
    return f"HTTP/1.1 {status} Status\r\n{''.join(lines)}\r\n".encode() + body


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            while line := self.rfile.readline():
                headers = http.client.parse_headers(self.rfile)
                body = self.rfile.read(int(headers.get("Content-Length", 0)))
                asked = Request(*line.decode().split()[:2], headers, body)
                self.server.requests.append(asked)
                reply = self.server.respond(asked)
                if isinstance(reply, Cut):
                    self.wfile.write(reply.sent)
                    return reply.stalls and self.rfile.read()
                for piece in [reply] if isinstance(reply, bytes) else reply:
                    self.wfile.write(piece)


class Mock(socketserver.ThreadingTCPServer):
    """Set `respond` to a function from a Request to its answer: bytes, pieces of them, or a Cut."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.port = self.server_address[1]
        self.url = f"http://{HOST}:{self.port}"
        self.requests = []
        self.respond = lambda asked: answer(404)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def forward(asked):
    """What the real server answers to a request that came to the proxy."""
    url = urlsplit(asked.target)
    assert url.hostname == HOST
    target = asked.target.removeprefix(f"http://{url.netloc}")
    response = request(url.port, asked.method, target, asked.body or None, asked.headers)
    framing = ("content-length", "transfer-encoding", "connection")
    headers = {k: v for k, v in response.getheaders() if k.lower() not in framing}
    reply = answer(response.status, response.content, headers)
    if asked.method == "HEAD":
        length = f"Content-Length: {response.getheader('Content-Length', 0)}"
        return reply.replace(b"Content-Length: 0", length.encode())
    return reply


@pytest.fixture
def site(sealed):
    with Mock() as mock:
        yield mock


@pytest.fixture
def proxy(lade, sealed):
    """All of lade's plain HTTP goes through it. It forwards faithfully until told otherwise."""
    with Mock() as mock:
        mock.respond = forward
        lade.env["http_proxy"] = mock.url
        yield mock
