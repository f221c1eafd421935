"""What leads from GPU work to its call, its range and the work that it waited for."""

import json
import signal
from collections import Counter

import pytest
from capturing import MIB, trace_hip, trace_hsa

pytest_plugins = ["capturing"]

THREADS = 6
ROUNDS = 100


def test_threads_that_share_queues_keep_their_own_calls_and_ranges(gpu):
    trace_hip(gpu, "threads", ROUNDS)
    assert gpu.db.value("SELECT count(DISTINCT queue_id) FROM kernels") < THREADS
    kernels = gpu.db.rows(
        """SELECT grid_x, json_extract(args, '$.gridDimX'), range_name, k.tid = c.tid,
                  submit_ns > c.start_ns - 1000
           FROM kernels k LEFT JOIN calls c USING (call_id) WHERE k.name = 'empty' ORDER BY 1"""
    )
    assert kernels == [(n, n, str(n), 1, 1) for n in range(1, THREADS * ROUNDS + 1)]
    copies = gpu.db.rows(
        """SELECT bytes, json_extract(args, '$.sizeBytes'), range_name, k.tid = c.tid, direction,
                  iif(json_extract(args, '$.kind') = 1, 'h2d', 'd2d')
           FROM copies k LEFT JOIN calls c USING (call_id)"""
    )
    assert len(copies) == THREADS * ROUNDS
    assert copies == [(n, n, str(n), 1, wanted, wanted) for n, *_, wanted in copies]
    gpu.assert_matches_truth()


def transfers_by_kernel(bench):
    """From the simulator's log."""
    (log,) = bench.truth_folder.iterdir()
    lines = (line.split("\t") for line in log.read_text().splitlines())
    return Counter((name, int(size)) for *_, size, name in lines if name.startswith("__amd_rocclr"))


def assert_transfers_listed_once(bench):
    listed = bench.db.rows(
        """SELECT symbol, bytes FROM copies c JOIN kernels k USING (kernel_id)
           WHERE (c.start_ns, c.end_ns, c.call_id) = (k.start_ns, k.end_ns, k.call_id)
             AND instr(symbol, c.kind)"""
    )
    assert listed
    assert Counter(listed) == transfers_by_kernel(bench)
    on_gpu = "kind IN ('kernel', 'barrier', 'copy')"
    work = bench.db.value(f"SELECT count(*) FROM timeline WHERE {on_gpu}")
    assert work == bench.db.value("SELECT sum(done) FROM ledger") == len(bench.truth())
    bench.assert_matches_truth()


def test_a_graph_launch_owns_its_kernels_and_all_work_has_a_call(gpus):
    gpus.trace(gpus.runtime.hip_app("hip_workload"), "mixed")
    assert (
        gpus.db.rows(
            """SELECT c.name, count(*), count(DISTINCT grid_x)
               FROM kernels k LEFT JOIN calls c USING (call_id)
               WHERE k.name LIKE 'graph_node%' GROUP BY call_id"""
        )
        == [("hipGraphLaunch", 3, 3)] * 4
    )
    for view in ("kernels", "copies"):
        apis = f"SELECT DISTINCT api FROM {view} LEFT JOIN calls USING (call_id)"
        assert gpus.db.column(apis) == ["hip"]
    assert_transfers_listed_once(gpus)


def test_hips_own_kernels_are_copies_of_the_right_size(gpus):
    trace_hip(gpus, "transfers")
    assert_transfers_listed_once(gpus)
    moved = gpus.db.rows(
        """SELECT name, range_name, sum(bytes), group_concat(DISTINCT direction)
           FROM calls LEFT JOIN copies USING (call_id) WHERE name LIKE 'hipMem%' GROUP BY call_id"""
    )
    assert moved == [(name, size, int(size), "d2d") for name, size, *_ in moved]


@pytest.mark.parametrize("scene", ["wait-any", "wait-group"])
def test_work_that_ended_a_wait_on_several_signals_is_done_despite_a_kill(gpus, scene):
    trace_hsa(gpus, scene, status=-signal.SIGKILL)
    assert gpus.db.column("SELECT state FROM kernels") == ["done"]


def test_signals_lead_from_a_host_wait_back_to_a_kernel(gpus):
    trace_hsa(gpus, "chain")
    ran, kernel_end = gpus.db.row("SELECT signal, end_ns FROM kernels")
    copied, copy_needs, copy_start, *copy = gpus.db.row(
        """SELECT signal, waits_for, k.start_ns, name, json_extract(args, '$.size'), range_name
           FROM copies k JOIN calls USING (call_id)"""
    )
    passed, barrier_needs, name = gpus.db.row("SELECT signal, waits_for, range_name FROM barriers")
    waited_for = gpus.db.value(
        """SELECT json_extract(args, '$.signal') FROM calls WHERE name LIKE 'hsa_signal_wait%'
           ORDER BY start_ns DESC LIMIT 1"""
    )
    assert len({ran, copied, passed} - {None}) == 3
    assert (waited_for, name) == (passed, "chain")
    assert json.loads(barrier_needs) == [copied]
    assert json.loads(copy_needs) == [ran]
    assert copy == ["hsa_amd_memory_async_copy", MIB, "chain"]
    assert kernel_end <= copy_start


def test_a_threads_own_range_comes_before_the_latest_started_one(gpus):
    trace_hsa(gpus, "ranges")
    names = gpus.db.column("SELECT range_name FROM kernels ORDER BY submit_ns")
    assert names == ["pushed", "third", "third", "first", None]
