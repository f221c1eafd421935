"""Kernels, barriers and copies, against the simulator's log."""

from harness import ENGINE_COPIES, TOLERANCE_NS, app, wait_for

FIRST, SECOND = "0000:03:00.0", "0000:13:00.0"


def test_hip_program_with_streams_events_graph_copies_and_threads(gpu):
    result = gpu.trace(gpu.runtime.hip_app("hip_workload"), "mixed")

    gpu.assert_matches_truth()
    assert float(result.stdout.split()[1]) >= 5.0, "hipEventElapsedTime around a 5 ms kernel"
    counts = dict(gpu.db.rows("SELECT name, count FROM top_kernels"))
    assert counts["from_thread(int)"] == 1200
    assert counts["graph_node(int)"] == 12
    assert counts["void physics::stencil<float, 256>(float)"] == 1
    by_thread = "SELECT count(*) FROM kernels WHERE short_name = 'from_thread' GROUP BY tid"
    assert gpu.db.column(by_thread) == [200] * 6
    assert set(gpu.db.column("SELECT direction FROM copies")) == {"h2d", "d2h", "d2d"}
    kernels, copies = gpu.db.row(
        f"SELECT (SELECT count(*) FROM kernels), count(*) FROM {ENGINE_COPIES}"
    )
    assert f"run 1 in {gpu.db.path}: 1 process" in result.stderr
    assert f"{kernels} kernels, {copies} copies" in result.stderr


def test_full_ring(gpu):
    gpu.trace(gpu.runtime.hip_app("hip_workload"), "flood", 50000)

    gpu.assert_matches_truth()
    assert gpu.db.value("SELECT count(*) FROM kernels") >= 50000


def test_signals_destroyed_as_soon_as_they_fire(gpu):
    gpu.trace(*gpu.gpu_command(app("hsa_signals"), "destroy", 2000))

    gpu.assert_matches_truth()
    assert gpu.db.value("SELECT count(*) FROM kernels") == 2000
    assert gpu.db.column("SELECT kind FROM barriers ORDER BY start_ns") == ["and", "or"]
    assert set(gpu.db.column("SELECT direction FROM copies")) == {"h2d", "d2h", "d2d", "p2p"}


def test_one_signal_reused(gpu):
    gpu.trace(*gpu.gpu_command(app("hsa_signals"), "reuse", 2000))

    gpu.assert_matches_truth()


def test_programs_own_profiling_times_are_undisturbed(gpu):
    result = gpu.trace(*gpu.gpu_command(app("hsa_signals"), "profile", 40))

    gpu.assert_matches_truth()
    printed = [line.split() for line in result.stdout.splitlines()]
    assert len(printed) == len(gpu.truth())
    for (kind, _name, start, end), true in zip(printed, gpu.truth()):
        assert kind == true.kind
        assert max(abs(int(start) - true.start), abs(int(end) - true.end)) <= TOLERANCE_NS


def test_launch_shape_and_registers(bench, runtime):
    bench.use_gpu(runtime)
    bench.trace(*bench.gpu_command(app("hsa_signals"), "destroy", 4))

    def columns(names, kernel):
        return bench.db.row(f"SELECT {names} FROM kernels WHERE name = ?", kernel)

    assert columns("vgprs, sgprs", "uses_registers") == (40, 48)
    assert columns("lds_bytes, scratch_bytes", "uses_lds") == (4096, 0)
    shape = "grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z"
    assert columns(shape, "empty") == (64, 1, 1, 64, 1, 1)
    assert columns("header >> 8 & 1, submit_ns < start_ns + 2000, state", "empty") == (1, 1, "done")
    assert abs(columns("duration_ns", "timed")[0] - 20000) <= 20
    assert bench.db.row("SELECT pci, arch, uuid FROM gpus") == (
        FIRST,
        "gfx906",
        "GPU-5100000000000001",
    )


def test_four_processes_that_number_two_gpus_differently(gpu):
    workload = gpu.runtime.hip_app("hip_workload")
    # Each process is known by the length of its kernels.
    turns = [("0,1", 0, 100), ("1,0", 0, 200), ("1", 0, 300), ("1,0", 1, 400)]
    script = "".join(
        f"ROCR_VISIBLE_DEVICES={visible} {workload} turn {device} 50 {us}000 & "
        for visible, device, us in turns
    )
    gpu.trace("sh", "-c", script + "wait")

    gpu.assert_matches_truth()
    assert gpu.db.row("SELECT count(DISTINCT run_id), count(*) FROM processes") == (1, 4)
    assert gpu.db.value("SELECT count(*) FROM gpus") == 2
    placed = gpu.db.rows(
        """SELECT round(duration_ns / 1000.0), pci, count(*), count(DISTINCT pid)
           FROM kernels JOIN gpus USING (gpu_id) WHERE short_name = 'timed' GROUP BY 1, 2"""
    )
    assert placed == [
        (100, FIRST, 50, 1),
        (200, SECOND, 50, 1),
        (300, SECOND, 50, 1),
        (400, FIRST, 50, 1),
    ]
    # The true order, apart from starts that are closer together than the tolerance.
    true_starts = {}
    for true in sorted(gpu.truth(), key=lambda operation: operation.start):
        if "timed" in true.name:
            true_starts.setdefault(round((true.end - true.start) / 1000), []).append(true.start)
    order = gpu.db.column(
        """SELECT round(duration_ns / 1000.0) FROM timeline
           WHERE kind = 'kernel' AND name LIKE 'timed%' ORDER BY start_ns"""
    )
    starts = [true_starts[us].pop(0) for us in order]
    assert all(later > earlier - TOLERANCE_NS for earlier, later in zip(starts, starts[1:]))


def test_kernels_are_queryable_while_the_program_runs(bench):
    bench.use_gpu()
    launcher = bench.start_trace(app("hip_workload"), "turn", 0, 100000, 10_000_000)

    wait_for(lambda: bench.truth(), "the first kernel")
    wait_for(lambda: bench.db.value("SELECT count(*) FROM kernels") >= 3, "rows")
    assert launcher.poll() is None
    assert bench.db.row("SELECT end_ns, complete FROM runs") == (None, 0)
    assert bench.db.row("SELECT ended, end_ns FROM processes") == (None, None)
