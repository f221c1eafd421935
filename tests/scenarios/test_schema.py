"""The views, and the manual's queries, in the stock sqlite3 shell."""

import json
import re
import shutil
import signal

import pytest
from harness import SOURCE, app, need, wait_for

MANUAL = (SOURCE / "man/gtrace-schema.5").read_text()
EVENT_COLUMNS = "run_id process_id pid tid start_ns end_ns duration_ns since_start_ns".split()
EVENT_VIEWS = """calls collectives kernels barriers copies allocations code_objects ranges locks
                 tracer_stalls""".split()


def shell(bench, sql):
    need(shutil.which("sqlite3"), "sqlite3")
    return json.loads(bench.run("sqlite3", "-json", bench.db.path, sql).stdout or "[]")


def test_manuals_queries_give_the_planted_answers(bench):
    bench.use_gpu()
    bench.trace(app("hip_workload"), "turn", 0, 1, 9_000_000)  # an earlier run, to be left out
    script = (
        f"{app('hsa_signals')} destroy 400; {app('hsa_calls')}; {app('mutex_wait')} 300;"
        f"echo ready; exec {app('hip_workload')} turn 0 1 {2**64 - 1}"
    )
    launcher = bench.start_trace("sh", "-c", script)
    while launcher.stdout.readline() not in ("ready\n", ""):
        pass
    waiting = """SELECT pid FROM processes JOIN ledger USING (process_id)
                 WHERE ended IS NULL AND command LIKE '%hip_workload%' AND what = 'kernels'"""
    wait_for(lambda: bench.db.column(waiting), "the endless kernel")
    launcher.send_signal(signal.SIGTERM)
    launcher.wait()

    queries = re.findall(r"\.Bd -literal.*?\n(.*?)\.Ed", MANUAL.replace("\\(aq", "'"), re.S)
    answers = [shell(bench, query) for query in queries]
    whole, top, busy, gaps, delays, copies, locks, failed, largest, dying = answers
    assert whole == [{"name": "sh", "complete": 1, "what": None, "reason": None, "count": None}]
    assert (top[0]["short_name"], top[0]["count"], round(top[0]["ms"], 1)) == ("timed", 100, 2.0)
    assert [round(gpu["busy_ms"], 1) for gpu in busy] == [2.3]
    assert len(gaps) == 10 and 0 < gaps[0]["gap_ns"] < busy[0]["span_ms"] * 1e6
    assert sum(queue["kernels"] for queue in delays) == 401
    assert {row["direction"] for row in copies} == {"h2d", "d2h", "d2d"}
    assert all(0 < row["gb_per_s"] <= 10 for row in copies)
    assert (locks[0]["name"], locks[0]["waits"]) == ("contested", 1) and locks[0]["ms"] >= 300
    assert ("hsa_queue_create", "0x1001") in [(row["name"], row["status"]) for row in failed]
    assert largest[0]["peak_bytes"] >= 2**20
    assert ("kernel", "timed(unsigned long)") in [(row["kind"], row["name"]) for row in dying]


def test_manual_names_every_column(bench):
    bench.trace("true")

    public = "SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT GLOB '_*'"
    for view in bench.db.column(public):
        entry = re.search(rf"^\.It Sy [^\n]*\b{view}\b.*?^\.(It|El)", MANUAL, re.S | re.M)
        columns = set(bench.db.column("SELECT name FROM pragma_table_info(?)", view))
        if view in [*EVENT_VIEWS, "timeline"]:
            assert columns >= set(EVENT_COLUMNS)
            columns -= set(EVENT_COLUMNS)
        assert columns - set(re.findall(r"\w+", entry.group(0))) == set(), view


@pytest.mark.parametrize("view", [*EVENT_VIEWS, "timeline"])
@pytest.mark.parametrize("condition", ["run_id = 1", "process_id = 1"])
def test_one_runs_events_are_found_without_a_scan(bench, view, condition):
    bench.trace("true")

    plan = bench.db.rows(f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE {condition}")
    assert plan and [step for *_, step in plan if re.match(r"SCAN [be]\b", step)] == []


def test_a_call_is_found_by_its_id_without_a_scan(bench):
    bench.trace("true")

    plan = bench.db.rows("EXPLAIN QUERY PLAN SELECT * FROM calls WHERE call_id = 4096")
    assert plan and all("INTEGER PRIMARY KEY (rowid=?)" in step for *_, step in plan)
