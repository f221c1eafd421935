"""What the tests of options, pausing and ranks share: the program stepper, and its rows."""

from __future__ import annotations

import subprocess

from harness import BUILD, Argument, Bench, app
from launching import ready

GTRACE = BUILD / "cli/gtrace/gtrace"


def stepper(bench: Bench, *steps: str) -> list[Argument]:
    return bench.gpu_command(app("stepper"), *steps)


def proceed(job: subprocess.Popen[str]) -> None:
    """Lets a waiting job run on to its next wait."""
    assert job.stdin
    job.stdin.write("\n")
    job.stdin.flush()
    ready(job)


def kernel_counts(bench: Bench, where: str = "true") -> dict[str, int]:
    return dict(bench.db.rows(f"SELECT name, count(*) FROM kernels WHERE {where} GROUP BY 1"))


def planted_calls(bench: Bench) -> int:
    """How many of the step `call` were stored."""
    return int(bench.db.value("SELECT count(*) FROM calls WHERE name = 'hsa_status_string'"))


def assert_kernel_ledger(bench: Bench, done: int, filtered: int) -> None:
    """Each kernel that the simulator ran is either a row or counted as filtered."""
    ran = sum(operation.kind == "kernel" for operation in bench.truth())
    columns = "total(submitted), total(done), total(filtered)"
    assert bench.db.row(f"SELECT {columns} FROM ledger WHERE what = 'kernels'") == (
        ran,
        done,
        filtered,
    )
    assert ran == done + filtered
    assert bench.db.value("SELECT count(*) FROM kernels") == done
    assert bench.db.losses() == []
