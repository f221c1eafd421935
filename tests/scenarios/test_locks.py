"""Every kind of wait: who waited, for whom, for how long, and where in the program."""

import errno
import json
import re
from pathlib import Path

import pytest
from harness import SOURCE, app, need
from unusual import PLANTED, keep_every_wait, tool, trace_unchanged

PROGRAMS = SOURCE / "tests/apps/locks"
PYTHON = Path("/usr/bin/python3")
MS = 1_000_000
HOLD_NS = 5 * MS  # as in waits.c
GLOBALS = {"sem": "semaphore", "join": None}  # the rest are named after their kind

each_mode = pytest.mark.parametrize("locks", ["contended", "all"])


def kind_of(op):
    return "join" if "join" in op else op.removeprefix("pthread_").split("_")[0]


def play_waits(bench, *words, flags=()):
    """Pairs each call that the program reports with the row of its wait."""
    output = bench.trace(*flags, app("locks/waits"), *words).stdout
    calls = [json.loads(line) for line in output.splitlines()]
    names = "op kind address name holder_tid waker_tid result duration_ns site holder_site".split()
    rows = bench.db.rows(f"SELECT {', '.join(names)} FROM locks WHERE contended ORDER BY start_ns")
    assert [row[0] for row in rows] == [call["op"] for call in calls]
    bench.db.assert_complete()
    return [(call, dict(zip(names, row))) for call, row in zip(calls, rows)]


@each_mode
def test_each_wait_has_its_lock_waker_and_length(bench, locks):
    waits = play_waits(bench, "woken", 1, flags=[f"--locks={locks}"])

    assert len(waits) == 20
    for call, row in waits:
        kind = kind_of(call["op"])
        assert (call["result"], call["errno"], row["result"]) == (0, errno.EDOM, 0), call
        assert (row["kind"], row["address"]) == (kind, call["address"])
        assert row["name"] == GLOBALS.get(kind, kind)
        assert row["holder_tid"] == row["waker_tid"] == call["other"], row
        assert HOLD_NS * 0.99 <= row["duration_ns"] <= call["elapsed_ns"] * 1.01, row
        assert row["site"] and bool(row["holder_site"]) == (kind != "join"), row


def test_each_timeout_has_its_result_and_no_waker(bench):
    keep_every_wait(bench)
    waits = play_waits(bench, "timeouts", 5)

    assert len(waits) == 12
    for call, row in waits:
        returned = (-1, errno.ETIMEDOUT) if row["kind"] == "sem" else (errno.ETIMEDOUT, errno.EDOM)
        assert (call["result"], call["errno"]) == returned, call
        assert row["result"] == errno.ETIMEDOUT
        assert (row["waker_tid"], row["holder_site"]) == (None, None)
        assert row["holder_tid"] == (call["other"] if call["owns"] else None), row


@pytest.mark.parametrize("flag", ["--locks=contended", "--locks=all", "--trace=hsa"])
@pytest.mark.parametrize("program, name", [("waits", "deadlines"), ("oddities", "cancel")])
def test_results_are_those_of_the_untraced_program(bench, program, name, flag):
    assert trace_unchanged(bench, app(f"locks/{program}"), name, flags=(flag,)).stdout


def test_refused_calls_are_not_waits(bench):
    bench.trace(app("locks/oddities"), "refused")

    assert bench.db.rows("SELECT * FROM top_locks") == []
    assert bench.db.rows("SELECT * FROM locks") == []


def test_lock_taken_before_libc_starts_does_not_hide_the_settings(bench):
    bench.trace("--locks=all", app("locks/oddities"), "plain", 3)

    assert bench.db.value(f"SELECT count(*) FROM locks WHERE {PLANTED}") == 3


def test_signal_handler_posts_to_the_thread_that_it_interrupts(bench):
    bench.trace("--lock-threshold=0", app("locks/oddities"), "handler", 1000)

    assert set(bench.db.column("SELECT result FROM locks")) - {0} == {errno.EINTR}
    bench.db.assert_complete()


def test_barrier_shared_between_processes_has_one_waiter_a_round(bench):
    bench.trace(app("locks/oddities"), "shared", 100)

    assert bench.db.value("SELECT sum(count) FROM top_locks WHERE kind = 'barrier'") == 100
    bench.db.assert_complete()


def test_totals_are_exactly_those_of_the_rows(bench):
    bench.trace("--lock-threshold=0", app("locks/waits"), "woken", 2)

    assert bench.db.rows(
        "SELECT address, kind, name, count, total_ns, max_ns FROM top_locks ORDER BY 1"
    ) == bench.db.rows(
        """SELECT address, kind, name, count(*), sum(duration_ns), max(duration_ns)
           FROM locks WHERE contended GROUP BY 1 ORDER BY 1"""
    )


def test_waits_under_the_threshold_only_add_to_the_totals(bench):
    bench.trace("--lock-threshold=1000s", app("locks/waits"), "woken", 2)

    assert bench.db.rows("SELECT * FROM locks") == []
    counts = dict(bench.db.rows("SELECT kind, sum(count) FROM top_locks GROUP BY 1"))
    assert counts == dict(mutex=6, rwlock=12, spin=2, cond=6, barrier=2, sem=6, join=6)
    assert bench.db.value("SELECT min(total_ns / count) FROM top_locks") >= HOLD_NS * 0.99
    bench.db.assert_complete()


