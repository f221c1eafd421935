"""gtrace-attach stands in for the command: signals, terminals and job control."""

import fcntl
import os
import select
import shlex
import signal
import sys
import termios

import pytest

from harness import ATTACH, wait_for
from launching import (
    WAITER,
    children,
    finish,
    has_ended,
    kill,
    pause,
    python,
    ready,
    stat,
    summarised,
)

# Prints each signal that it gets, and from whom, until the last.
LAST = signal.SIGRTMAX
LISTENER = """
import os, signal, sys
if sys.argv[1:]:
    os.setpgid(0, 0)
wanted = signal.valid_signals() - {signal.SIGCONT}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready")
while (got := signal.sigwaitinfo(wanted)).si_signo != signal.SIGRTMAX:
    print(got.si_signo, got.si_pid)
"""


def heard(launcher):
    return tuple(int(word) for word in launcher.stdout.readline().split())


def assert_hears_no_more(launcher):
    """Signals are handled in the order of their numbers, so any other would come first."""
    os.kill(launcher.pid, LAST)
    os.kill(launcher.pid, signal.SIGCONT)
    assert launcher.stdout.read() == ""
    summarised(finish(launcher))


def command_and_witness(launcher):
    found = sorted(children(launcher.pid), key=lambda pid: "witness" in name_of(pid))
    assert len(found) == 2
    return found


def name_of(pid):
    with open(f"/proc/{pid}/comm") as file:
        return file.read()


class Terminal:
    def __init__(self):
        self.master, self.slave = os.openpty()
        self.unread = ""

    def adopt(self):
        """For a new session's leader, before it executes."""
        fcntl.ioctl(self.slave, termios.TIOCSCTTY, 0)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.master], [], [], 30)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode()
        self.unread = self.unread.partition(text)[2]

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            os.close(self.slave)
            self.master = None


@pytest.fixture
def terminal():
    made = Terminal()
    yield made
    made.hang_up()


def test_signals_for_the_launcher_are_passed_on(bench):
    launcher = ready(bench.start_trace(*python(LISTENER)))

    for name in "HUP INT QUIT TERM USR1 USR2 ALRM PIPE CHLD WINCH TSTP SEGV RTMIN".split():
        number = signal.Signals["SIG" + name]
        os.kill(launcher.pid, number)
        assert heard(launcher) == (number, launcher.pid)
    assert_hears_no_more(launcher)


@pytest.mark.parametrize("how", ["group", "each process"])
def test_signals_for_the_whole_job_are_not_repeated(bench, how):
    launcher = ready(bench.start_trace(*python(LISTENER)))
    # Held back until the command has taken each signal, so that a repeat could not merge with it.
    pause(launcher.pid)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGRTMIN, signal.SIGRTMIN):
        if how == "group":
            os.killpg(launcher.pid, number)
        else:
            for pid in (launcher.pid, *children(launcher.pid)):
                os.kill(pid, number)
        assert heard(launcher) == (number, os.getpid())
    assert_hears_no_more(launcher)


@pytest.mark.parametrize("has_witness", [True, False])
def test_the_terminals_signals_are_not_repeated(bench, terminal, has_witness):
    launcher = ready(bench.start_trace(*python(LISTENER), preexec_fn=terminal.adopt))
    if not has_witness:
        kill(command_and_witness(launcher)[1])
    pause(launcher.pid)

    for key, number in (("\x03", signal.SIGINT), ("\x1c", signal.SIGQUIT)):
        terminal.type(key)
        assert heard(launcher) == (number, 0)
    assert_hears_no_more(launcher)


def test_command_that_makes_its_own_group_still_gets_ctrl_c(bench, terminal):
    launcher = ready(bench.start_trace(*python(LISTENER, "own group"), preexec_fn=terminal.adopt))

    terminal.type("\x03")
    assert heard(launcher) == (signal.SIGINT, launcher.pid)
    assert_hears_no_more(launcher)


def test_hang_up_reaches_the_command_of_a_session_leader(bench, terminal):
    launcher = ready(bench.start_trace(*WAITER, preexec_fn=terminal.adopt))

    terminal.hang_up()
    assert launcher.wait(30) == -signal.SIGHUP
    assert bench.db.row("SELECT exit_signal, complete FROM runs") == (signal.SIGHUP, 1)


def test_pausing_the_command_alone_does_not_stop_the_launcher(bench):
    launcher = ready(bench.start_trace(*WAITER))
    command, _ = command_and_witness(launcher)

    pause(command)
    os.kill(launcher.pid, signal.SIGWINCH)
    os.kill(command, signal.SIGCONT)
    summarised(finish(launcher))


def test_command_outlives_a_killed_launcher_but_the_witness_does_not(bench):
    launcher = ready(bench.start_trace(*WAITER))
    _, witness = command_and_witness(launcher)

    kill(launcher.pid)
    wait_for(lambda: has_ended(witness), "the witness to exit")
    assert launcher.communicate("still here\n") == ("still here\n", "")


@pytest.fixture
def shell(bench, terminal):
    """An interactive bash, with `traced` for gtrace-attach."""
    tty = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.slave)
    bash = ["bash", "--norc", "--noediting", "-b", "-i"]
    bench.start(*bash, env={"PS1": "<$?>"}, preexec_fn=terminal.adopt, **tty)
    terminal.expect("<0>")
    terminal.type(f"alias traced={shlex.quote(shlex.join([str(ATTACH), '-o', 'trace.db']))}\n")
    terminal.expect("<0>")
    return terminal


# Repeats lines in capitals. Like an editor, it may catch Ctrl-Z and then stop itself.
SHOUTER = """
import os, signal, sys
if sys.argv[1:]:
    signal.signal(signal.SIGTSTP, lambda *_: os.kill(os.getpid(), signal.SIGSTOP))
signal.signal(signal.SIGINT, signal.SIG_DFL)
print("READY")
while line := os.read(0, 100):
    os.write(1, line.upper())
"""


def start_shouter(bench, shell, rest):
    (bench.folder / "shouter.py").write_text(SHOUTER)
    shell.type(f"traced {sys.executable} -S shouter.py {rest}\n")
    shell.expect("READY")


@pytest.mark.parametrize("manner", ["", "catching"])
def test_ctrl_z_fg_and_ctrl_c(bench, shell, manner):
    start_shouter(bench, shell, manner)

    for word in ("one", "two", "three"):
        group = os.tcgetpgrp(shell.master)
        shell.type(word + "\n")
        shell.expect(word.upper())
        wait_for(lambda: {stat(pid)[0] for pid in children(group)} == {"S"}, "the next read")
        shell.type("\x1a")
        shell.expect("Stopped")
        shell.expect(f"<{128 + signal.SIGTSTP}>")
        shell.type("fg\n")
        wait_for(lambda: os.tcgetpgrp(shell.master) == group, "the job to be in front")
    shell.type("last\n")
    shell.expect("LAST")
    shell.type("\x03")
    shell.expect("gtrace-attach: run 1 in")
    shell.expect(f"<{128 + signal.SIGINT}>")
    assert bench.db.row("SELECT exit_signal, complete FROM runs") == (signal.SIGINT, 1)


def test_background_job_stops_for_input_and_can_be_killed(bench, shell):
    start_shouter(bench, shell, "& wait $!")
    shell.expect(f"<{128 + signal.SIGTTIN}>")

    shell.type("kill %1\n")
    shell.expect("gtrace-attach: run 1 in")
    assert bench.db.value("SELECT exit_signal FROM runs") == signal.SIGTERM
