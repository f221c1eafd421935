"""gtrace-keeper, with a script in the daemon's place."""

import json
import resource
import sys
from pathlib import Path

import pytest

from launching import PrivateDaemon, copy_tree, failure, summarised

PRELUDE = f"""#!{sys.executable} -S
import array, json, os, signal, socket, sys

folder = os.path.dirname(sys.argv[3])
with open(folder + "/lives", "a") as lives:
    life = lives.tell()
    lives.write(".")

def notify(text, *fds):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", fds))] if fds else []
        sender.sendmsg([text.encode()], rights, 0, os.environ["NOTIFY_SOCKET"])

def store(name, content):
    fd = os.memfd_create(content)
    notify("FDSTORE=1\\nFDNAME=" + name, fd)
    os.close(fd)

def report_store():
    names = os.environ["LISTEN_FDNAMES"].split(":")
    assert os.environ["LISTEN_PID"] == str(os.getpid())
    assert os.environ["LISTEN_FDS"] == str(len(names))
    assert names[0] == "listener" and os.readlink("/proc/self/fd/3").startswith("socket:")
    found = [[name, os.readlink(f"/proc/self/fd/{{fd}}").split()[0].removeprefix("/memfd:")]
             for fd, name in enumerate(names[1:], 4)]
    with open(folder + "/store", "w") as out:
        json.dump(found, out)
"""


def run_with_daemon(bench, source, **options):
    """The script ends by executing the real daemon, unless it exits first."""
    attach = copy_tree(bench.folder)
    daemon = bench.folder / "daemon/gtraced"
    real = daemon.rename(daemon.with_name("real"))
    ending = f"os.environ.update(LISTEN_FDS='1', LISTEN_FDNAMES='l')\nos.execv('{real}', sys.argv)"
    daemon.write_text(f"{PRELUDE}\n{source}\n{ending}")
    daemon.chmod(0o755)
    result = bench.run(attach, "-o", bench.db.path, "echo", "ran", **options)
    PrivateDaemon(bench.db.path).wait_until_gone()
    return result


def stored(bench):
    return sorted(map(tuple, json.loads((bench.folder / "store").read_text())))


def lives(bench):
    return len((bench.folder / "lives").read_text())


def limit_descriptors(soft, hard):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < hard:
        pytest.skip(f"needs a limit of {hard} descriptors")
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_thousands_of_descriptors_are_kept_under_their_names(bench):
    source = """
if life == 0:
    for n in range(3000):
        store(f"n{n}", f"first{n}")
    for n in range(0, 3000, 3):
        notify(f"FDSTOREREMOVE=1\\nFDNAME=n{n}")
        store(f"n{n + 1}", f"second{n + 1}")
    for name in ("a:b", "", "x" * 256, "x" * 255):
        store(name, "odd")
if life < 3:
    os.kill(os.getpid(), signal.SIGKILL)
report_store()
"""
    summarised(run_with_daemon(bench, source, preexec_fn=limit_descriptors(256, 4096)).stderr)

    kept = [(f"n{n}", f"{'second' if n % 3 == 1 else 'first'}{n}") for n in range(3000) if n % 3]
    assert stored(bench) == sorted(kept + [("x" * 255, "odd")])


@pytest.mark.parametrize(
    "name_length, limit", [(255, 4096), (4, 400)], ids=["names", "descriptors"]
)
def test_daemon_restarts_although_the_store_overflowed(bench, name_length, limit):
    source = f"""
if life == 0:
    for n in range(600):
        store(str(n).zfill({name_length}), str(n))
    os.kill(os.getpid(), signal.SIGKILL)
report_store()
"""
    summarised(run_with_daemon(bench, source, preexec_fn=limit_descriptors(limit, limit)).stderr)
    kept = len(stored(bench))
    assert 300 < kept < 600
    assert stored(bench) == [(str(n).zfill(name_length), str(n)) for n in range(kept)]


def test_daemon_that_fails_after_it_was_ready_is_started_again(bench):
    source = "if life < 5:\n    notify('STATUS=fine\\nREADY=1')\n    sys.exit(1)"
    summarised(run_with_daemon(bench, source).stderr)
    assert lives(bench) == 6


@pytest.mark.parametrize(
    "source, tries, message",
    [
        ("sys.exit('gtraced: first\\ngtraced: the \\x1b cause')", 1, r"the \x1b cause"),
        ("sys.exit(3)", 1, "gtrace-keeper: gtraced exited with status 3"),
        ("os.kill(os.getpid(), signal.SIGALRM)", 9, "gtrace-keeper: gtraced died: Alarm clock"),
    ],
)
def test_daemon_that_never_gets_ready(bench, source, tries, message):
    assert failure(run_with_daemon(bench, source, status=125)) == message
    assert lives(bench) == tries


def test_parts_that_cannot_be_executed(bench):
    attach = copy_tree(bench.folder)
    command = [attach, "-o", bench.db.path, "echo", "ran"]
    socket = Path(bench.run(*command[:3], "printenv", "GTRACE_SOCKET").stdout.strip())

    (bench.folder / "daemon/gtraced").chmod(0o644)
    assert failure(bench.run(*command, status=125)).endswith("daemon/gtraced: Permission denied")
    (bench.folder / "cli/gtrace-keeper").chmod(0o644)
    assert failure(bench.run(*command, status=125)) == (
        f"cannot start the private gtraced of {bench.db.path}: Permission denied"
    )
    assert list(socket.parent.glob(socket.stem + ".*")) == []
