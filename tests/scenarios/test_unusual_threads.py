"""Programs with unusual threads, allocators and mutexes."""

import pytest
from harness import SOURCE, need
from unusual import (
    PLANTED,
    SCENES,
    assert_planted,
    count_lost,
    keep_every_wait,
    planted,
    scene,
    system_library,
    tool,
    trace_unchanged,
)

# As in mutexes.c.
RECURSIVE, CHECKING, ROBUST, INHERITS, SHARED = 1, 2, 4, 8, 16
SORTS = {
    "recursive": RECURSIVE,
    "checking": CHECKING,
    "robust": ROBUST,
    "robust-recursive": ROBUST | RECURSIVE,
    "pi": INHERITS,
    "pi-checking": INHERITS | CHECKING,
    "pi-recursive": INHERITS | RECURSIVE,
    "shared": SHARED,
    "shared-robust-pi": SHARED | ROBUST | INHERITS,
}
every_sort = pytest.mark.parametrize("sort", SORTS.values(), ids=SORTS.keys())


@pytest.fixture(autouse=True)
def no_threshold(bench):
    keep_every_wait(bench)


def test_10000_short_threads(bench):
    bench.trace(*scene("threads", "short", 10000))

    assert_planted(bench, 10000)


def test_2000_live_threads_with_the_smallest_stacks(bench):
    bench.trace(*scene("threads", "live", 2000))

    assert_planted(bench, 4000)
    by_thread = f"SELECT count(*) FROM locks WHERE {PLANTED} GROUP BY tid"
    assert bench.db.column(by_thread) == [2] * 2000


def test_cancellation_acts_only_where_it_would_untraced(bench):
    trace_unchanged(bench, *scene("threads", "cancel", 20))

    assert_planted(bench, 20 * 1001)


def test_wait_of_a_cancelled_thread_has_no_end(bench):
    trace_unchanged(bench, *scene("threads", "cancel-waiters", 20))

    waits = "SELECT count(*), end_ns FROM locks WHERE kind != 'join' GROUP BY tid"
    assert bench.db.rows(waits) == [(1, None)] * 20
    bench.db.assert_complete()


def test_events_of_a_10_khz_signal_handler_are_stored_or_counted(bench):
    made = int(bench.trace(*scene("threads", "timer", 1000)).stdout)

    lost = count_lost(bench, "locks", "a signal handler interrupted the tracer")
    assert planted(bench) == [made - lost]


@pytest.mark.parametrize("name", ["sigwait", "leave-main"])
def test_tracers_thread_takes_no_signal_and_keeps_no_process_alive(bench, name):
    trace_unchanged(bench, *scene("threads", name, 10))

    assert_planted(bench, 10)


@pytest.mark.parametrize("locks", ["contended", "all"])
@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
@pytest.mark.parametrize("order", ["$0:$LD_PRELOAD", "$LD_PRELOAD:$0"], ids=["before", "after"])
def test_other_allocators(bench, library, order, locks):
    preloading = ["sh", "-c", f'LD_PRELOAD={order} exec "$@"', system_library(library)]
    trace_unchanged(
        bench,
        *preloading,
        *scene("threads", "allocate", 8),
        flags=(f"--locks={locks}",),
        env={"MALLOC_CONF": "background_thread:true,narenas:1"},
    )

    assert_planted(bench, 8, 8)


@pytest.mark.parametrize(
    "sanitizer, extra_code",
    [
        ("address", ""),
        ("address", 'const char *__asan_default_options(void) { return ""; }'),
        ("thread", ""),
    ],
    ids=["asan", "asan-with-options", "tsan"],
)
def test_program_built_with_a_sanitizer(bench, sanitizer, extra_code):
    (bench.folder / "extra.c").write_text(extra_code)
    build = [tool("gcc"), f"-fsanitize={sanitizer}", "-D_GNU_SOURCE", f"-I{SOURCE}", "-pthread"]
    sources = [SCENES / "threads.c", SCENES / "scene.c", "extra.c"]
    need(bench.run(*build, *sources, status=None).returncode == 0, f"the {sanitizer} sanitizer")
    del bench.environment["ASAN_OPTIONS"]
    # Older sanitizers cannot cope with as much address randomisation as newer kernels use.
    program = [tool("setarch"), "-R", "./a.out", "short"]
    need(bench.run(*program, 0, status=None).returncode == 0, "the right to run setarch -R")
    trace_unchanged(bench, *program, 400, flags=("--locks=all",))

    assert_planted(bench, 400)


@every_sort
def test_every_sort_of_mutex_returns_what_it_does_untraced(bench, sort):
    for locks in ("contended", "all"):
        trace_unchanged(bench, *scene("mutexes", "results", sort), flags=(f"--locks={locks}",))

    bench.db.assert_complete()


@every_sort
def test_every_sort_of_mutex_shows_its_one_wait_and_holder(bench, sort):
    holder = int(bench.trace(*scene("mutexes", "contend", sort)).stdout)

    facts = """SELECT holder_tid, tid != holder_tid, pid != holder_tid, contended, result
               FROM locks WHERE kind = 'mutex'"""
    assert bench.db.rows(facts) == [(holder, 1, bool(sort & SHARED), 1, 0)]
    bench.db.assert_complete()
