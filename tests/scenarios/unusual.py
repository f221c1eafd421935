"""Plays the scenes of tests/apps/unusual, and counts the events that they plant."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path
from typing import Any

from harness import SOURCE, Argument, Bench, app, need

SCENES = SOURCE / "tests/apps/unusual"
PLANTED = "op = 'pthread_mutex_timedlock'"


def keep_every_wait(bench: Bench) -> None:
    """Planted events are too short to be rows otherwise."""
    bench.environment["GTRACE_LOCK_THRESHOLD"] = "0"


def scene(program: str, name: str, count: int = 0) -> list[Argument]:
    return [app(f"unusual/{program}"), name, count]


def gpu_scene(bench: Bench, program: str, name: str, count: int = 0) -> list[Argument]:
    app("unusual/kernels.hsaco")
    return bench.gpu_command(*scene(program, name, count))


def tool(name: str) -> str:
    path = shutil.which(name)
    need(path, name)
    # Open MPI takes a path in /bin, which is a link to /usr/bin, for an empty prefix.
    return str(Path(str(path)).parent.resolve() / name)


def system_library(name: str) -> Path:
    found = [*Path("/usr/lib/x86_64-linux-gnu").glob(name), *Path("/usr/lib64").glob(name)]
    need(found, name)
    return found[0]


def unshare(bench: Bench, *options: Argument) -> list[Argument]:
    """The start of a command that runs in new namespaces, if this user may make them."""
    command: list[Argument] = [tool("unshare"), *options]
    allowed = bench.run(*command, "true", status=None).returncode == 0
    need(allowed, f"the right to {' '.join(map(str, command))}")
    return command


def trace_unchanged(
    bench: Bench, *command: Argument, flags: tuple[str, ...] = (), **options: Any
) -> subprocess.CompletedProcess[str]:
    """Traces a command, which must print and return just what it does untraced."""
    untraced = bench.run(*command, **options)
    for log in bench.truth_folder.iterdir():
        log.unlink()
    traced = bench.trace(*flags, *command, **options)
    lines = traced.stderr.splitlines(keepends=True)
    own_stderr = "".join(line for line in lines if not line.startswith("gtrace-attach: "))
    assert (traced.stdout, own_stderr) == (untraced.stdout, untraced.stderr)
    assert traced.returncode == untraced.returncode
    return traced


def planted(bench: Bench) -> list[int]:
    """How many events each process planted, in the order in which they started."""
    return bench.db.column(
        f"""SELECT count(*) FROM locks JOIN processes p USING (process_id) WHERE {PLANTED}
            GROUP BY process_id ORDER BY p.start_ns"""
    )


def assert_planted(bench: Bench, *counts: int) -> None:
    """These are all the planted events, nothing is lost, and every process was seen to exit."""
    assert planted(bench) == list(counts)
    assert bench.db.rows("SELECT DISTINCT ended FROM processes") == [("exit",)]
    bench.db.assert_complete()


def assert_ran_kernels(bench: Bench, count: int) -> None:
    bench.assert_matches_truth()
    assert bench.db.value("SELECT count(*) FROM kernels") == count


def count_lost(bench: Bench, what: str, reason: str) -> int:
    """How many of these were lost for this reason. Nothing else may have been."""
    losses = bench.db.losses()
    assert {loss[:2] for loss in losses} <= {(what, reason)}
    return sum(loss[2] for loss in losses)
