"""HSA calls: names, arguments and results."""

import json
import re
import shutil
from pathlib import Path

from harness import ROCM6, SOURCE, app, need


def test_rocminfo_prints_the_same_and_is_traced(gpu):
    need(shutil.which("rocminfo"), "rocminfo")
    untraced = gpu.run(*gpu.gpu_command("rocminfo"))
    traced = gpu.trace(*gpu.gpu_command("rocminfo"))

    assert "gfx906" in untraced.stdout
    assert traced.stdout == untraced.stdout
    assert traced.stderr.startswith(untraced.stderr) and traced.stderr.count("gtrace") == 2
    names = gpu.db.column("SELECT name FROM calls WHERE api = 'hsa' ORDER BY start_ns")
    assert (names[0], names[-1]) == ("hsa_init", "hsa_shut_down")
    assert names.count("hsa_iterate_agents") == 1
    assert names.count("hsa_agent_get_info") > 30
    gpu.db.assert_complete()


def planted(bench, *options):
    """Runs hsa_calls, and returns what it printed: its handles, results and errno."""
    result = bench.trace(*options, *bench.gpu_command(app("hsa_calls")))
    return json.loads(result.stdout)


def call(bench, name):
    result, arguments = bench.db.row("SELECT result, args FROM calls WHERE name = ?", name)
    return result, json.loads(arguments)


def test_arguments_handles_and_results(bench, runtime):
    bench.use_gpu(runtime)
    printed = planted(bench)

    assert call(bench, "hsa_signal_create") == (
        0,
        {"initial_value": -7, "num_consumers": 0, "consumers": "0x0", "signal": printed["signal"]},
    )
    assert call(bench, "hsa_signal_wait_relaxed") == (
        993,
        {
            "signal": printed["signal"],
            "condition": 0,
            "compare_value": 993,
            "timeout_hint": 2**64 - 1,
            "wait_state_hint": 1,
        },
    )
    result, arguments = call(bench, "hsa_queue_create")
    assert (result, arguments["size"], arguments["queue"]) == (printed["bad_queue"], 3, "0x0")
    assert result == 0x1001
    result, arguments = call(bench, "hsa_amd_memory_pool_allocate")
    assert (result, arguments["size"], arguments["ptr"]) == (0, 12345, printed["memory"])
    # One each from late in AmdExt, where layouts differ, and from the other two tables.
    for name in (
        "hsa_amd_queue_cu_get_mask",
        "hsa_ext_image_get_capability",
        "hsa_ext_program_create",
    ):
        assert call(bench, name)[0] == printed[name]
    assert call(bench, "hsa_ext_program_finalize")[1]["code_object_type"] == 77
    bench.db.assert_complete()


def test_program_sees_the_same_results_and_errno(bench, runtime):
    bench.use_gpu(runtime)
    untraced = json.loads(bench.run(*bench.gpu_command(app("hsa_calls"))).stdout)
    traced = planted(bench, "--calls=all")

    for address in ("signal", "memory"):
        del untraced[address], traced[address]
    assert traced == untraced
    assert traced["errno"] == 4242


def test_chatter_is_counted_unless_all_calls_are_asked_for(bench, runtime):
    bench.use_gpu(runtime)
    planted(bench)
    planted(bench, "--calls=all")

    name = "hsa_signal_add_relaxed"
    totals = "SELECT run_id, count, stored, total_ns > 0 FROM top_calls WHERE name = ?"
    assert bench.db.rows(totals, name) == [(1, 1000, 0, None), (2, 1000, 1000, 1)]
    rows = "SELECT run_id, result, json_extract(args, '$.value'), count(*) FROM calls"
    assert bench.db.rows(rows + " WHERE name = ? GROUP BY 1, 2, 3", name) == [(2, None, 1, 1000)]


def test_a_callbacks_calls_lie_within_the_call_that_made_it(bench):
    bench.use_gpu()
    planted(bench)

    inside = bench.db.value(
        """SELECT count(*) FROM calls a JOIN calls b USING (tid)
           WHERE a.name = 'hsa_iterate_agents' AND b.name = 'hsa_agent_get_info'
             AND b.start_ns >= a.start_ns AND b.end_ns <= a.end_ns"""
    )
    assert inside == 2


def test_tables_list_the_runtimes_functions_in_its_order():
    need(ROCM6, "ROCm 6: configure with ROCM6=PREFIX")
    header = (Path(ROCM6) / "include/hsa/hsa_api_trace.h").read_text()
    tables = {
        "core": "CoreApiTable",
        "amd": "AmdExtTable",
        "image": "ImageExtTable",
        "finalizer": "FinalizerExtTable",
    }
    for ours, theirs in tables.items():
        body = re.search(rf"struct {theirs} {{(.*?)}};", header, re.S).group(1)
        expected = re.findall(r"decltype\((\w+)\)", body)
        text = (SOURCE / f"proto/api/hsa_{ours}.def").read_text()
        listed = re.findall(r"^\w+\(\w+, (\w+),", text, re.M)
        assert expected and listed[: len(expected)] == expected
