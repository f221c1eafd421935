"""Unusual ways to load, restart and call ROCr."""

import shutil
import signal
import sys

import pytest
from harness import ROCM6, ROCM_5, ROCM_6, SHIM, SIMULATOR, app, wait_for
from unusual import (
    SCENES,
    assert_ran_kernels,
    count_lost,
    gpu_scene,
    keep_every_wait,
    planted,
    system_library,
    tool,
    trace_unchanged,
)

ROCR = "libhsa-runtime64.so.1"
REENTERED = "a signal handler interrupted the tracer"


@pytest.fixture
def rocr(bench, runtime):
    """One GPU on each runtime, for what no queue has a say in."""
    bench.use_gpu(runtime)
    return bench


def calls_of(bench, name):
    return bench.db.value("SELECT total(count) FROM top_calls WHERE name = ?", name)


def test_repeated_and_nested_init_and_shut_down(rocr):
    trace_unchanged(rocr, *gpu_scene(rocr, "lifecycle", "restart", 4))

    assert_ran_kernels(rocr, 40)
    assert calls_of(rocr, "hsa_init") == calls_of(rocr, "hsa_shut_down") == 8
    assert rocr.db.row("SELECT count(end_ns), count(DISTINCT gpu_id) FROM queues") == (4, 1)


@pytest.mark.parametrize("name, kernels", [("restart-in-child", 40), ("leave-main", 20)])
def test_runtime_outlives_its_first_process_or_thread(rocr, name, kernels):
    trace_unchanged(rocr, *gpu_scene(rocr, "lifecycle", name, 20))

    assert_ran_kernels(rocr, kernels)


def test_fork_with_kernels_in_flight(rocr):
    keep_every_wait(rocr)
    trace_unchanged(rocr, *gpu_scene(rocr, "lifecycle", "fork", 20))

    assert_ran_kernels(rocr, 20)
    assert planted(rocr) == [20]


def test_code_object_reloaded_at_the_same_address(rocr):
    shutil.copy(app("unusual/kernels.hsaco"), rocr.folder)
    result = rocr.trace(*gpu_scene(rocr, "lifecycle", "reload", 20))

    assert int(result.stdout) > 0, "no address was used twice"
    assert_ran_kernels(rocr, 20)
    assert rocr.db.column("SELECT count FROM top_kernels") == [1] * 20


def test_code_objects_come_and_go_while_others_dispatch(rocr):
    shutil.copy(app("unusual/kernels.hsaco"), rocr.folder)
    rocr.trace(*gpu_scene(rocr, "lifecycle", "reload-threads", 100))

    assert rocr.db.column("SELECT count FROM top_kernels") == [1] * 100
    rocr.db.assert_complete()


def test_gpu_program_with_jemalloc_and_every_lock(rocr):
    preloading = ["sh", "-c", 'LD_PRELOAD=$LD_PRELOAD:$0 exec "$@"']
    allocator = system_library("libjemalloc.so.2")
    rocr.trace("--locks=all", *preloading, allocator, *gpu_scene(rocr, "lifecycle", "plain", 300))

    assert_ran_kernels(rocr, 300)


def assert_not_traced(bench, result, why):
    reason = f"ROCr was started but tracing was not: {why}"
    assert bench.db.losses() == [("events", reason, None)]
    assert reason in result.stderr
    assert bench.db.value("SELECT complete FROM runs") == 0


def test_overwritten_tools_variable_is_reported_on_rocm_5(bench):
    bench.use_gpu(ROCM_5)
    result = trace_unchanged(bench, *gpu_scene(bench, "lifecycle", "overwrite-tools", 10))

    assert_not_traced(bench, result, "the program changed HSA_TOOLS_LIB")


def test_priority_symbol_alone_loads_the_shim_on_rocm_6(bench):
    bench.use_gpu(ROCM_6)
    trace_unchanged(bench, *gpu_scene(bench, "lifecycle", "overwrite-tools", 10))

    assert_ran_kernels(bench, 10)


def test_tools_variable_alone_loads_the_shim(rocr):
    unloading = ["env", f"LD_PRELOAD={SIMULATOR}"]
    trace_unchanged(rocr, *unloading, *gpu_scene(rocr, "lifecycle", "restart", 2))

    assert_ran_kernels(rocr, 20)


@pytest.mark.parametrize(
    "old_style, why",
    [("0", "HSA_TOOLS_ROCPROFILER_V1_TOOLS is not 1"), ("1", "it did not load the shim")],
)
def test_runtime_that_passes_the_shim_over_is_reported(bench, old_style, why):
    # Neither runtime has rocprofiler-register, so a dead path stands in for its skipping of tools.
    bench.use_gpu(ROCM_5)
    skipping = ["env", "HSA_TOOLS_LIB=gone/libgtrace.so"]
    result = bench.trace(
        *skipping,
        *gpu_scene(bench, "lifecycle", "plain", 10),
        env={"HSA_TOOLS_ROCPROFILER_V1_TOOLS": old_style},
    )

    assert_not_traced(bench, result, why)


