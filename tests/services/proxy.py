"""One address in front of a server, as a load balancer is."""

import socket
from contextlib import suppress
from threading import Thread


class Proxy:
    """New connections go to the port `target`. Open ones stay with the server that they reached."""

    def __init__(self, target, host="127.0.0.1"):
        self.target, self._sockets, self._hung = target, [], set()
        self._listener = socket.create_server((host, 0))
        self.port = self._listener.getsockname()[1]
        self.address = f"{host}:{self.port}"
        Thread(target=self._accept, daemon=True).start()

    def hang(self):
        """The connections that are open now pass nothing on from here, and never close."""
        self._hung.update(self._sockets)

    def close(self):
        for one in (self._listener, *self._sockets):
            _close(one)

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                try:
                    server = socket.create_connection(("127.0.0.1", self.target))
                except OSError:
                    client.close()
                    continue
                self._sockets = [s for s in self._sockets if s.fileno() >= 0] + [client, server]
                for ends in ((client, server), (server, client)):
                    Thread(target=self._forward, args=ends, daemon=True).start()

    def _forward(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if source not in self._hung:
                    sink.sendall(data)
        _close(source)
        if sink not in self._hung:
            _close(sink)


def _close(one):
    with suppress(OSError):
        one.shutdown(socket.SHUT_RDWR)  # this wakes a thread that is reading
    one.close()
