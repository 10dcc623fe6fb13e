"""A TCP relay on loopback that can cut its connections, or fall silent on them."""

import socket
import threading
import time
from contextlib import suppress
from typing import Self

from lab.harness import processes
from lab.harness.processes import HOST


class Relay:
    def __init__(self, target_port: int) -> None:
        self.port = processes.free_port()
        self._target_port = target_port
        self._sockets: list[socket.socket] = []
        self._silenced: set[socket.socket] = set()

    def __enter__(self) -> Self:
        self._listen()
        return self

    def __exit__(self, *_: object) -> None:
        self._cut()

    def go_down_for(self, length: float) -> None:
        self._cut()
        time.sleep(length)
        self._listen()

    def hang(self) -> None:
        self._silenced = set(self._sockets)

    def _listen(self) -> None:
        self._listener = socket.create_server((HOST, self.port))
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def _cut(self) -> None:
        for end in [self._listener, *self._sockets]:
            with end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self._sockets = []

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                ends = [listener.accept()[0], socket.create_connection((HOST, self._target_port))]
                self._sockets += ends
                for source, sink in (ends, reversed(ends)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=[source, sink], daemon=True).start()

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while (data := source.recv(65536)) and source not in self._silenced:
                sink.sendall(data)
            if source not in self._silenced:
                sink.shutdown(socket.SHUT_WR)
