"""A client that breaks the rules is dropped, with a line in the log, and the others carry on."""

import fcntl
import mmap
import os
import random
import resource
import signal
import socket
import struct
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from emitting import Emitter, assert_each_once
from harness import ATTACH, app, need, wait_for
from launching import descriptors, kill, pause, stat, summarised
from speaking import (
    BATCH,
    COUNTERS,
    FINISH,
    GPU,
    begin,
    connect,
    constant,
    frame,
    hello,
    message,
    read_to_end,
    request,
    symbol,
)

FRAME_LIMIT = constant("proto/frame.h", "FRAME_MAX_BYTES")
COMMAND_LIMIT = constant("proto/frame.h", "COMMAND_MAX_BYTES")
LABEL_LIMIT = constant("proto/frame.h", "LABEL_MAX_BYTES")
SYMBOL_LIMIT = constant("proto/frame.h", "SYMBOL_MAX_BYTES")
PROCESS_LIMIT = constant("daemon/holding.h", "MAX_PROCESSES_PER_USER")
CONNECTION_LIMIT = 2 * PROCESS_LIMIT
CORRUPT = "the process corrupted its trace buffer"
UNACCOUNTED = "submitted, but neither stored nor counted as lost"


@contextmanager
def bystander(bench):
    """A daemon, and a sound client that must lose nothing to what happens meanwhile."""
    daemon = bench.start_daemon()
    emitter = Emitter(bench).do("flow")
    yield daemon
    run_id, _ = summarised(emitter.do("work 100", "halt").finish())
    assert bench.db.value("SELECT complete FROM runs WHERE run_id = ?", run_id) == 1
    assert_each_once(bench.db, emitter)
    assert daemon.poll() is None


def assert_dropped(bench, client, reason):
    read_to_end(client)
    last_line = bench.daemon_log.read_text().splitlines()[-1]
    assert last_line.startswith(f"gtraced: dropping pid {os.getpid()} of uid {os.geteuid()}: ")
    assert reason in last_line


def batch(stream=0, start=0, end=1, groups=None):
    return request(BATCH, {1: stream, 2: start, 3: end} | ({4: message(groups)} if groups else {}))


OFFENCES = [
    (b"GET / HTTP/1.1\r\n\r\n", "a frame of more than 1 MiB"),
    (frame(random.Random(1).randbytes(1000)), "a malformed frame"),
    (struct.pack("<I", FRAME_LIMIT), "a frame of more than 1 MiB"),
    (frame(b""), "out of turn"),
    (hello(protocol=1_000_000), "another version"),
    (batch(), "out of turn"),
    (hello(token="../../x"), "token is malformed"),
    (hello() + hello(), "out of turn"),
    (hello(command="x" * (COMMAND_LIMIT + 1)), "command too long"),
    (hello() + symbol("x" * (SYMBOL_LIMIT + 1)), "a kernel's name is too long"),
    (hello() + symbol("x", number=7), "a kernel's name is out of sequence"),
    (hello() + request(GPU, {1: 0, 2: 0, 3: 0, 4: "x" * (LABEL_LIMIT + 1), 5: ""}), "too long"),
    (hello() + batch(stream=1 << 31), "a batch out of sequence"),
    (hello() + batch(groups={1: 1 << 31}), "an unsound batch"),
    (hello() + batch() + batch(), "a batch out of sequence"),
    (hello() + request(COUNTERS, {}), "not those of this version"),
    (begin(name="x" * (LABEL_LIMIT + 1)), "name or job is too long"),
    (begin() + begin(), "out of turn"),
    (request(FINISH, {1: 1, 4: 0}), "out of turn"),
]


def test_garbage_and_excess(bench):
    with bystander(bench):
        for data, reason in OFFENCES:
            with connect(bench.socket) as client:
                client.sendall(data)
                assert_dropped(bench, client, reason)
    assert bench.daemon_log.read_text().count("dropping") == len(OFFENCES)


