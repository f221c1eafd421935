"""However a program ends, all that it had recorded is stored, once."""

import os
import random
import signal
import time
from collections import deque

import pytest

from emitting import Emitter, assert_each_once, assert_nothing_lost
from harness import app, wait_for
from launching import finish, has_ended, pause, python, ready, summarised

# The emitter's order, the launcher's status, and the row in `processes`.
ENDINGS = [
    ("kill", -signal.SIGKILL, ("died", None, signal.SIGKILL)),
    ("segv", -signal.SIGSEGV, ("died", None, signal.SIGSEGV)),
    ("abort", -signal.SIGABRT, ("died", None, signal.SIGABRT)),
    ("_exit", 3, ("exit", 3, None)),
    ("exec", 0, ("exec", None, None)),
    ("return", 0, ("exit", 0, None)),
]
each_ending = pytest.mark.parametrize("how, status, row", ENDINGS, ids=[e[0] for e in ENDINGS])


def end(emitter, how):
    if how == "kill":
        os.kill(emitter.pid, signal.SIGKILL)
    else:
        emitter.tell(how)


def assert_hung_work_is_unfinished(db):
    unfinished = [("unfinished", None, None, 1)]
    for rows in ("kernels WHERE name = 'timed'", "barriers", "copies"):
        assert db.rows(f"SELECT state, start_ns, end_ns, submit_ns > 0 FROM {rows}") == unfinished
    assert db.rows(
        """SELECT c.name, result, duration_ns FROM calls c JOIN threads t USING (process_id, tid)
           WHERE t.name = 'in-call' AND end_ns IS NULL"""
    ) == [("hsa_signal_wait_scacquire", None, None)]
    assert db.rows(
        """SELECT op, end_ns, holder_tid = pid FROM locks JOIN threads t USING (process_id, tid)
           WHERE t.name = 'in-lock'"""
    ) == [("pthread_mutex_lock", None, 1)]


@each_ending
def test_ending_with_work_in_flight(bench, how, status, row):
    began = time.time_ns()
    emitter = Emitter(bench, "-o", bench.db.path).do("hang", "work 1000")
    end(emitter, how)

    summarised(emitter.finish(status))
    assert_nothing_lost(bench.db, emitter)
    assert_hung_work_is_unfinished(bench.db)
    assert bench.db.row("SELECT ended, exit_code, exit_signal FROM processes") == row
    last_event = bench.db.value("SELECT max(ifnull(end_ns, start_ns)) FROM timeline")
    assert began < last_event <= bench.db.value("SELECT end_ns FROM processes") < time.time_ns()


@each_ending
def test_ending_of_a_descendant_before_the_daemon_has_read_a_byte(bench, how, status, row):
    daemon = bench.start_daemon()
    emitter = Emitter(bench, wrapper=["sh", "-c", 'echo ready; read go; "$@"; echo ready', "-"])
    emitter.wait()
    pause(daemon.pid)
    emitter.do("go", "hang", "work 1000")
    end(emitter, how)
    ready(emitter.launcher)
    daemon.send_signal(signal.SIGCONT)

    emitter.finish()
    assert_nothing_lost(bench.db, emitter)
    assert_hung_work_is_unfinished(bench.db)
    # Only its parent can know the signal.
    assert bench.db.row("SELECT ended, exit_code, exit_signal FROM processes") == (*row[:2], None)


def test_exec_of_a_traced_program_makes_two_processes_of_one_pid(bench):
    script = "import os, sys, ctypes; ctypes.CDLL(None).pthread_mutex_trylock(bytes(64));"
    script += "os.execv(sys.argv[1], sys.argv[1:])"
    bench.trace("--locks=all", *python(script, app("mutex_wait"), 1))

    rows = bench.db.rows("SELECT pid, ended, exit_code FROM processes ORDER BY process_id")
    assert rows == [(rows[0][0], "exec", None), (rows[0][0], "exit", 0)]
    bench.db.assert_complete()


def test_launcher_and_command_killed_together(bench):
    bench.start_daemon()
    emitter = Emitter(bench).do("flow", "hang", "work 1000")
    os.killpg(emitter.launcher.pid, signal.SIGKILL)

    wait_for(lambda: bench.db.value("SELECT end_ns FROM runs"), "the run to end")
    assert_nothing_lost(bench.db, emitter)
    assert_hung_work_is_unfinished(bench.db)


@pytest.mark.slow
def test_200_kills_at_random_moments(bench):
    bench.start_daemon()
    chance = random.Random(200)
    emitters, running = [], deque()

    while len(emitters) < 200 or running:
        if len(emitters) < 200 and len(running) < 3:
            emitters.append(Emitter(bench))
            emitters[-1].tell("flow")
            running.append(emitters[-1])
            continue
        emitter = running.popleft().wait()
        # Anywhere in the tracer's cycle of sending, and anywhere in its recording of an event.
        time.sleep(chance.choice([0, chance.uniform(0, 0.05)]))
        emitter.tell(f"{chance.choice(['calls', 'kernels'])}-until {chance.randrange(300)}")
        summarised(emitter.finish(-signal.SIGKILL))

    assert_nothing_lost(bench.db, *emitters)
    assert bench.db.rows("SELECT ended, exit_signal, count(*) FROM processes GROUP BY 1, 2") == [
        ("died", signal.SIGKILL, 200)
    ]
    # The GPU ran no kernel without a row, and none is said to be done that it did not run.
    done, rows = bench.db.row("SELECT count(end_ns), count(*) FROM kernels")
    assert 0 < done <= len(bench.truth()) <= rows


def seconds_to_interrupt(process, pid):
    """Ctrl-C. Returns how long the program took to die, and the prompt to come back."""
    began = time.monotonic()
    os.killpg(process.pid, signal.SIGINT)
    wait_for(lambda: has_ended(pid), "the program to die")
    died = time.monotonic()
    finish(process, -signal.SIGINT)
    return died - began, time.monotonic() - began


@pytest.mark.parametrize("daemon_is_stopped", [False, True])
def test_ctrl_c_is_not_held_up(bench, daemon_is_stopped):
    daemon = bench.start_daemon()
    emitter = Emitter(bench).do("flow", "hang", "work 1000")
    untraced = ready(bench.start(app("emitter"), "untraced"))
    _, plain = seconds_to_interrupt(untraced, untraced.pid)
    if daemon_is_stopped:
        pause(daemon.pid)

    died, returned = seconds_to_interrupt(emitter.launcher, emitter.pid)
    assert died < plain + 1 and returned < plain + 2
    daemon.send_signal(signal.SIGCONT)
    wait_for(lambda: bench.db.value("SELECT end_ns FROM runs"), "the run to end")
    assert_each_once(bench.db, emitter)
