"""The options that choose what is recorded, their variables, and mistakes in them."""

import json
import re
import shlex
import time

import pytest

from harness import ATTACH, ROCM_6, SHIM, app, wait_for
from launching import environment, failure, finish, python, ready, summarised
from stepping import GTRACE, assert_kernel_ledger, kernel_counts, planted_calls, stepper

# Of the waits of mutex_wait, the planted one.
MUTEX = "WHERE kind = 'mutex'"


@pytest.fixture
def one_gpu(bench, runtime):
    bench.use_gpu(runtime)
    return bench


# ---- The command line ----


@pytest.mark.parametrize(
    "words, message",
    [
        (["--exlude=x"], "unknown option --exlude=x; did you mean --exclude?"),
        (["--max_events", "5"], "unknown option --max_events; did you mean --max-events?"),
        (["--Paused"], "unknown option --Paused; did you mean --paused?"),
        (["-exclude", "x"], "unknown option -exclude; did you mean --exclude?"),
        (["--zzz\x1b[2J"], r"unknown option --zzz\x1b[2J; see gtrace-attach --help"),
        (["--queues=intercpet"], "hold|intercept, not 'intercpet'; did you mean intercept?"),
        (["-t", "hsa,kernals"], "|roctx|all, not 'kernals'; did you mean kernels?"),
        (["-t", "mem"], "not 'mem'; did you mean memory?"),
        (["-t", " , "], "|roctx|all, not ''"),
        (["--delay=soon"], "--delay takes a duration such as 1.5s or 500ms, not 'soon'"),
        (["--duration=0"], "a duration above zero, such as 1.5s or 500ms, not '0'"),
        (["--lock-threshold=-1us"], "not '-1us'"),
        (["--max-events=1 5"], "a count above zero, such as 5000 or 1.5M, not '1 5'"),
        (["--buffer-size=255k"], "--buffer-size takes a size from 256K to 4G, not '255k'"),
        (["--buffer-size=4.1GiB"], "--buffer-size takes a size from 256K to 4G, not '4.1GiB'"),
        (["--include=" + "x" * 2048] * 2, "--include takes at most 4096 bytes"),
        (["--no-args=1"], "--no-args takes no value"),
        (["--print-env"], "start gtraced --db FILE --socket PATH, and give that --socket"),
    ],
)
def test_mistakes_are_explained_and_run_nothing(bench, words, message):
    assert failure(bench.trace(*words, "echo", "ran", status=125)).endswith(message)
    assert not bench.db.path.exists()


def test_wrong_variable_stops_the_launcher_unless_an_option_overrides_it(bench):
    wrong = {"GTRACE_PAUSED": "maybe"}
    result = bench.trace("echo", "ran", env=wrong, status=125)

    assert failure(result) == "GTRACE_PAUSED takes 1 or 0, not 'maybe'"
    assert bench.trace("--paused", "printenv", "GTRACE_PAUSED", env=wrong).stdout == "1\n"


def test_near_miss_of_a_function_is_a_warning(bench):
    right = "hsa_init,hsa_queue_creat*,my_kernel,empty"
    wrong = ["--include=hsa_queue_craete", "--exclude=hipmemcpy,ncclAllRedcue"]
    result = bench.trace(*wrong, "--include", right, "echo", "ran")

    *warnings, summary = result.stderr.splitlines()
    warning = "gtrace-attach: warning: no traced function is called {}; did you mean {}?"
    assert warnings == [
        warning.format("hsa_queue_craete", "hsa_queue_create"),
        warning.format("hipmemcpy", "hipMemcpy"),
        warning.format("ncclAllRedcue", "ncclAllReduce"),
    ]
    summarised(summary)
    assert result.stdout == "ran\n"


