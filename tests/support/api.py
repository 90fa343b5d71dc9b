"""A real HTTP API on loopback, whose every answer the test decides."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes
    port: int
    """The client's, which tells one connection from another."""

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


def reply(body=b"", status=200, **headers):
    """A whole answer. A body that is not bytes is sent as JSON."""
    if not isinstance(body, bytes):
        body, headers = json.dumps(body).encode(), {"content_type": "application/json"} | headers
    return Raw([head(status, content_length=len(body), **headers) + body], hangs_up=False)


def head(status=200, **headers):
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
    return f"HTTP/1.1 {status} Status\r\n{''.join(lines)}\r\n".encode()


@dataclass
class Raw:
    """Bytes for the wire, from any iterable."""

    pieces: object = ()
    hangs_up: bool = True


class Api:
    """`answer` is a Raw, a JSON value, or a function from the request to either."""

    def __init__(self, answer=None, tls=None):
        self.answer = {} if answer is None else answer
        self.seen = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.api = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def last(self):
        return self.seen[-1]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):  # a client may give up, or be killed
            super().handle()

    def respond(self):
        api, length = self.server.api, int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionResetError
        seen = Seen(self.command, self.path, self.headers, body, self.client_address[1])
        api.seen.append(seen)
        answer = api.answer(seen) if callable(api.answer) else api.answer
        answer = answer if isinstance(answer, Raw) else reply(answer)
        for piece in answer.pieces:
            self.wfile.write(piece)
        if answer.hangs_up:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass
