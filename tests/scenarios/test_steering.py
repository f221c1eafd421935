"""gtrace pause, gtrace resume and gtrace-attach -p."""

import json
import os
import re
import signal

import pytest

from harness import ATTACH, TOLERANCE_NS, app, wait_for
from launching import HOST, WAITER, children, failure, finish, pause, python, ready
from stepping import GTRACE, assert_kernel_ledger, kernel_counts, planted_calls, proceed, stepper

# A different kernel and number of calls in each phase.
PHASES = (
    "empty call wait timed=2 call=2 wait uses_lds=4 call=4 wait uses_registers=8 call=8"
).split()


def start_job(bench, *options, steps=PHASES, where=None):
    """Returns the launcher, once its command waits and is known to the daemon."""
    if not hasattr(bench, "runtime"):
        bench.use_gpu()
    where = where or ["-o", bench.db.path]
    launcher = ready(bench.start(ATTACH, *where, *options, *stepper(bench, *steps)))
    await_process(bench, command_of(launcher))
    return launcher


def await_process(bench, pid):
    known = "SELECT * FROM processes WHERE pid = ? AND ended IS NULL"
    wait_for(lambda: bench.db.rows(known, pid), "the daemon to hear of the process")


def command_of(launcher):
    def is_command(pid):
        return not os.readlink(f"/proc/{pid}/exe").endswith("signal-witness")

    (pid,) = filter(is_command, children(launcher.pid))
    return pid


def steer(bench, verb, *words, **options):
    result = bench.run(GTRACE, verb, *words, **options)
    assert result.stdout == ""
    return result.stderr.removeprefix("gtrace: ").removesuffix("\n")


def hold(bench, *command):
    """Starts a command that switches for a while, and returns it once it has switched."""
    holder = bench.start(*command)
    line = holder.stderr.readline()
    assert re.search(": (recording|paused) (for .*|until Ctrl-C)$", line), line
    return holder


def test_resume_and_pause_take_effect_before_they_return(bench, runtime):
    bench.use_gpu(runtime)
    job = start_job(bench, "--paused")
    for verb, state in (("resume", "recording"), ("pause", "paused")):
        assert steer(bench, verb, "--db", "trace.db") == f"run 1 in {bench.db.path}: {state}"
        proceed(job)
    steer(bench, "resume", "--db", bench.db.path)
    finish(job)

    assert kernel_counts(bench) == {"timed": 2, "uses_registers": 8}
    assert planted_calls(bench) == 10
    assert_kernel_ledger(bench, done=10, filtered=5)


def test_a_stopped_process_can_be_paused(bench):
    job = start_job(bench)
    pid = command_of(job)
    pause(pid)
    said = steer(bench, "pause", "--pid", pid)
    os.kill(pid, signal.SIGCONT)
    finish(job)

    assert said == f"process {pid} of run 1 in {bench.db.path}: paused"
    assert_kernel_ledger(bench, done=1, filtered=14)


def test_pid_switches_one_process_of_a_run(bench):
    jobs = [start_job(bench, "--name=shared") for _ in range(2)]
    pids = [command_of(job) for job in jobs]
    steer(bench, "pause", "--pid", pids[0])
    for job in jobs:
        finish(job)

    counts = dict(bench.db.rows("SELECT pid, count(*) FROM kernels WHERE run_id = 1 GROUP BY 1"))
    assert counts == {pids[0]: 1, pids[1]: 15}


def test_runs_are_chosen_by_id_by_name_or_as_the_latest_live_one(bench):
    bench.start_daemon()
    where = ["--socket", bench.socket]
    jobs = [
        start_job(bench, "--paused", "--name", name, where=where, steps=["wait", "empty"])
        for name in ("a", "b", "2027", "idle", "latest")
    ]
    bench.run(ATTACH, *where, "true")

    assert steer(bench, "resume", *where, "--run", 1).startswith("run 1 ")
    assert steer(bench, "resume", *where, "--run", "b").startswith("run 2 ")
    assert steer(bench, "resume", *where, "--run", 2027).startswith("run 3 ")
    assert steer(bench, "resume", env={"GTRACE_SOCKET": str(bench.socket)}).startswith("run 5 ")
    for absent in (6, 99, "nobody"):
        assert "no such run" in steer(bench, "resume", *where, "--run", absent, status=1)
    for job in jobs:
        finish(job)
    assert bench.db.column("SELECT run_id FROM kernels ORDER BY 1") == [1, 2, 3, 5]
    steer(bench, "pause", *where, status=1)