def test_options_become_variables_however_they_are_typed(bench):
    before = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    words = shlex.split(
        """-t 'HSA, kernels' --trace=locks --include ' a b ,,c*' --include=d --exclude=e --no-args
        --delay '1h 30m' --duration=500ms --max-events=1.5M --buffer-size='2 GiB' --paused
        --lock-threshold=0 --queues=' Hold' --calls=ALL --name=mine env"""
    )
    found = environment(bench.trace(*words, env={"GTRACE_EXCLUDE": "overridden"}))

    assert before < int(found["GTRACE_EPOCH"]) < time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    assert "GTRACE_NAME" not in found
    expected = {
        "TRACE": "HSA,kernels,locks",
        "INCLUDE": "a b,c*,d",
        "EXCLUDE": "e",
        "NO_ARGS": "1",
        "DELAY": "1h30m",
        "DURATION": "500ms",
        "MAX_EVENTS": "1.5M",
        "BUFFER_SIZE": "2GiB",
        "PAUSED": "1",
        "LOCK_THRESHOLD": "0",
        "QUEUES": "Hold",
        "CALLS": "ALL",
    }
    assert {name: found[f"GTRACE_{name}"] for name in expected} == expected


def test_gtrace_finds_its_subcommands(bench):
    assert re.fullmatch(r"gtrace [\d.]+\n", bench.run(GTRACE, "--version").stdout)
    for name in re.findall(r"^  (\w+) ", bench.run(GTRACE, "--help").stdout, re.M):
        assert bench.run(GTRACE, "help", name).stdout.startswith("Usage: gtrace")
    assert bench.run(GTRACE, status=2).stderr.startswith("Usage: gtrace SUBCOMMAND")
    assert (
        bench.run(GTRACE, "resmue", status=2).stderr
        == "gtrace: unknown subcommand resmue; did you mean resume?\n"
    )
    recorded = bench.run(GTRACE, "record", "-o", bench.db.path, "sh", "-c", "exit 7", status=7)
    assert summarised(recorded.stderr) == (1, bench.db.path)


# ---- What is recorded ----


@pytest.mark.parametrize(
    "families, views",
    [
        ("hsa", {"calls"}),
        ("kernels", {"kernels", "barriers"}),
        ("copies,memory", {"copies", "allocations"}),
        ("locks,roctx", {"locks", "ranges"}),
    ],
)
def test_trace_picks_families(one_gpu, families, views):
    annotate = "import ctypes; c = ctypes.CDLL(None); c.roctxRangePushA(b'r'); c.roctxRangePop()"
    programs = [
        stepper(one_gpu, "empty=3", "barrier", "copy", "call"),
        [app("mutex_wait"), 2],
        python(annotate),
    ]
    script = " && ".join(shlex.join(map(str, program)) for program in programs)
    one_gpu.trace("-t", families, "sh", "-c", script)

    every = ("calls", "kernels", "barriers", "copies", "allocations", "locks", "ranges")
    assert {view for view in every if one_gpu.db.value(f"SELECT count(*) FROM {view}")} == views
    assert one_gpu.db.losses() == []


def test_copies_alone_include_those_that_hip_makes_with_kernels(one_gpu):
    plugin = one_gpu.runtime.hip_app("capture/plugin")
    fill = f"import ctypes; ctypes.CDLL({str(plugin)!r}).plugin_fill(ctypes.c_size_t(4096))"
    one_gpu.trace("-t", "copies", *python(fill))

    assert one_gpu.db.column("SELECT bytes FROM copies WHERE kind = 'fill'") == [4096]
    assert one_gpu.db.value("SELECT count(*) FROM barriers") == 0
    one_gpu.db.assert_complete()


def test_trace_tells_hip_from_hsa(one_gpu):
    one_gpu.trace("-t", "hip", one_gpu.runtime.hip_app("hip_workload"), "turn", 0, 3, 1000)

    assert one_gpu.db.column("SELECT DISTINCT api FROM calls") == ["hip"]
    assert kernel_counts(one_gpu) == {}


STEPS = ("empty=2", "uses_lds=3", "uses_registers=4", "call=5")