def test_descriptors_that_are_not_trace_buffers(bench):
    with bystander(bench) as daemon, ExitStack() as stack:
        file = stack.enter_context(open(bench.folder / "stray-file", "w")).fileno()
        unsealed = stack.enter_context(open(os.memfd_create("stray"))).fileno()
        os.truncate(unsealed, 1 << 30)
        for before, fds, reason in [
            (b"", [file], "trace buffer is not one"),
            (b"", [unsealed], "trace buffer is not one"),
            (b"", [file] * 20, "a descriptor out of turn"),
            (hello(), [unsealed], "a descriptor out of turn"),
        ]:
            with connect(bench.socket) as client:
                if before:
                    client.sendall(before)
                    client.recv(1)
                socket.send_fds(client, [hello()], fds)
                assert_dropped(bench, client, reason)
        assert not [name for name in descriptors(daemon.pid) if "stray" in name]


def mangle_doublings(levels):
    """A<B, B>, then A of two of that, and so on: a few bytes a level, for twice the name."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    ids = [(digits[n // 36] if n >= 36 else "") + digits[n % 36] for n in range(levels)]
    return "1AI1B" + "".join(f"S_IS{id}_S{id}_E" for id in ids) + "E"


@pytest.mark.parametrize(
    "name",
    [
        "_Z5000" + "k" * 5000 + "v",
        "_Z1f" + mangle_doublings(60),
        "_Z1fDp" + mangle_doublings(60),
        "_Z1f" + "P" * 30000 + "i",
        "_Z1fIiEv" + "RT_1aIiE" * 4000,
    ],
    ids=["ordinary", "vast", "endless", "deep", "wide"],
)
def test_kernel_name_is_stored_even_if_it_is_too_much_to_demangle(bench, name):
    with bystander(bench), connect(bench.socket) as client:
        client.sendall(hello() + symbol(name))
        stored = "SELECT count(*) FROM symbol_rows WHERE symbol = ?"
        wait_for(lambda: bench.db.value(stored, name), "the name to be stored", timeout=10)


@pytest.mark.slow
def test_clients_that_stall(bench):
    bench.start_daemon()
    with connect(bench.socket) as silent, connect(bench.socket) as cut, ExitStack() as stack:
        idle = stack.enter_context(connect(bench.socket))
        idle.sendall(hello())
        cut.sendall(hello() + symbol("never finished")[:-1])
        summarised(bench.run(ATTACH, "--socket", bench.socket, app("mutex_wait"), 1).stderr)

        for client in (silent, cut):
            # It may be a program that Ctrl-Z stopped, and a refusal would keep that away.
            assert b"stalled" not in read_to_end(client)
        assert bench.daemon_log.read_text().count("stalled in the middle of a frame") == 2
        idle.sendall(symbol("still welcome"))
        wait_for(lambda: bench.db.rows("SELECT 1 FROM symbol_rows"), "the idle client's name")


def cpu_seconds(pid):
    return sum(map(int, stat(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def assert_does_not_spin(pid):
    before = cpu_seconds(pid)
    time.sleep(0.5)
    assert cpu_seconds(pid) - before < 0.2


def test_odd_sockets_do_not_make_the_daemon_spin(bench):
    daemon = bench.start_daemon()
    with ExitStack() as stack:
        deaf, mute, urgent = (stack.enter_context(connect(bench.socket)) for _ in range(3))
        deaf.shutdown(socket.SHUT_RD)
        deaf.sendall(hello())
        mute.shutdown(socket.SHUT_WR)
        with suppress(OSError):  # not every kernel has it
            urgent.send(b"!", socket.MSG_OOB)

        summarised(bench.run(ATTACH, "--socket", bench.socket, "true").stderr)
        assert_does_not_spin(daemon.pid)


def test_daemon_out_of_descriptors(bench):
    with bystander(bench) as daemon:
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (40, 40))
        with ExitStack() as stack:
            for _ in range(60):
                stack.enter_context(connect(bench.socket))
            wait_for(lambda: "cannot accept" in bench.daemon_log.read_text(), "the log line")
            assert_does_not_spin(daemon.pid)
        summarised(bench.run(ATTACH, "--socket", bench.socket, app("mutex_wait"), 1).stderr)


@pytest.fixture
def crowd():
    """Closes what it is given, which may be thousands of descriptors."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    need(limits[1] > CONNECTION_LIMIT + 100, f"more than {CONNECTION_LIMIT} descriptors")
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        yield stack