def test_the_service_is_asked_first_and_then_the_default_private_daemon(bench):
    """With a copy of gtrace whose built-in socket is the bench's."""
    service = re.search(r"service at (.*)", bench.run(ATTACH, "--help").stdout)[1].encode()
    copy = bench.folder / "gtrace"
    ours = b"./" + bench.socket.name.encode().rjust(len(service) - 2, b"/")
    copy.write_bytes(GTRACE.read_bytes().replace(service, ours))
    copy.chmod(0o755)
    assert "give --db FILE or --pid" in bench.run(copy, "pause", status=1).stderr

    default = bench.folder / ".local/state/gtrace" / f"{HOST}.db"
    default.parent.mkdir(parents=True)
    private = ready(bench.start(ATTACH, "-o", default, *WAITER))
    bench.start_daemon()
    assert f"run 1 in {default}: " in bench.run(copy, "pause").stderr
    served = ready(bench.start(ATTACH, "--socket", bench.socket, *WAITER))
    assert f"run 1 in {bench.db.path}: " in bench.run(copy, "pause").stderr
    finish(private)
    finish(served)


@pytest.mark.parametrize("by_launcher", [False, True])
@pytest.mark.parametrize("options, verb, done", [(["--paused"], "resume", 3), ([], "pause", 0)])
def test_later_processes_follow_a_run_that_has_recorded_nothing(
    bench, by_launcher, options, verb, done
):
    bench.use_gpu()
    later = ["sh", "-c", 'echo ready; read line; "$@"; true', "sh"]
    job = ready(bench.start_trace(*options, *later, *stepper(bench, "wait", "empty=3")))
    pid = job.pid if by_launcher else command_of(job)
    assert steer(bench, verb, "--pid", pid).startswith(f"run 1 in {bench.db.path}: ")
    proceed(job)
    await_process(bench, *children(command_of(job)))
    finish(job)

    assert_kernel_ledger(bench, done=done, filtered=3 - done)


def test_an_event_that_began_while_recording_is_whole(bench):
    source = """if True:
        import ctypes
        roctx = ctypes.CDLL(None)
        roctx.roctxRangePushA(b"open")
        print("ready")
        input()
        roctx.roctxRangePushA(b"unseen")
        roctx.roctxRangePop()
        roctx.roctxRangePop()
    """
    job = ready(bench.start_trace(*python(source)))
    steer(bench, "pause", "--db", bench.db.path)
    job.stdin.write("\n")
    finish(job)

    assert bench.db.rows("SELECT name, end_ns IS NOT NULL FROM ranges") == [("open", 1)]


# ---- For a while ----


def test_for_switches_back_when_the_time_is_up(bench):
    job = start_job(bench, "--paused")
    said = steer(bench, "resume", "--db", bench.db.path, "--for", "50ms")
    finish(job)

    assert re.fullmatch("run 1 in .*: recording for 50ms\n.*: paused again", said)
    assert_kernel_ledger(bench, done=0, filtered=15)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_for_switches_back_when_interrupted(bench, interruption):
    job = start_job(bench)
    holder = hold(bench, GTRACE, "pause", "--db", bench.db.path, "--for=1h")
    proceed(job)
    holder.send_signal(interruption)
    assert finish(holder, -interruption).endswith(": recording again\n")
    finish(job)

    assert_kernel_ledger(bench, done=13, filtered=2)


def test_attach_records_until_ctrl_c(bench, runtime):
    bench.use_gpu(runtime)
    job = start_job(bench, "--paused")
    attached = hold(bench, ATTACH, "-p", command_of(job))
    proceed(job)
    attached.send_signal(signal.SIGINT)
    assert finish(attached) == f"gtrace-attach: run 1 in {bench.db.path}: paused again\n"
    finish(job)

    assert kernel_counts(bench) == {"timed": 2}
    assert planted_calls(bench) == 2


def test_attach_ends_with_the_job(bench):
    job = start_job(bench, "--paused")
    attached = hold(bench, ATTACH, "-p", job.pid)
    finish(job)

    assert finish(attached) == f"gtrace-attach: run 1 in {bench.db.path}: ended\n"
    assert_kernel_ledger(bench, done=14, filtered=1)


def test_attach_leaves_a_recording_job_recording(bench):
    job = start_job(bench)
    result = bench.run(ATTACH, "-p", command_of(job), "--duration=10ms")
    finish(job)

    assert result.stderr.endswith(": recording, as before\n")
    assert_kernel_ledger(bench, done=15, filtered=0)


@pytest.mark.parametrize("verb", ["pause", "resume"])
@pytest.mark.parametrize("single", ["pause", "resume"])
def test_for_gives_each_process_its_own_state_back(bench, verb, single):
    bench.use_gpu()
    bench.start_daemon()
    options = ["--paused"] if single == "resume" else []
    printed = bench.run(ATTACH, "--print-env", "--socket", bench.socket, "--name=pair", *options)
    script = 'set -a; eval "$0"; exec "$@"'
    jobs = []
    for steps in (["call=0", "wait", "empty=2"], ["call=0", "wait", "uses_lds=3"]):
        jobs.append(ready(bench.start("sh", "-c", script, printed.stdout, *stepper(bench, *steps))))
        await_process(bench, jobs[-1].pid)
    steer(bench, single, "--pid", jobs[0].pid)
    said = steer(bench, verb, "--socket", bench.socket, "--for=10ms")
    for job in jobs:
        finish(job)
    wait_for(lambda: bench.db.value("SELECT end_ns FROM runs"), "the end of the run")

    assert said.endswith(", but for those switched singly")
    assert kernel_counts(bench) == ({"empty": 2} if single == "resume" else {"uses_lds": 3})


