"""What the tests of gtrace-attach and of its private daemon share."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import BUILD, TIMEOUT, Argument, Bench, wait_for

SUMMARY = re.compile(r"gtrace-attach: run (\d+) in (.*): (\d+) process.* lock events?")
HOST = os.uname().nodename

# Says that it runs, and ends when its input does.
WAITER: list[Argument] = ["sh", "-c", "echo ready; exec cat"]


def python(source: str, *arguments: Argument) -> list[Argument]:
    return [sys.executable, "-S", "-u", "-c", source, *arguments]


def ready(launcher: subprocess.Popen[str]) -> subprocess.Popen[str]:
    assert launcher.stdout and launcher.stderr
    assert launcher.stdout.readline() == "ready\n", launcher.stderr.read()
    return launcher


def finish(launcher: subprocess.Popen[str], status: int = 0) -> str:
    """Ends the command's input, and returns what was written to stderr."""
    _, stderr = launcher.communicate(timeout=TIMEOUT)
    assert launcher.returncode == status, stderr
    return stderr


def summarised(stderr: str) -> tuple[int, Path]:
    """The run and the database, from a stderr that holds the summary and nothing else."""
    match = SUMMARY.fullmatch(stderr.removesuffix("\n"))
    assert match, stderr
    return int(match[1]), Path(match[2])


def failure(result: subprocess.CompletedProcess[str]) -> str:
    """The one line with which the launcher gave up before running `echo ran`."""
    assert (result.returncode, result.stdout) == (125, "")
    (line,) = result.stderr.splitlines()
    return line.removeprefix("gtrace-attach: ")


def environment(result: subprocess.CompletedProcess[str]) -> dict[str, str]:
    """What `env` printed."""
    return dict(line.split("=", 1) for line in result.stdout.splitlines())


def stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def has_ended(pid: int) -> bool:
    try:
        return stat(pid)[0] == "Z"
    except OSError:
        return True


def children(pid: int) -> list[int]:
    return [other for other, parent, _ in processes() if parent == pid]


def descriptors(pid: int) -> list[str]:
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


def processes() -> Iterator[tuple[int, int, list[str]]]:
    """Each process's id, parent and arguments."""
    for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
        with suppress(OSError):
            arguments = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
            yield pid, int(stat(pid)[1]), arguments


def pause(pid: int) -> None:
    os.kill(pid, signal.SIGSTOP)
    wait_for(lambda: stat(pid)[0] == "T", f"process {pid} to stop")


def kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: has_ended(pid), f"process {pid} to die")


class PrivateDaemon:
    """The keeper and the daemon of one of a test's databases, known by its path."""

    def __init__(self, database: Path) -> None:
        self.database = str(database)

    def keepers(self) -> list[int]:
        return [
            pid
            for pid, _, arguments in processes()
            if arguments[0].endswith("gtrace-keeper") and self.database in arguments
        ]

    def daemons(self) -> list[int]:
        return [
            pid
            for pid, _, arguments in processes()
            if "--private" in arguments and self.database in arguments
        ]

    def keeper(self) -> int:
        """The one that leads its session, and so is not a fork about to become the daemon."""
        (pid,) = [pid for pid in self.keepers() if int(stat(pid)[3]) == pid]
        return pid

    def daemon(self) -> int:
        (pid,) = wait_for(self.daemons, "a private daemon")
        return pid

    def wait_until_gone(self) -> None:
        wait_for(lambda: not self.keepers() and not self.daemons(), "the private daemon to exit")


def copy_tree(destination: Path) -> Path:
    """Copies the built programs to where a test may change them. Returns the launcher."""
    for name in (
        "cli/gtrace-attach",
        "cli/gtrace-keeper",
        "cli/signal-witness",
        "daemon/gtraced",
        "shim/libgtrace.so",
    ):
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / name, destination / name)
    return destination / "cli/gtrace-attach"


@contextmanager
def another_user(bench: Bench) -> Iterator[int]:
    """An id that nobody has, which is given the bench's folder."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as another user")
    uid = 2_000_000_000 + os.getpid()
    os.chown(bench.folder, uid, uid)
    try:
        yield uid
    finally:
        private_folder = Path(f"/tmp/gtrace-{uid}")
        if private_folder.is_symlink() or private_folder.is_file():
            private_folder.unlink()
        shutil.rmtree(private_folder, ignore_errors=True)
