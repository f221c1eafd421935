"""What systemd does for gtraced: it holds the socket, and stores descriptors between starts."""

from __future__ import annotations

import fcntl
import os
import select
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import closing

import pytest

from harness import DAEMON, TIMEOUT, Bench, wait_for

FIRST_PASSED_FD = 3
FIRST_HELD_FD = 100  # out of the way of those that are passed


class Service:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(bench.socket))
        self.listener.listen(socket.SOMAXCONN)
        self.notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notices.bind(str(bench.folder / "notify"))
        self.lock = threading.Lock()  # guards the next two, and reading notices
        self.store: dict[str, int] = {}
        self.is_ready = False
        self.is_closing = False
        # A daemon blocks if nobody reads its notices.
        self.reader = threading.Thread(target=self.keep_reading)
        self.reader.start()

    def keep_reading(self) -> None:
        while not self.is_closing:
            select.select([self.notices], [], [], 0.02)
            self.read_notices()

    def read_notices(self) -> None:
        with self.lock:
            while select.select([self.notices], [], [], 0)[0]:
                text, fds, _, _ = socket.recv_fds(self.notices, 4096, 1)
                notice = dict(line.split("=", 1) for line in text.decode().splitlines())
                self.is_ready |= "READY" in notice
                if notice.get("FDNAME") in self.store:
                    os.close(self.store.pop(notice["FDNAME"]))
                if "FDSTORE" in notice:
                    (self.store[notice["FDNAME"]],) = fds

    def start(self, wait: bool = True) -> None:
        self.read_notices()
        with self.lock, self.bench.daemon_log.open("a") as log:
            self.is_ready = False
            passed = {"gtraced.socket": self.listener.fileno(), **self.store}
            held = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, FIRST_HELD_FD) for fd in passed.values()]
            moves = " ".join(f"{to}<&{fd}-" for to, fd in enumerate(held, FIRST_PASSED_FD))
            self.daemon: subprocess.Popen[str] = self.bench.start(
                *("bash", "-c", f'LISTEN_PID=$$ exec "$@" {moves}', "-"),
                *(DAEMON, "--db", self.bench.db.path),
                env={
                    "LISTEN_FDS": str(len(passed)),
                    "LISTEN_FDNAMES": ":".join(passed),
                    "NOTIFY_SOCKET": self.notices.getsockname(),
                },
                pass_fds=held,
                stderr=log,
            )
        for fd in held:
            os.close(fd)
        if wait:
            wait_for(lambda: self.is_ready or self.daemon.poll() is not None, "gtraced to start")
            assert self.is_ready, self.bench.daemon_log.read_text()

    def stop(self, number: signal.Signals = signal.SIGKILL) -> None:
        self.daemon.send_signal(number)
        expected = 0 if number == signal.SIGTERM else -number
        assert self.daemon.wait(TIMEOUT) == expected, self.bench.daemon_log.read_text()

    def close(self) -> None:
        self.is_closing = True
        self.reader.join()
        for fd in self.store.values():
            os.close(fd)
        self.listener.close()
        self.notices.close()


@pytest.fixture(name="service")
def service_fixture(bench: Bench) -> Iterator[Service]:
    with closing(Service(bench)) as service:
        service.start()
        yield service
