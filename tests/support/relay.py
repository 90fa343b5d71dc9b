"""A TCP proxy on loopback, whose connections can be made to fail as real networks do."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, target):
        self.target = target
        """The port that new connections lead to."""
        self.accepted = 0
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        self._live, self._silent = set(), set()
        threading.Thread(target=self._accept, daemon=True).start()

    def silence(self):
        """As after a failover: open connections carry nothing more, and are never closed."""
        self._silent |= self._live.copy()

    def pass_on(self, data, sink):
        """A subclass may raise OSError here, which drops the connection."""
        sink.sendall(data)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                self.accepted += 1
                threading.Thread(target=self._join, args=[near], daemon=True).start()

    def _join(self, near):
        try:
            far = socket.create_connection(("127.0.0.1", self.target))
        except OSError:
            return near.close()
        pair = (near, far)
        self._live.add(pair)
        threading.Thread(target=self._copy, args=[pair, near, far], daemon=True).start()
        return self._copy(pair, far, near)

    def _copy(self, pair, source, sink):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and pair not in self._silent:
                self.pass_on(data, sink)
        if pair not in self._silent:
            self._live.discard(pair)
            _end(*pair)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _end(self._listener, *(each for pair in self._live.copy() for each in pair))


def _end(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError), each:
            each.shutdown(socket.SHUT_RDWR)