def test_include(one_gpu):
    one_gpu.trace("--include=uses_*", "--include=hsa_status_string", *stepper(one_gpu, *STEPS))

    assert kernel_counts(one_gpu) == {"uses_lds": 3, "uses_registers": 4}
    assert one_gpu.db.rows("SELECT name, count FROM top_calls") == [("hsa_status_string", 5)]
    assert_kernel_ledger(one_gpu, done=7, filtered=2)


def test_exclude_wins_and_tracing_survives_without_the_calls_that_it_needs(one_gpu):
    excluded = "--exclude=uses_lds,hsa_queue_*,hsa_signal_*,hsa_executable_*"
    one_gpu.trace("--include=uses_*,hsa_*", excluded, *stepper(one_gpu, *STEPS))

    assert kernel_counts(one_gpu) == {"uses_registers": 4}
    assert planted_calls(one_gpu) == 5
    counted = one_gpu.db.column("SELECT name FROM top_calls")
    assert not [name for name in counted if re.match("hsa_(queue|signal|executable)_", name)]
    assert_kernel_ledger(one_gpu, done=4, filtered=5)


@pytest.mark.parametrize("glob", ["_Z5timedm", "timed(unsigned long)", "timed"])
def test_a_kernel_matches_by_symbol_name_or_short_name(bench, glob):
    bench.use_gpu()
    bench.trace("--include", glob, app("hip_workload"), "turn", 0, 3, 1000)

    assert kernel_counts(bench) == {"timed(unsigned long)": 3}


def test_no_args(one_gpu):
    one_gpu.trace(*stepper(one_gpu, "call"))
    one_gpu.trace("--no-args", *stepper(one_gpu, "call"))

    planted = "SELECT args, result FROM calls WHERE name = 'hsa_status_string' ORDER BY run_id"
    (args, _), without = one_gpu.db.rows(planted)
    assert json.loads(args)["status"] == 0
    assert without == (None, 0)
    assert one_gpu.db.value("SELECT count(*) FROM calls WHERE run_id = 2 AND args <> '{}'") == 0


def test_waits_under_the_lock_threshold_only_add_to_totals(bench):
    for threshold, run in (("1ms", 1), ("1h", 2)):
        facts = json.loads(bench.trace("--lock-threshold", threshold, app("mutex_wait"), 5).stdout)
        total = bench.db.row(f"SELECT count, total_ns FROM top_locks {MUTEX} AND run_id = ?", run)
        assert total[0] == 1 and 4_000_000 < total[1] < facts["waited_ns"] * 1.01

    assert bench.db.column(f"SELECT run_id FROM locks {MUTEX}") == [1]


def test_sites_are_resolved_before_the_launcher_returns(bench):
    summarised(bench.trace(app("mutex_wait"), 5).stderr)

    assert bench.db.value(f"SELECT site FROM locks {MUTEX}").startswith("wait_for_mutex")


# ---- When it is recorded ----


def test_a_delay_that_never_ends_records_nothing(one_gpu):
    one_gpu.trace("--delay=1h", *stepper(one_gpu, "empty=3", "call"))

    assert one_gpu.db.value("SELECT count(*) FROM calls") == 0
    assert_kernel_ledger(one_gpu, done=0, filtered=3)


def test_delay_counts_from_the_launch_and_not_from_each_process(one_gpu):
    late = ["sh", "-c", 'sleep 1.1; exec "$@"', "sh", *stepper(one_gpu, "empty=3", "call")]
    one_gpu.trace("--delay=1s", *late)

    assert planted_calls(one_gpu) == 1
    assert_kernel_ledger(one_gpu, done=3, filtered=0)


