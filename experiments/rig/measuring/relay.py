"""A relay from a loopback port to a Unix socket, which delays each direction."""

import queue
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def carry(source: socket.socket, sink: socket.socket, delay_s: float) -> None:
    """Reading goes on while earlier data waits, as on a long wire."""
    in_flight: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def receive() -> None:
        with suppress(OSError):
            while data := source.recv(1 << 18):
                in_flight.put((time.monotonic() + delay_s, data))
        in_flight.put((0, b""))

    def deliver() -> None:
        with suppress(OSError):
            for due, data in iter(in_flight.get, (0, b"")):
                if (wait := due - time.monotonic()) > 0:
                    time.sleep(wait)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    for job in (receive, deliver):
        threading.Thread(target=job, daemon=True).start()


@contextmanager
def relay(server: Path, round_trip_s: float) -> Iterator[int]:
    """Yield the port on 127.0.0.1 that leads to `server`."""

    def accept() -> None:
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
                near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                far.connect(str(server))
                carry(near, far, round_trip_s / 2)
                carry(far, near, round_trip_s / 2)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