def test_too_many_connections_of_one_user(bench, crowd):
    bench.start_daemon()
    for _ in range(CONNECTION_LIMIT):
        crowd.enter_context(connect(bench.socket))
    with connect(bench.socket) as client:
        assert_dropped(bench, client, "its user has too many connections")
    if os.geteuid() == 0:
        bench.folder.chmod(0o755)
        bench.socket.chmod(0o666)
        with connect(bench.socket, uid=54321) as client:
            client.sendall(begin())
            assert os.fsencode(bench.db.path) in client.recv(4096)


def open_trace_buffer(pid):
    links = Path(f"/proc/{pid}/fd").iterdir()
    (path,) = [link for link in links if "memfd:gtrace" in os.readlink(link)]
    return path.open("r+b", buffering=0)


def pages_in_use(file):
    """Each run of them, as its offset and its bytes."""
    end = 0
    with suppress(OSError):  # until there is no more data
        while True:
            start = file.seek(end, os.SEEK_DATA)
            end = file.seek(start, os.SEEK_HOLE)
            yield start, os.pread(file.fileno(), end - start, start)


def test_too_many_processes_of_one_user(bench, crowd):
    bench.start_daemon()
    emitter = Emitter(bench).do("work 1")
    emitter.await_stored()
    token = bench.db.value("SELECT token FROM process_rows").encode()
    with open_trace_buffer(emitter.pid) as real:
        size = real.seek(0, os.SEEK_END)
        ((offset, names),) = [pages for pages in pages_in_use(real) if token in pages[1]]

    def connect_as_process(number):
        """With a buffer that has only the emitter's names, under another token."""
        with open(os.memfd_create("copy", os.MFD_ALLOW_SEALING), "r+b") as copy:
            copy.truncate(size)
            fcntl.fcntl(copy, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW)
            os.pwrite(copy.fileno(), names.replace(token, b"%032x" % number), offset)
            crowd.enter_context(mmap.mmap(copy.fileno(), 1))
            client = connect(bench.socket)
            socket.send_fds(client, [b"\0"], [copy.fileno()])
        return client

    for number in range(1, PROCESS_LIMIT):
        connect_as_process(number).close()
    running = "SELECT count(*) FROM processes WHERE ended IS NULL"
    wait_for(lambda: bench.db.value(running) == PROCESS_LIMIT, "all of them to be entered")
    with connect_as_process(PROCESS_LIMIT) as client:
        assert_dropped(bench, client, "its user has too many processes")
    emitter.do("work 1000").await_stored()
    assert bench.db.value(running) == PROCESS_LIMIT


@pytest.mark.parametrize(
    "make_bytes",
    [bytes, lambda size: b"\xff" * size, random.Random(2).randbytes],
    ids=["zeros", "ones", "random"],
)
def test_corrupted_trace_buffer(bench, make_bytes):
    hung_work = {(what, UNACCOUNTED, 1) for what in ("kernels", "barriers", "copies")}
    with bystander(bench):
        victim = Emitter(bench, "--name", "victim").do("hang")
        wait_for(lambda: bench.db.rows("SELECT 1 FROM calls WHERE pid = ?", victim.pid), "a call")
        pause(victim.pid)
        with open_trace_buffer(victim.pid) as buffer:
            for offset, pages in pages_in_use(buffer):
                os.pwrite(buffer.fileno(), make_bytes(len(pages)), offset)
        kill(victim.pid)

        stderr = victim.finish(-signal.SIGKILL)
        assert f"lost events: {CORRUPT}" in stderr
        assert f"dropping the rest of pid {victim.pid}" in bench.daemon_log.read_text()
        # Nothing is made up from the wreck.
        assert set(bench.db.losses()) - hung_work == {("events", CORRUPT, None)}
        assert bench.db.value("SELECT ifnull(max(count), 0) FROM top_calls") < 1_000_000