def test_delay_and_duration_make_a_window_and_the_job_runs_on(one_gpu):
    """The simulator's log says when each kernel ran, however slow the machine is."""
    announce = ["sh", "-c", 'echo $GTRACE_EPOCH; exec "$@"', "sh"]
    job = one_gpu.start_trace(
        "--delay=500ms", "--duration=1s", *announce, *stepper(one_gpu, "storm=1", "uses_lds")
    )
    opens = int(job.stdout.readline()) + 500_000_000
    closes = opens + 1_000_000_000
    ready(job)
    wait_for(lambda: time.clock_gettime_ns(time.CLOCK_BOOTTIME) > closes + 5e8, "the window's end")
    finish(job)

    submitted = one_gpu.db.column("SELECT submit_ns - boot_offset_ns FROM kernels, runs")
    assert all(opens - 1e6 < instant < closes + 4e8 for instant in submitted)
    ran = [true.start for true in one_gpu.truth()]
    assert len(submitted) >= sum(opens + 4e8 < start < closes for start in ran) - 9
    assert "uses_lds" not in kernel_counts(one_gpu)
    assert_kernel_ledger(one_gpu, done=len(submitted), filtered=len(ran) - len(submitted))


def test_max_events_is_per_process(one_gpu):
    twice = ["sh", "-c", '"$@" && "$@"', "sh", *stepper(one_gpu, "empty=100")]
    one_gpu.trace("-t", "kernels", "--max-events=30", *twice)

    assert one_gpu.db.column("SELECT count(*) FROM kernels GROUP BY process_id") == [30, 30]
    assert_kernel_ledger(one_gpu, done=60, filtered=140)


def test_max_events_counts_calls(one_gpu):
    one_gpu.trace("-t", "hsa", "--max-events=1k", *stepper(one_gpu, "call=5000"))

    assert one_gpu.db.value("SELECT count(*) FROM calls") == 1000


# ---- How it is recorded ----


def test_buffer_size(bench):
    source = """if True:
        import ctypes, re
        ctypes.CDLL(None).roctxMarkA(b"")
        maps = open("/proc/self/maps").read()
        start, end = re.search("(.*?)-(.*?) .*memfd:gtrace", maps).groups()
        print(int(end, 16) - int(start, 16))
    """
    least, usual, large = (
        int(bench.trace(*words, *python(source)).stdout)
        for words in (["--buffer-size=256k"], [], ["--buffer-size=1.5GiB"])
    )

    assert (usual - least, large - usual) == ((64 << 20) - (256 << 10), (1536 - 64) << 20)


def test_the_smallest_buffer_loses_nothing(one_gpu):
    one_gpu.trace("--buffer-size=256k", *stepper(one_gpu, "call=50000", "empty=2000"))

    assert planted_calls(one_gpu) == 50000
    one_gpu.assert_matches_truth()


def test_intercept_queues(gpu):
    """Few enough packets for the ring: ROCm 5.2's intercept queue aborts when it fills."""
    steps = stepper(gpu, "empty=200", "timed=50", "barrier=3", "copy=2")
    gpu.trace("--queues=intercept", *steps)

    gpu.assert_matches_truth()
    assert kernel_counts(gpu) == {"empty": 200, "timed": 50}


def test_intercept_queues_under_hip(gpu):
    gpu.trace("--queues=intercept", gpu.runtime.hip_app("hip_workload"), "mixed")

    gpu.assert_matches_truth()


def test_intercept_queues_are_refused_on_a_runtime_that_they_corrupt(bench):
    bench.use_gpu(ROCM_6)
    newer = {"SPOIL": "age", "HSA_TOOLS_LIB": str(app("doctor/libspoiler.so"))}
    result = bench.trace("--queues=intercept", *stepper(bench, "empty=20"), env=newer)

    assert "--queues=intercept is refused" in result.stderr
    assert kernel_counts(bench) == {"empty": 20}


# ---- Without a launcher ----


def printed_variables(bench, *words, **options):
    return environment(bench.run(ATTACH, "--print-env", *words, **options))


