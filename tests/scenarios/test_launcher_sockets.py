"""gtrace-attach with a daemon that it did not start: at --socket, or the service."""

import re
import signal
import socket
import struct
import threading
import time
from pathlib import Path

import pytest

from harness import ATTACH, SHIM, Database, app, wait_for
from launching import (
    HOST,
    WAITER,
    another_user,
    children,
    copy_tree,
    environment,
    failure,
    finish,
    kill,
    pause,
    ready,
    summarised,
)

RUNS_OF_WAITS = "SELECT run_id FROM locks WHERE kind = 'mutex'"


def test_socket_option_and_variable(bench):
    bench.start_daemon()
    elsewhere = ["sh", "-c", 'cd / && "$0" 1 >/dev/null && env', app("mutex_wait")]
    by_option = bench.run(
        ATTACH, "--socket", bench.socket.name, *elsewhere, env={"GTRACE_PRIVATE": "1"}
    )
    by_variable = bench.run(ATTACH, *elsewhere, env={"GTRACE_SOCKET": str(bench.socket)})

    for run, result in enumerate((by_option, by_variable), 1):
        assert summarised(result.stderr) == (run, bench.db.path)
        assert environment(result)["GTRACE_SOCKET"] == str(bench.socket)
        assert "GTRACE_PRIVATE" not in environment(result)
    assert bench.db.column(f"{RUNS_OF_WAITS} ORDER BY 1") == [1, 2]


@pytest.mark.parametrize(
    "name, reason", [("absent", "No such file or directory"), ("s" * 120, "File name too long")]
)
def test_socket_that_is_not_there(bench, name, reason):
    result = bench.run(ATTACH, "--socket", name, "echo", "ran", status=125)
    assert failure(result) == f"cannot connect to gtraced at {bench.folder / name}: {reason}"


def test_launcher_reconnects_to_a_restarted_daemon(bench):
    daemon = bench.start_daemon()
    command = ["sh", "-c", 'echo ready; read line; "$0" 1; exit 3', app("mutex_wait")]
    launcher = ready(bench.start(ATTACH, "--socket", bench.socket, *command))
    kill(daemon.pid)
    bench.start_daemon()

    assert summarised(finish(launcher, 3)) == (1, bench.db.path)
    assert bench.db.value("SELECT exit_code FROM runs") == 3
    assert bench.db.column(RUNS_OF_WAITS) == [1]
    bench.db.assert_complete()


def test_launcher_does_not_poll_while_all_is_well(bench):
    def wakeups():
        status = Path(f"/proc/{launcher.pid}/status").read_text()
        return re.search(r"^voluntary_ctxt_switches.*", status, re.M)[0]

    def sleeps_through():
        before = wakeups()
        time.sleep(0.6)
        return wakeups() == before

    launcher = ready(bench.start_trace(*WAITER))
    wait_for(sleeps_through, "the launcher to sleep", timeout=5)
    finish(launcher)


def test_doubt_is_reported_when_the_daemon_is_gone_or_silent(bench):
    daemon = bench.start_daemon()
    command = ["sh", "-c", "echo ready; read line; exit 3"]
    launchers = [ready(bench.start(ATTACH, "--socket", bench.socket, *command)) for _ in range(3)]
    doubt = "gtrace-attach: run {} in %s: events may be lost: {}\n" % bench.db.path
    pause(daemon.pid)

    interrupted = launchers[0]
    interrupted.stdin.close()
    wait_for(lambda: not children(interrupted.pid), "the command to end")
    interrupted.send_signal(signal.SIGINT)
    assert interrupted.stderr.read() == doubt.format(
        1, "a signal (Interrupt) ended the wait for gtraced"
    )
    assert interrupted.wait() == 3

    where = f"gtraced at {bench.socket}"
    assert finish(launchers[1], 3) == doubt.format(2, f"{where} does not answer")
    kill(daemon.pid)
    assert finish(launchers[2], 3) == doubt.format(
        3, f"cannot connect to {where}: Connection refused"
    )