def test_default_threshold_is_10_us_and_loses_no_count(bench):
    bench.trace(app("locks/oddities"), "plain", 100_000)

    assert bench.db.column("SELECT count FROM top_locks") == [100_000]
    assert bench.db.rows("SELECT * FROM locks WHERE duration_ns < 10000") == []
    bench.db.assert_complete()


# PyDLL keeps the GIL during a call. The other thread wants it back once its read has returned.
HOG = """
import ctypes, os, threading, time
libc = ctypes.PyDLL(None)
readable, writable = os.pipe()
thread = threading.Thread(target=os.read, args=(readable, 1))
thread.start()
def is_reading():
    with open(f"/proc/self/task/{thread.native_id}/syscall") as call:
        return call.read().startswith(f"0 {readable:#x} ")
while not is_reading():
    time.sleep(0.001)
libc.system(f"echo > /proc/{os.getpid()}/fd/{writable}; {os.environ['STALL']}"
            .replace("TASK", f"/proc/{os.getpid()}/task/{thread.native_id}").encode())
thread.join()
print(thread.native_id)
"""

# Until the thread has gone to sleep 12 more times, which takes at least 10 whole timeouts.
STALL = """
naps() { sed -n 's/^voluntary_ctxt_switches:\\s*//p' TASK/status; }
enough=$(($(naps) + 12)); while [ $(naps) -lt $enough ]; do sleep 0.02; done
"""


@each_mode
def test_gil_is_labelled_and_its_timeouts_are_one_wait(bench, locks):
    need(PYTHON.exists(), str(PYTHON))
    waiter = int(bench.trace(f"--locks={locks}", PYTHON, "-c", HOG, env={"STALL": STALL}).stdout)

    longest = """SELECT duration_ns, result, waker_tid = pid FROM locks
                 WHERE name = 'GIL' AND tid = ? AND op = 'pthread_cond_timedwait'
                 ORDER BY duration_ns DESC LIMIT 1"""
    duration, result, woken_by_main = bench.db.row(longest, waiter)
    assert duration >= 30 * MS and (result, woken_by_main) == (0, 1)
    assert bench.db.column("SELECT DISTINCT result FROM locks WHERE name = 'GIL'") == [0]
    assert bench.db.value("SELECT max(max_ns) FROM top_locks WHERE name = 'GIL'") >= duration
    bench.db.assert_complete()


def build(bench, source, output, *flags):
    bench.run(tool("gcc"), "-pthread", *flags, PROGRAMS / source, "-o", output)
    return bench.folder / output


def with_line(function, comment):
    lines = (PROGRAMS / "sited.c").read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"/* {comment} */")]
    return rf"{function} \((.*/)?sited\.c:{number}\)"


OFFSET = r"\+0x[0-9a-f]+"
WITH_LINES = [with_line("wait_here", "the site"), with_line("main", "the holder's site")]
WITH_LINES += ["global_lock"]
WITH_SYMBOLS = ["wait_here" + OFFSET, "main" + OFFSET, "global_lock"]


def assert_sites(bench, *expected):
    rows = bench.db.rows(
        """SELECT site, holder_site, name FROM locks WHERE op = 'pthread_mutex_lock'
           ORDER BY start_ns"""
    )
    assert len(rows) == len(expected)
    for row, patterns in zip(rows, expected):
        assert all(map(re.fullmatch, patterns, row)), row


@pytest.mark.parametrize(
    "flags, expected",
    [
        ("-g", WITH_LINES),
        ("-g -O2 -no-pie -Wl,--build-id=none", WITH_LINES),
        ("", WITH_SYMBOLS),
        ("-s", ["program" + OFFSET] * 3),
    ],
    ids=["debug", "optimised-without-id", "symbols", "stripped"],
)
def test_sites_are_readable_after_the_program_is_deleted(bench, flags, expected):
    program = build(bench, "sited.c", "program", *flags.split())
    bench.trace(program)
    program.unlink()

    assert_sites(bench, expected)


def test_program_deleted_before_the_run_ends_leaves_module_and_offset(bench):
    build(bench, "sited.c", "program", "-g")
    bench.trace("sh", "-c", "./program && rm program")

    assert_sites(bench, ["program" + OFFSET] * 3)


def test_sites_in_libraries_that_were_unloaded_in_turn(bench):
    build(bench, "sited.c", "first.so", "-shared", "-fPIC", "-g")
    build(bench, "sited.c", "second.so", "-shared", "-fPIC")
    bench.trace(build(bench, "loader.c", "loader", "-ldl"), "./first.so", "./second.so")

    assert_sites(bench, WITH_LINES, WITH_SYMBOLS)


def test_library_without_symbol_versions_keeps_its_old_conditions(bench):
    library = build(bench, "unversioned.c", "library.so", "-shared", "-fPIC", "-nostdlib")

    trace_unchanged(bench, build(bench, "loader.c", "loader", "-ldl"), library)


def test_thread_names_however_and_whenever_they_are_set(bench):
    lines = bench.trace(app("locks/oddities"), "names").stdout.splitlines()

    wanted = {int(tid): name[:15] for tid, name in (line.split(" ", 1) for line in lines)}
    assert len(wanted) == 7
    assert wanted.items() <= dict(bench.db.rows("SELECT tid, name FROM threads")).items()
