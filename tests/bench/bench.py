"""What tracing costs: each program runs traced and untraced in turn, on the simulated GPU."""

from __future__ import annotations

import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ["GTRACE_BUILD"])
ROUNDS = int(os.environ.get("ROUNDS", "9"))
ATTACH = str(BUILD / "cli/gtrace-attach")
CALLS = str(BUILD / "tests/bench/calls")
HIP = str(BUILD / "tests/apps/hip_workload")
ENVIRONMENT = os.environ | {
    "LD_PRELOAD": str(BUILD / "tests/sim/libsimgpu.so"),
    "SIMGPU_KERNEL_NS": "0",
    "SIMGPU_POLL_NS": os.environ.get("SIMGPU_POLL_NS", "50000"),
}


@dataclass(frozen=True)
class Case:
    title: str
    command: list[str]
    count_sql: str  # a figure counts only if this gives at least `count`
    count: int
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    stdout: str
    seconds: float
    database_bytes: int = 0


def run(command: list[str]) -> Outcome:
    start = time.perf_counter()
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{command} failed:\n{result.stderr}")
    return Outcome(result.stdout, time.perf_counter() - start)


def run_traced(case: Case) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bench.db")
        outcome = run([ATTACH, "-o", str(path), *case.options, *case.command])
        with closing(sqlite3.connect(path)) as database:
            losses = database.execute("SELECT * FROM losses").fetchall()
            (count,) = database.execute(case.count_sql).fetchone()
        if losses or count < case.count:
            sys.exit(f"{case.title}: {count} of {case.count} events, and the losses {losses}")
        return Outcome(outcome.stdout, outcome.seconds, path.stat().st_size)


def show(title: str, values: list[float], unit: str, note: str = "") -> None:
    low, median, high = statistics.quantiles(values, n=4)
    spread = f"({low:.1f} to {high:.1f})"
    print(f"{title:<46}{median:8.1f} {unit:<5}{spread:<20}{note}", flush=True)


def added_time(case: Case) -> None:
    untraced, added = [], []
    for _ in range(ROUNDS):
        untraced.append(float(run(case.command).stdout.split()[1]))
        added.append(float(run_traced(case).stdout.split()[1]) - untraced[-1])
    show(case.title, added, "ns", f"untraced {statistics.median(untraced):.1f}")


def throughput(case: Case) -> None:
    outcomes = [run_traced(case) for _ in range(max(ROUNDS // 3, 2))]
    rates = [case.count / outcome.seconds / 1e6 for outcome in outcomes]
    show(case.title, rates, "M/s", f"{outcomes[0].database_bytes / case.count:.1f} bytes each")


def delay_until_queryable() -> None:
    """Of kernels so far apart that the process is idle in between, which is the worst case."""
    delays: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bench.db")
        command = [ATTACH, "-o", str(path), HIP, "turn", "0", "100", "317000000"]
        with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as launcher:
            time.sleep(0.3)
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                while len(delays) < ROUNDS:
                    for (end_ns,) in database.execute("SELECT end_ns FROM kernels").fetchall():
                        delays.setdefault(end_ns, (time.time_ns() - end_ns) / 1e6)
                    time.sleep(0.002)
            launcher.terminate()
    note = f"at most {max(delays.values()):.0f}"
    show("From a kernel's end until it can be queried", list(delays.values()), "ms", note)


def calls_case(title: str, sort: str, count: int, threads: int = 1) -> Case:
    total = "sum(stored)" if sort == "stored" else "sum(count)"
    command = [CALLS, sort, str(count), str(threads)]
    return Case(title, command, f"SELECT {total} FROM top_calls", count * threads)


def main() -> None:
    print(f"Medians of {ROUNDS} rounds, with quartiles.\n\nAdded to the calling thread")
    added_time(calls_case("  stored HSA call, in a burst", "stored", 500_000))
    added_time(calls_case("  the same from 2 threads", "stored", 250_000, 2))
    added_time(calls_case("  counted HSA call", "counted", 10_000_000))
    launches = "SELECT sum(count) FROM top_kernels"
    for suffix, version in (("", "5"), ("6", "6")):
        if Path(HIP + suffix).exists():
            command = [HIP + suffix, "bench", "500000"]
            added_time(Case(f"  HIP launch, ROCm {version}", command, launches, 500_000))
            only = ("--trace=kernels",)
            added_time(Case("  the same with --trace=kernels", command, launches, 500_000, only))
    locks = "SELECT count(*) FROM locks WHERE kind = 'mutex'"
    added_time(Case("  uncontended lock and unlock", [CALLS, "locks", "10000000"], locks, 0))
    command = [CALLS, "locks", "400000"]
    added_time(Case("  the same with --locks=all", command, locks, 800_000, ("--locks=all",)))

    print("Stored, from launch to commit")
    throughput(calls_case("  calls of 1 process", "stored", 10_000_000))
    many = ["sh", "-c", f"{CALLS} stored 625000 & " * 16 + "wait"]
    throughput(Case("  calls of 16 processes", many, "SELECT sum(stored) FROM top_calls", 10**7))

    delay_until_queryable()
    nothing = Case("", ["true"], "SELECT count(*) FROM runs", 1)
    seconds = [run_traced(nothing).seconds * 1000 for _ in range(ROUNDS)]
    show("gtrace-attach -o NEW.db true", seconds, "ms")


if __name__ == "__main__":
    main()
