"""Unusual queues, packets, signals and copies."""

import pytest
from harness import ROCM_5
from unusual import assert_ran_kernels, count_lost, gpu_scene, trace_unchanged

RAW = "the program drove the queue without the runtime"


def states(bench, view="kernels"):
    return dict(bench.db.rows(f"SELECT state, count(*) FROM {view} GROUP BY 1"))


@pytest.mark.parametrize(
    "program, name, count",
    [
        ("queues", "wrap", 1300),
        ("queues", "whole-ring", 2100),
        ("queues", "early-ring", 10),
        ("queues", "own-index", 1100),
        ("queues", "stale-signals", 4000),
        ("interruptions", "timer-ring", 5000),
        ("signals", "reset", 200),
        ("signals", "profiling-off", 10),
    ],
)
def test_every_kernel_has_its_true_times(gpu, program, name, count):
    gpu.trace(*gpu_scene(gpu, program, name, count))

    assert_ran_kernels(gpu, count)


def test_queues_come_and_go_while_others_dispatch(gpu):
    gpu.trace(*gpu_scene(gpu, "queues", "churn", 800))

    assert_ran_kernels(gpu, 800)
    destroyed = """SELECT count(*) FROM kernels JOIN queues q USING (queue_id)
                   WHERE q.end_ns IS NOT NULL AND size = 64 GROUP BY queue_id"""
    assert gpu.db.column(destroyed) == [10] * 40


def test_kernels_of_a_shared_queue_belong_to_their_threads(gpu):
    gpu.trace(*gpu_scene(gpu, "queues", "producers", 8000))

    assert_ran_kernels(gpu, 8000)
    assert gpu.db.column("SELECT count(*) FROM kernels GROUP BY tid") == [2000] * 4


def test_packets_that_finish_out_of_order(gpu):
    gpu.trace(*gpu_scene(gpu, "signals", "out-of-order", 100))

    assert_ran_kernels(gpu, 100)
    ends = gpu.db.column("SELECT end_ns FROM kernels ORDER BY submit_ns")
    assert ends[0] == max(ends[:-1])


def test_barrier_value_packets(gpu):
    gpu.trace(*gpu_scene(gpu, "queues", "barrier-value", 10))

    assert_ran_kernels(gpu, 10)
    assert gpu.db.column("SELECT kind FROM barriers") == ["value"] * 10


def test_queue_destroyed_with_work_in_it(gpu):
    gpu.trace(*gpu_scene(gpu, "queues", "destroy-busy", 10))

    assert states(gpu) == {"done": 10, "unfinished": 10}
    assert states(gpu, "barriers") == {"unfinished": 1}
    gpu.db.assert_complete()


def test_unknown_vendor_packets_pass_and_are_counted(gpu):
    result = gpu.trace(*gpu_scene(gpu, "queues", "unknown", 10))

    assert count_lost(gpu, "packets", "the packet's format is unknown") == 10
    assert "lost packets (10)" in result.stderr
    assert states(gpu) == {"done": 10}


@pytest.mark.parametrize("name", ["raw", "raw-destroy", "raw-mixed"])
def test_packets_rung_directly_run_and_are_stored_or_counted(gpu, name):
    gpu.trace(*gpu_scene(gpu, "queues", name, 20))

    assert len(gpu.truth()) == 20
    stored = 20 - count_lost(gpu, "packets", RAW)
    assert states(gpu) == ({"done": stored} if stored else {})


@pytest.mark.parametrize("name", ["shared-to-zero", "shared-above-zero", "shared-below-zero"])
def test_overlapping_kernels_with_one_signal_are_untimed(gpu, name):
    gpu.trace(*gpu_scene(gpu, "signals", name, 5))

    rows = gpu.db.rows("SELECT name, state, count(*), count(start_ns) FROM kernels GROUP BY 1, 2")
    assert rows == [("empty", "done", 5, 5), ("timed", "untimed", 20, 0)]
    reason = "overlapping operations shared one completion signal"
    assert count_lost(gpu, "kernel times", reason) == 20


@pytest.mark.parametrize("name", ["duds", "alternate"])
def test_only_copies_that_happen_are_recorded(bench, runtime, name):
    bench.use_gpu(runtime)
    trace_unchanged(bench, *gpu_scene(bench, "copies", name, 10))

    bench.assert_matches_truth()
    assert bench.db.rows("SELECT direction, bytes FROM copies") == [("h2d", 4096)] * 10


def test_copies_by_the_cpu(bench, runtime):
    bench.use_gpu(runtime)
    bench.trace(*gpu_scene(bench, "copies", "host", 10))

    rows = bench.db.rows("SELECT direction, gpu_id, state FROM copies")
    # ROCr 5.2 does not time them.
    untimed = 10 if runtime is ROCM_5 else 0
    assert rows == [("h2h", None, "untimed" if untimed else "done")] * 10
    assert count_lost(bench, "copy times", "the GPU wrote no usable timestamps") == untimed