def test_shim_needs_no_launcher(rocr):
    rocr.start_daemon()
    by_hand = {
        "LD_PRELOAD": f"{SHIM}:{SIMULATOR}",
        "HSA_TOOLS_LIB": str(SHIM),
        "GTRACE_SOCKET": str(rocr.socket),
    }
    rocr.run(*gpu_scene(rocr, "lifecycle", "plain", 10), env=by_hand)

    wait_for(lambda: rocr.db.value("SELECT count(end_ns) FROM runs"), "the end of the run")
    assert_ran_kernels(rocr, 10)


def test_second_copy_of_rocr_is_reported_and_the_first_still_traced(bench):
    bench.use_gpu(ROCM_6)
    copies = [f"{ROCM6}/lib/{ROCR}", system_library(ROCR)]
    script = """import ctypes, sys
first, second = map(ctypes.CDLL, sys.argv[1:])
print(first.hsa_init(), second.hsa_init(), second.hsa_shut_down(), first.hsa_shut_down())"""
    trace_unchanged(bench, sys.executable, "-c", script, *copies)

    reason = "a second copy of ROCr was loaded; only the first is traced"
    assert bench.db.losses() == [("events", reason, None)]
    assert calls_of(bench, "hsa_shut_down") == 1


def with_second_tool(bench, place):
    """Loads another tool before gtrace or after it. ROCr 5.2 aborts if an intercept queue fills,
    so there are fewer kernels than slots."""
    tools = "$0 $HSA_TOOLS_LIB" if place == "inner" else "$HSA_TOOLS_LIB $0"
    script = f'export HSA_TOOLS_LIB="$(echo {tools})"; exec "$@"'
    command = gpu_scene(bench, "lifecycle", "plain", 1000)
    result = trace_unchanged(bench, "sh", "-c", script, app("unusual/libtool.so"), *command)
    assert result.stdout == "the tool saw 1 queues, rung\n"


@pytest.mark.parametrize("place", ["inner", "outer"])
def test_second_tool(gpu, place):
    with_second_tool(gpu, place)

    assert_ran_kernels(gpu, 1000)


@pytest.mark.parametrize("place", ["inner", "outer"])
def test_second_tool_that_intercepts_queues(gpu, place):
    gpu.environment["TOOL_INTERCEPTS"] = "1"
    with_second_tool(gpu, place)

    assert gpu.db.rows("SELECT state, count(*) FROM kernels GROUP BY 1") == [("done", 1000)]
    assert gpu.db.losses() == [
        ("kernel times", "another tool intercepts the queue, and may shift them", None)
    ]


@pytest.mark.parametrize("way", ["longjmp", "exception"])
def test_calls_left_through_a_callback_have_no_end(rocr, way):
    command = gpu_scene(rocr, "interruptions", way, 20)
    if way == "exception":
        rocr.run(tool("g++"), "-shared", "-fPIC", "-o", "thrower.so", SCENES / "thrower.cc")
        command = ["sh", "-c", 'LD_PRELOAD=$LD_PRELOAD:./thrower.so exec "$@"', "sh", *command]
    result = rocr.trace(*command, status=None)

    assert rocr.db.value("SELECT exit_signal FROM runs") == signal.SIGKILL, result.stderr
    endless = "SELECT name, count(*) FROM calls WHERE end_ns IS NULL GROUP BY 1"
    assert rocr.db.rows(endless) == [("hsa_agent_iterate_regions", 1), ("hsa_iterate_agents", 20)]
    assert_ran_kernels(rocr, 10)


def test_counted_calls_are_exact_under_a_10_khz_timer(rocr):
    made = int(rocr.trace(*gpu_scene(rocr, "interruptions", "timer-add", 3000)).stdout)

    assert calls_of(rocr, "hsa_signal_add_relaxed") == made
    rocr.db.assert_complete()


def test_dispatch_under_a_10_khz_timer(gpu):
    gpu.trace(*gpu_scene(gpu, "interruptions", "timer-dispatch", 300))

    gpu.assert_matches_truth()


def test_handlers_calls_during_a_dispatch_are_stored_or_counted(rocr):
    result = rocr.trace("--calls=all", *gpu_scene(rocr, "interruptions", "timer-dispatch", 500))

    lost = count_lost(rocr, "calls", REENTERED)
    assert calls_of(rocr, "hsa_signal_add_relaxed") + lost == int(result.stdout)


def test_library_with_an_onload_of_its_own_calls_that(bench):
    load = f"import ctypes; ctypes.CDLL('{app('unusual/libplugin.so')}')"

    assert bench.trace(sys.executable, "-c", load).stdout == "loaded\n42\nunloaded\n"