def test_print_env_quotes_only_what_a_shell_needs(bench):
    words = ["--socket=d.sock", "-t", "hip, kernels", "--exclude=hipMem*", "--delay=1.5 s"]
    awkward = "Ann's \"$(r\u00fcn)\" `1` \\ ~"
    outer = {"GTRACE_LAUNCH": "0" * 32, "GTRACE_NO_ARGS": "yes"}

    assert printed_variables(bench, *words, "--name=a b", env=outer) == {
        "LD_PRELOAD": str(SHIM),
        "HSA_TOOLS_LIB": str(SHIM),
        "HSA_TOOLS_ROCPROFILER_V1_TOOLS": "1",
        "GTRACE_SOCKET": f"{bench.folder}/d.sock",
        "GTRACE_NAME": "'a b'",
        "GTRACE_TRACE": "hip,kernels",
        "GTRACE_EXCLUDE": "hipMem*",
        "GTRACE_NO_ARGS": "yes",
        "GTRACE_DELAY": "1.5s",
    }
    echo = 'eval "$("$0" --print-env --name "$1")"; printf %s "$GTRACE_NAME"'
    assert bench.run("sh", "-c", echo, ATTACH, awkward).stdout == awkward
    assert printed_variables(bench)["GTRACE_SOCKET"].endswith("/gtrace/gtraced.sock")


@pytest.mark.parametrize(
    "words, message",
    [
        (["--name=a\nb\x1b"], r"cannot print GTRACE_NAME=a\x0ab\x1b as a line of text"),
        (["./app"], "--print-env runs no command, but ./app follows"),
    ],
)
def test_print_env_prints_nothing_after_a_mistake(bench, words, message):
    assert failure(bench.run(ATTACH, "--print-env", *words, status=125)).startswith(message)


def await_ended_runs(bench, count):
    ended = "SELECT count(end_ns) FROM runs"
    wait_for(lambda: bench.db.value(ended) == count, f"{count} runs to end")


def test_printed_variables_trace_without_a_launcher(one_gpu):
    one_gpu.start_daemon()
    options = ["--name=unit", "--exclude=uses_*", "--no-args", "-t", "hsa,kernels"]
    variables = printed_variables(one_gpu, "--socket", one_gpu.socket, *options)
    first = ready(one_gpu.start(*stepper(one_gpu, "empty=2", "copy", "wait"), env=variables))
    one_gpu.run(*stepper(one_gpu, "empty=3", "uses_lds=4"), env=variables)
    assert finish(first) == ""
    await_ended_runs(one_gpu, 1)

    assert one_gpu.db.rows("SELECT name, count(*) FROM runs, processes") == [("unit", 2)]
    assert one_gpu.db.row("SELECT total(args <> '{}'), count(*) > 0 FROM calls") == (0, 1)
    assert one_gpu.db.value("SELECT count(*) FROM copies") == 0
    assert_kernel_ledger(one_gpu, done=5, filtered=4)


def test_children_share_their_parents_run_and_strangers_do_not(bench):
    source = """if True:
        import ctypes, subprocess, sys
        ctypes.CDLL(None).roctxMarkA(b"parent")
        print("ready")
        input()
        for _ in range(2):
            subprocess.run(sys.argv[1:], check=True)
    """
    bench.start_daemon()
    variables = {"LD_PRELOAD": str(SHIM), "GTRACE_SOCKET": str(bench.socket)}
    parent = ready(bench.start(*python(source, app("mutex_wait"), 1), env=variables))
    wait_for(lambda: bench.db.rows("SELECT * FROM processes"), "the parent to connect")
    bench.run(app("mutex_wait"), 1, env=variables)
    parent.stdin.write("\n")
    finish(parent)
    await_ended_runs(bench, 2)

    assert bench.db.column(f"SELECT run_id FROM locks {MUTEX} ORDER BY 1") == [1, 1, 2]


@pytest.mark.parametrize("name", ["TRACE", "DELAY", "MAX_EVENTS", "BUFFER_SIZE", "PAUSED"])
def test_wrong_variable_is_ignored_without_a_launcher(bench, name):
    bench.start_daemon()
    variables = printed_variables(bench, "--socket", bench.socket) | {f"GTRACE_{name}": "x\x1b[2J"}
    result = bench.run(app("mutex_wait"), 1, env=variables)
    await_ended_runs(bench, 1)

    (line,) = result.stderr.splitlines()
    assert f"GTRACE_{name}" in line and "\x1b" not in line
    assert bench.db.value(f"SELECT count(*) FROM locks {MUTEX}") == 1
