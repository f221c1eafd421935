"""gtrace-attach in a parallel job: the names of its files, and the ranks that join one run."""

import socket

import pytest

from harness import ATTACH, Database
from launching import HOST, WAITER, failure, finish, ready, summarised

SLURM = {"SLURM_JOB_ID": "77", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "2"}
OPEN_MPI = {"PMIX_NAMESPACE": "prterun-n1-5@1", "OMPI_COMM_WORLD_SIZE": "2"}
MPICH = {"PMI_SIZE": "2"}
TORCHRUN = {"TORCHELASTIC_RUN_ID": "none", "WORLD_SIZE": "2", "MASTER_PORT": "29500"}


@pytest.mark.parametrize(
    "pattern, variables, name",
    [
        ("%h-%p-100%%.db", {}, "{host}-{pid}-100%.db"),
        ("%j.db", SLURM, "77.db"),
        ("%j.db", OPEN_MPI | {"PMIX_NAMESPACE": "a/b"}, "mpi-a_b.db"),
        ("%j.db", {}, "{pid}.db"),
        ("%q{DIR}/%q{WHO}.db", {"DIR": "truth", "WHO": "%h"}, "truth/%h.db"),
        ("t.db", SLURM | {"SLURM_JOB_NUM_NODES": "1"}, "t.db"),
        ("t.db", SLURM | {"SLURM_JOB_NUM_NODES": "2"}, "t.{host}.db"),
        ("%h.db", SLURM | {"SLURM_JOB_NUM_NODES": "2"}, "{host}.db"),
        ("%%h.db", SLURM | {"SLURM_JOB_NUM_NODES": "2"}, "%h.{host}.db"),
        ("./t", OPEN_MPI | {"OMPI_COMM_WORLD_LOCAL_SIZE": "1"}, "t.{host}"),
        ("t.db", OPEN_MPI | {"OMPI_COMM_WORLD_LOCAL_SIZE": "2"}, "t.db"),
        ("a.b.db", MPICH | {"MPI_LOCALNRANKS": "1"}, "a.b.{host}.db"),
        ("t.db", TORCHRUN | {"LOCAL_WORLD_SIZE": "1"}, "t.{host}.db"),
    ],
)
def test_output_patterns(bench, pattern, variables, name):
    launcher = bench.start(ATTACH, "-o", pattern, "true", env=variables)

    database = bench.folder / name.format(host=HOST, pid=launcher.pid)
    assert summarised(finish(launcher)) == (1, database)
    assert Database(database).value("SELECT name FROM runs") == "true"


@pytest.mark.parametrize(
    "pattern, reason",
    [
        ("%z.db", "% must be followed by h, j, p, q{VAR} or %"),
        ("t%", "% must be followed by"),
        ("%q", "%q needs a variable's name in braces"),
        ("%q{OPEN", "%q needs a variable's name in braces"),
        ("%q{UNSET}.db", "UNSET is not set"),
        ("truth/", "is not the name of a file"),
        ("missing/t.db", "missing/: No such file or directory"),
    ],
)
def test_wrong_output_patterns(bench, pattern, reason):
    assert reason in failure(bench.run(ATTACH, "-o", pattern, "echo", "ran", status=125))


BATCH_SCRIPT = {"SLURM_JOB_ID": "77", "SLURM_NTASKS": "2"}


@pytest.mark.parametrize(
    "first, second, runs",
    [
        ({}, {}, 2),
        (SLURM, SLURM, 1),
        (SLURM, SLURM | {"SLURM_STEP_ID": "1"}, 2),
        (SLURM | {"SLURM_STEP_NUM_TASKS": "1"}, SLURM | {"SLURM_STEP_NUM_TASKS": "1"}, 2),
        (BATCH_SCRIPT, BATCH_SCRIPT, 2),
        (OPEN_MPI, OPEN_MPI, 1),
        (OPEN_MPI, OPEN_MPI | {"PMIX_NAMESPACE": "other"}, 2),
        (MPICH, MPICH, 1),
        (TORCHRUN, TORCHRUN, 1),
        (TORCHRUN, TORCHRUN | {"MASTER_PORT": "29501"}, 2),
    ],
)
def test_ranks_of_a_job_join_one_run(bench, first, second, runs):
    running = ready(bench.start_trace(*WAITER, env=first))
    assert summarised(bench.trace("true", env=second).stderr)[0] == runs
    assert summarised(finish(running))[0] == 1


def test_mpich_ranks_join_through_wrapper_scripts(bench):
    ranks = []
    for _ in range(2):
        proxy_end, rank_end = socket.socketpair()
        with proxy_end, rank_end:
            variables = MPICH | {"PMI_FD": str(rank_end.fileno())}
            wrapped = ["sh", "-c", '"$@"; exit', "sh", ATTACH, "-o", bench.db.path, *WAITER]
            ranks.append(ready(bench.start(*wrapped, env=variables, pass_fds=[rank_end.fileno()])))

    assert [summarised(finish(rank))[0] for rank in ranks] == [1, 1]


def test_launches_of_one_name_join_while_they_overlap(bench):
    running = ready(bench.start_trace("--name", "a", *WAITER, env=SLURM))
    assert summarised(bench.trace("--name", "a", "true").stderr)[0] == 1
    assert summarised(bench.trace("--name", "b", "true", env=SLURM).stderr)[0] == 2
    finish(running)
    assert summarised(bench.trace("--name", "a", "true").stderr)[0] == 3