def field(number, value):
    """A short protobuf field."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


def reply(number, body):
    message = field(number, body)
    return struct.pack("<I", len(message)) + message


def play_daemon(bench, *steps):
    """Serves one launcher. A step is bytes to send, seconds to wait, or None to read a Request."""
    listener = socket.create_server(str(bench.socket), family=socket.AF_UNIX)

    def serve():
        with listener, listener.accept()[0] as client, client.makefile("rb") as requests:
            for step in steps:
                if step is None:
                    requests.read(struct.unpack("<I", requests.read(4))[0])
                elif isinstance(step, bytes):
                    client.sendall(step)
                else:
                    time.sleep(step)

    threading.Thread(target=serve, daemon=True).start()


def test_launcher_waits_while_the_daemon_works_and_prints_each_loss(bench):
    run = field(1, 9) + field(2, b"/t.db")
    counts = b"".join(field(n, count) for n, count in enumerate([2, 1, 3, 1, 5, 1], 3))
    losses = field(9, field(1, b"kernels") + field(2, b"full") + field(3, 12))
    losses += field(9, field(1, b"events") + field(2, b"\x1b[2J"))
    working = [0.25, reply(4, b"")] * 14
    begun = [step for byte in reply(3, run) for step in (bytes([byte]), 0.001)]
    play_daemon(
        bench, None, *begun, None, *working, reply(4, b"") + reply(5, run + counts + losses)
    )

    assert bench.run(ATTACH, "--socket", bench.socket, "true").stderr.splitlines() == [
        "gtrace-attach: run 9 in /t.db: "
        "2 processes (1 still running), 3 calls, 1 kernel, 5 copies, 1 lock event",
        "gtrace-attach: lost kernels (12): full",
        r"gtrace-attach: lost events: \x1b[2J",
    ]


@pytest.mark.parametrize("garbage", [b"HTTP/1.1 400", b"\2\0\0\0\xff\xff", reply(1, b"")])
def test_socket_of_something_else(bench, garbage):
    play_daemon(bench, None, garbage)
    result = bench.run(ATTACH, "--socket", bench.socket, "echo", "ran", status=125)
    assert failure(result) == f"cannot talk to gtraced at {bench.socket}: Protocol error"


@pytest.mark.parametrize("reading", [[None], []], ids=["after Begin", "at once"])
def test_refusal_is_shown(bench, reading):
    play_daemon(bench, *reading, reply(6, b"not today"))
    result = bench.run(ATTACH, "--socket", bench.socket, "echo", "ran", status=125)
    assert failure(result) == f"gtraced at {bench.socket} refuses: not today"


def test_nested_launchers(bench):
    inner = bench.folder / "inner.db"
    nested = '"$0" "$1" 1 && "$0" -o inner.db "$1" 1 && "$0" printenv GTRACE_PRIVATE HSA_TOOLS_LIB'
    result = bench.trace("sh", "-c", nested, ATTACH, app("mutex_wait"))

    assert result.stdout.splitlines()[-2:] == ["1", str(SHIM)]
    assert [summarised(line) for line in result.stderr.splitlines()] == [
        (2, bench.db.path),
        (1, inner),
        (3, bench.db.path),
        (1, bench.db.path),
    ]
    assert bench.db.column(RUNS_OF_WAITS) == [2]
    assert Database(inner).column(RUNS_OF_WAITS) == [1]


# ---- The service, and doing without it ----


@pytest.fixture
def attach_to_service(bench):
    """A launcher whose built-in socket is the bench's, so that no real service is involved."""
    attach = copy_tree(bench.folder)
    built_in = re.search(r"service at (.*)", bench.run(attach, "--help").stdout)[1].encode() + b"\0"
    program = attach.read_bytes()
    assert built_in in program
    ours = bench.socket.name.encode().ljust(len(built_in), b"\0")
    attach.write_bytes(program.replace(built_in, ours))
    return attach


def default_database(state):
    return state / "gtrace" / f"{HOST}.db"


def test_service_is_the_default(bench, attach_to_service):
    bench.start_daemon()
    result = bench.run(attach_to_service, "env")

    assert summarised(result.stderr) == (1, bench.db.path)
    assert "GTRACE_PRIVATE" not in environment(result)


def test_absent_or_dead_service_means_a_private_daemon(bench, attach_to_service):
    database = default_database(bench.folder / ".local/state")
    assert summarised(bench.run(attach_to_service, "true").stderr) == (1, database)
    assert database.parent.stat().st_mode & 0o777 == 0o700

    kill(bench.start_daemon().pid)
    result = bench.run(attach_to_service, "true", env={"XDG_STATE_HOME": str(bench.folder / "x")})
    assert summarised(result.stderr) == (1, default_database(bench.folder / "x"))


def test_forbidden_service_means_a_private_daemon(bench, attach_to_service):
    bench.start_daemon()
    with another_user(bench) as uid:
        result = bench.run(attach_to_service, "true", user=uid, group=uid, extra_groups=[])

    assert summarised(result.stderr) == (1, default_database(bench.folder / ".local/state"))


def test_refusing_service_means_a_private_daemon_and_a_message(bench, attach_to_service):
    play_daemon(bench, None, reply(6, b"not today"))
    message, summary = bench.run(attach_to_service, "true").stderr.splitlines()

    assert message.endswith("refuses: not today; using a private daemon instead")
    assert summarised(summary) == (1, default_database(bench.folder / ".local/state"))