@pytest.mark.parametrize(
    "limit, exhausted", [("--duration=1ms", 1), ("--max-events=1", 1), ("--duration=1h", 0)]
)
def test_resume_says_when_a_limit_has_been_reached(bench, limit, exhausted):
    job = start_job(bench, limit)
    result = bench.run(GTRACE, "resume", "--db", "trace.db", "--json")
    finish(job)

    assert ("1 of 1 processes will record nothing" in result.stderr) == exhausted
    assert json.loads(result.stdout) == {
        "run_id": 1,
        "database": str(bench.db.path),
        "recording": True,
        "processes": 1,
        "exhausted": exhausted,
    }


def test_attach_to_a_paused_job_that_has_recorded_nothing_leaves_it_paused(bench):
    command = ["sh", "-c", 'echo ready; read line; "$0" 1; true', app("mutex_wait")]
    job = ready(bench.start_trace("--paused", *command))
    result = bench.run(ATTACH, "-p", job.pid, "--duration=10ms")
    finish(job)

    assert result.stderr.endswith(": paused again\n")
    assert bench.db.value("SELECT count(*) FROM locks") == 0


def test_attach_to_a_job_without_a_launcher(bench):
    bench.use_gpu()
    bench.start_daemon()
    script = 'set -a; eval "$("$0" --print-env --socket gtraced.sock --paused)"; exec "$@"'
    job = ready(bench.start("sh", "-c", script, ATTACH, *stepper(bench, *PHASES)))
    await_process(bench, job.pid)
    attached = hold(bench, ATTACH, "-p", job.pid)
    finish(job)
    finish(attached)
    wait_for(lambda: bench.db.value("SELECT end_ns FROM runs"), "the run to end")

    assert_kernel_ledger(bench, done=14, filtered=1)


# ---- Mistakes ----


def test_a_process_without_the_shim(bench):
    plain = ready(bench.start(*WAITER))
    advice = "start it as: gtrace-attach --paused COMMAND"

    assert failure(bench.run(ATTACH, "-p", plain.pid, status=125)).endswith(advice)
    assert steer(bench, "resume", "--pid", plain.pid, status=1).endswith(advice)
    finish(plain)
    gone = failure(bench.run(ATTACH, "-p", plain.pid, status=125))
    assert gone == f"there is no process {plain.pid}"


@pytest.mark.parametrize(
    "command, status, message",
    [
        ([ATTACH, "-p", "12x"], 125, "--pid takes a process id, not '12x'"),
        ([ATTACH, "-p", 0, "-t", "hip"], 125, "-p and --trace cannot be used together"),
        ([GTRACE, "pause", "--fro=1s"], 2, "unknown option --fro=1s; did you mean --for?"),
        ([GTRACE, "pause", "--for=ever"], 2, "--for takes a duration above zero"),
        ([GTRACE, "pause", "train"], 2, "unexpected argument train"),
        ([GTRACE, "resume", "--run=1", "--pid=0"], 2, "--run and --pid cannot be used together"),
        ([GTRACE, "resume", "--db=idle.db"], 1, "no job is being traced into idle.db"),
        ([GTRACE, "resume", "--socket=absent"], 1, "cannot connect to gtraced at absent: No such"),
    ],
)
def test_mistakes_are_explained(bench, command, status, message):
    (line,) = bench.run(*command, status=status).stderr.splitlines()
    assert line.startswith(f"{command[0].name}: {message}")


# ---- Under load ----


def assert_each_row_is_a_true_kernel(bench):
    def in_order(operations):
        return sorted((operation.name, operation.start, operation.end) for operation in operations)

    truth = iter(in_order(bench.truth()))
    for name, start, end in in_order(bench.db.operations()):
        # Consumes the iterator, so that no true kernel serves for two rows.
        assert any(
            name == true[0] and max(abs(start - true[1]), abs(end - true[2])) <= TOLERANCE_NS
            for true in truth
        ), f"the simulator ran no {name} from {start} to {end}"


@pytest.mark.slow
def test_a_thousand_switches_under_six_launching_threads(gpu):
    job = start_job(gpu, "-t", "kernels", steps=["storm=6"])
    switches = 'for i in $(seq 500); do "$0" pause "$@" && "$0" resume "$@" || exit; done'
    gpu.run("sh", "-c", switches, GTRACE, "--db", gpu.db.path, env={"LD_PRELOAD": ""})
    finish(job)

    ran, done = len(gpu.truth()), gpu.db.value("SELECT count(*) FROM kernels")
    assert 0 < done < ran
    assert_kernel_ledger(gpu, done=done, filtered=ran - done)
    assert_each_row_is_a_true_kernel(gpu)
