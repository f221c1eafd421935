"""Drives the program `emitter`, and holds the trace against the program's own count."""

from __future__ import annotations

import struct
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from harness import ATTACH, Argument, Bench, Database, app, wait_for
from launching import finish, ready

MORE_THAN_FITS = 1_600_000  # calls, in a trace buffer of the default size
CALL = "hsa_status_string"

NUMBERED = {
    "calls": f"""SELECT pid, tid, json_extract(args, '$.status') AS number, end_ns FROM calls
                 WHERE name = '{CALL}'""",
    "kernels": "SELECT pid, tid, grid_x AS number, end_ns FROM kernels WHERE name = 'empty'",
}


@dataclass(frozen=True)
class Count:
    """Of one thread's calls or kernels, which are numbered from 1."""

    view: str
    pid: int
    tid: int
    begun: int
    ended: int


class Emitter:
    """A traced emitter. It goes to the bench's socket unless `options` say otherwise."""

    def __init__(self, bench: Bench, *options: Argument, wrapper: Iterable[Argument] = ()) -> None:
        if "SIMGPU_LOG" not in bench.environment:
            bench.use_gpu()
        self.db = bench.db
        self.tally = bench.folder / f"tally-{len(bench.children)}"
        self.flooded = 0
        place: list[Argument] = [] if "-o" in options else ["--socket", bench.socket]
        command = [*wrapper, app("emitter"), self.tally]
        self.launcher: subprocess.Popen[str] = bench.start(ATTACH, *place, *options, *command)
        self.unanswered = 1

    def tell(self, order: str) -> None:
        print(order, file=self.launcher.stdin, flush=True)
        self.unanswered += 1

    def wait(self) -> Emitter:
        """Until it has started, and done all that it was told."""
        for _ in range(self.unanswered):
            ready(self.launcher)
        self.unanswered = 0
        return self

    def do(self, *orders: str) -> Emitter:
        for order in orders:
            self.tell(order)
        return self.wait()

    def flood(self, calls: int) -> None:
        self.flooded += calls
        self.do(f"flood {calls}")

    def finish(self, status: int = 0) -> str:
        return finish(self.launcher, status)

    def counts(self) -> list[Count]:
        counts = []
        for pid, tid, *numbers in struct.iter_unpack("6Q", self.tally.read_bytes()):
            counts += [Count("calls", pid, tid, *numbers[:2])]
            counts += [Count("kernels", pid, tid, *numbers[2:])]
        return counts

    @property
    def pid(self) -> int:
        return self.counts()[0].pid

    def emitted(self, view: str = "calls") -> int:
        numbered = sum(count.ended for count in self.counts() if count.view == view)
        return numbered + (self.flooded if view == "calls" else 0)

    def stored(self) -> int:
        """Calls, of all emitters."""
        return int(self.db.value("SELECT total(stored) FROM top_calls WHERE name = ?", CALL))

    def await_stored(self) -> None:
        """Waits for a database that has no other emitter to catch up with this moment."""
        emitted = self.emitted()
        wait_for(lambda: self.stored() >= emitted, f"{emitted} calls to be stored")


def lost(db: Database, what: str) -> int:
    return int(db.value("SELECT total(count) FROM losses WHERE what = ?", what))


def assert_each_once(db: Database, *emitters: Emitter) -> None:
    """Every numbered event that ended is one row; so, at most, is one that a kill cut short."""
    found: dict[tuple[str, int, int], Any] = {}
    for view, events in NUMBERED.items():
        for pid, tid, *numbers in db.rows(
            f"""SELECT pid, tid, count(*), count(DISTINCT number), max(number), count(end_ns)
                FROM ({events}) WHERE number > 0 GROUP BY pid, tid"""
        ):
            found[view, pid, tid] = numbers
    for count in (count for emitter in emitters for count in emitter.counts()):
        rows, distinct, highest, timed = found.pop((count.view, count.pid, count.tid), [0] * 4)
        assert rows == distinct == highest, count
        assert count.ended <= rows <= count.begun, count
        assert count.view != "calls" or timed >= count.ended, count
    assert found == {}


def assert_nothing_lost(db: Database, *emitters: Emitter) -> None:
    assert_each_once(db, *emitters)
    db.assert_complete()
    assert db.value("PRAGMA integrity_check") == "ok"


def assert_accounted_for(emitter: Emitter) -> None:
    """Stored + counted as lost = emitted. Only numbered calls may have been made meanwhile."""
    db = emitter.db
    assert emitter.stored() + lost(db, "calls") == emitter.emitted()
    kernels = db.value("SELECT count(*) FROM kernels WHERE name = 'empty'")
    assert kernels + lost(db, "kernels") == emitter.emitted("kernels")
    assert db.rows(
        """SELECT * FROM ledger
           WHERE submitted <> done + unfinished + untimed + dropped + filtered + trimmed"""
    ) == []
    assert db.value("PRAGMA quick_check") == "ok"
