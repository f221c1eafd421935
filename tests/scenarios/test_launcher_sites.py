"""How long the launcher spends on resolving sites, with a daemon that is played by hand."""

import signal
import socket
import time

import pytest

from harness import ATTACH, TIMEOUT
from launching import finish, summarised
from speaking import BEGIN, FIND_SITES, FINISH, request

LEAVE = 12
# The members of a Reply.
BEGUN, SUMMARY, SETTLED = 3, 5, 9


def expect(connection, member):
    """Unbuffered, since the next request may follow at once."""
    length = int.from_bytes(connection.recv(4, socket.MSG_WAITALL), "little")
    assert connection.recv(length, socket.MSG_WAITALL)[0] >> 3 == member


def settle(listener):
    """Takes a launcher as far as Settled."""
    connection, _ = listener.accept()
    expect(connection, BEGIN)
    connection.sendall(request(BEGUN, {1: 1, 2: "/t.db"}))
    expect(connection, FINISH)
    connection.sendall(request(SETTLED, {}))
    return connection


def summarise(connection):
    expect(connection, LEAVE)
    connection.sendall(request(SUMMARY, {1: 1, 2: "/t.db"} | dict.fromkeys(range(3, 9), 0)))


@pytest.fixture
def listener(bench):
    with socket.create_server(str(bench.socket), family=socket.AF_UNIX) as server:
        server.settimeout(TIMEOUT)
        yield server


def test_an_interrupted_command_leaves_little_time(bench, listener):
    launcher = bench.start(ATTACH, "--socket", bench.socket, "sh", "-c", "kill -TERM $$")
    with settle(listener) as connection:
        began = time.monotonic()
        summarise(connection)
        assert time.monotonic() - began < 8
        summarised(finish(launcher, -signal.SIGTERM))


def test_a_further_signal_stops_it_and_keeps_the_exit_status(bench, listener):
    launcher = bench.start(ATTACH, "--socket", bench.socket, "sh", "-c", "exit 3")
    with settle(listener) as connection, listener.accept()[0] as resolving:
        expect(resolving, FIND_SITES)
        began = time.monotonic()
        launcher.send_signal(signal.SIGINT)
        expect(connection, LEAVE)
        assert time.monotonic() - began < 8
        assert resolving.recv(1) == b""
        finish(launcher, 3)


def test_it_starts_again_after_a_reconnection(bench, listener):
    launcher = bench.start(ATTACH, "--socket", bench.socket, "true")
    with settle(listener), listener.accept()[0] as resolving:
        expect(resolving, FIND_SITES)
    with settle(listener) as connection:
        with listener.accept()[0] as resolving:
            expect(resolving, FIND_SITES)
        summarise(connection)
        summarised(finish(launcher))
