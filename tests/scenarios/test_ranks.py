"""Each process's rank, and one run for all the ranks of a job."""

import shutil

import pytest

from harness import ATTACH, app, need
from stepping import stepper

# Shared memory and loopback only; and there may be fewer cores than ranks.
MPIRUN = (
    "mpirun.openmpi --allow-run-as-root --oversubscribe --host localhost:4 --bind-to none"
    " --mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo -n 4"
).split()


@pytest.mark.parametrize(
    "variables, rank",
    [
        ({}, None),
        ({"OMPI_COMM_WORLD_RANK": "3", "OMPI_COMM_WORLD_SIZE": "8"}, 3),
        ({"PMI_RANK": "0", "PMI_SIZE": "8"}, 0),
        ({"SLURM_PROCID": "5", "SLURM_JOB_ID": "1", "SLURM_STEP_ID": "0"}, 5),
        ({"RANK": "6", "LOCAL_RANK": "2", "WORLD_SIZE": "8", "TORCHELASTIC_RUN_ID": "none"}, 6),
        # The innermost launcher knows best.
        ({"SLURM_PROCID": "1", "RANK": "7", "WORLD_SIZE": "8", "TORCHELASTIC_RUN_ID": "none"}, 7),
        ({"SLURM_PROCID": "0", "OMPI_COMM_WORLD_RANK": "2", "OMPI_COMM_WORLD_SIZE": "8"}, 2),
        ({"RANK": "captain"}, None),
    ],
    ids="none open-mpi mpich slurm torchrun torchrun-in-slurm mpi-in-slurm nonsense".split(),
)
def test_rank_comes_from_the_environment(bench, variables, rank):
    assignments = [f"{name}={value}" for name, value in variables.items()]
    bench.trace("env", *assignments, app("mutex_wait"), 1)

    ranks = bench.db.column("SELECT DISTINCT rank FROM locks JOIN processes USING (process_id)")
    assert ranks == [rank]


@pytest.mark.parametrize("launcher_is_inside", [True, False], ids=["inside", "outside"])
def test_four_ranks_of_open_mpi_make_one_run(bench, runtime, launcher_is_inside):
    need(shutil.which("mpirun.openmpi"), "the package openmpi-bin")
    bench.use_gpu(runtime)
    attach = [ATTACH, "-o", bench.db.path]
    launchers = MPIRUN + attach if launcher_is_inside else attach + MPIRUN
    bench.run(*launchers, *stepper(bench, "mpi"), env={"TMPDIR": str(bench.folder)})

    assert bench.db.rows("SELECT run_id, exit_code FROM runs") == [(1, 0)]
    by_rank = "SELECT rank, count(*) FROM kernels JOIN processes USING (process_id) GROUP BY 1"
    assert bench.db.rows(by_rank) == [(0, 1), (1, 2), (2, 3), (3, 4)]
    assert bench.db.value("SELECT count(DISTINCT pid) FROM processes WHERE rank NOT NULL") == 4
    bench.assert_matches_truth()
