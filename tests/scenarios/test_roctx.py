"""ROCTx: from Python, beside a library of the program's own, and through the installed header."""

import shlex
import signal

import pytest
from capturing import python
from harness import BUILD, SOURCE, app, wait_for
from unusual import tool

RANGES = "SELECT name, kind, depth, end_ns IS NOT NULL FROM ranges ORDER BY start_ns, depth"

ANNOTATED = """\
#include <gtrace/roctx.h>
#include <stdio.h>

int main(void)
{
    roctx_thread_id_t thread = 0;
    roctx_range_id_t range = roctxRangeStart("started");

    roctxNameOsThread("annotator");
    roctxRangePush("outer");
    printf("%d\\n", roctxRangePush("inner"));
    roctxRangePop();
    roctxRangePop();
    roctxRangeStop(range);
    roctxGetThreadId(&thread);
    roctxProfilerPause(thread);
    roctxMark("unseen");
    roctxProfilerResume(thread);
    roctxMark("mark");
    return dlerror() != NULL;
}
"""


def trace(bench, source, *arguments):
    return bench.trace(*python(source, *arguments)).stdout.splitlines()


def names(bench):
    return bench.db.column("SELECT name FROM ranges ORDER BY start_ns")


def test_ranges_and_marks(bench):
    printed = trace(
        bench,
        """
        c.roctxRangeStartA.restype = c_uint64
        print(c.roctxRangePop(), c.roctxRangePushA(b"outer"), c.roctxRangePushA(b"inner"))
        c.roctxMarkA(b"mark")
        first, second = c.roctxRangeStartA(b"first"), c.roctxRangeStartA(b"second")
        print(c.roctxRangePop(), c.roctxRangePop(), c.roctxRangePop(), first != second)
        thread = threading.Thread(target=c.roctxRangeStop, args=[c_uint64(first)])
        thread.start()
        thread.join()
        for wrong in first, 999, 0, 2**64 - 1:
            c.roctxRangeStop(c_uint64(wrong))
        """,
    )
    assert printed == ["-1 0 1", "1 0 -1 True"]
    assert bench.db.rows(RANGES) == [
        ("outer", "push", 0, True),
        ("inner", "push", 1, True),
        ("mark", "mark", 2, True),
        ("first", "start", 0, True),
        ("second", "start", 0, False),
    ]
    ends = "SELECT name FROM ranges WHERE end_ns AND tid = pid ORDER BY end_ns"
    assert bench.db.column(ends) == ["mark", "inner", "outer", "first"]
    bench.db.assert_complete()


@pytest.mark.parametrize("scope", ["RTLD_GLOBAL", "RTLD_LOCAL"])
def test_a_real_library_gets_every_call_and_gives_the_results(bench, scope):
    source = f"""
        CDLL(sys.argv[1], {scope})
        results = [c.roctxRangePushA(b"a"), c.roctxRangeStartA(b"b"), c.roctxRangeStartA(b"c")]
        c.roctxMarkA(b"d")
        c.roctxRangeStop(c_uint64(0))
        results += [c.roctxRangePop(), c.roctxNameOsThread(b"which it lacks")]
        c.fflush(None)
        print(*results)
    """
    printed = trace(bench, source, app("capture/libroctx.so"))
    assert printed == ["push a", "start b", "start c", "mark d", "stop 0", "pop", "70 0 1 71 0"]
    assert bench.db.rows(RANGES) == [
        ("a", "push", 0, True),
        ("b", "start", 0, True),
        ("c", "start", 0, False),
        ("d", "mark", 1, True),
    ]


def test_the_last_name_given_holds(bench):
    trace(
        bench,
        """
        assert c.roctxNameOsThread(b"old") == c.roctxNameOsThread(b"longer than Linux allows") == 0
        assert c.roctxNameHipDevice(b"left", 1) == c.roctxNameHipStream(b"io", c_void_p(0xab)) == 0
        assert c.roctxNameHsaAgent(b"agent", byref(c_uint64(0xcd))) == 0
        """,
    )
    pid = bench.db.value("SELECT pid FROM processes")
    assert bench.db.rows("SELECT kind, handle, name FROM labels ORDER BY kind") == [
        ("agent", "0xcd", "agent"),
        ("device", 1, "left"),
        ("stream", "0xab", "io"),
        ("thread", pid, "longer than Linux allows"),
    ]
    named = bench.db.value("SELECT name FROM threads WHERE tid = ?", pid)
    assert named == "longer than Linux allows"


def test_pausing_the_process_or_one_thread(bench):
    trace(
        bench,
        """
        def mark_here_and_elsewhere(name):
            c.roctxMarkA(name + b" here")
            thread = threading.Thread(target=c.roctxMarkA, args=[name + b" elsewhere"])
            thread.start()
            thread.join()

        own = c_uint64()
        assert c.roctxGetThreadId(byref(own)) == 0 and own.value == os.getpid()
        c.roctxRangePushA(b"ends while paused")
        for name, who in (b"all", c_uint64(0)), (b"one", own):
            assert c.roctxProfilerPause(who) == 0
            mark_here_and_elsewhere(name)
            c.roctxRangePop()
            c.roctxRangePushA(b"starts while paused")
            assert c.roctxProfilerResume(who) == 0
        c.roctxRangePop()
        assert c.roctxProfilerPause(c_uint64(2**31 - 1)) != 0
        mark_here_and_elsewhere(b"none")
        """,
    )
    assert names(bench) == ["ends while paused", "one elsewhere", "none here", "none elsewhere"]
    assert bench.db.value("SELECT count(*) FROM ranges WHERE end_ns IS NULL") == 0
    bench.db.assert_complete()


def test_open_ranges_show_at_once_and_survive_a_kill(bench):
    source = """
        def play():
            c.roctxRangePushA(b"step")
            c.roctxRangeStartA(b"epoch")
            print(os.getpid())
            input()
            c.roctxRangePop()
            c.roctxRangePushA(b"last")
            os.kill(os.getpid(), signal.SIGKILL)

        threading.Thread(target=play).start()
    """
    job = bench.start_trace(*python(source))
    job.stdout.readline()
    step, epoch = ("step", "push", 0), ("epoch", "start", 0, False)
    wait_for(lambda: bench.db.rows(RANGES) == [(*step, False), epoch], "the open ranges")
    job.communicate("\n")
    assert job.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert bench.db.rows(RANGES) == [(*step, True), epoch, ("last", "push", 0, False)]


def test_odd_names(bench):
    trace(
        bench,
        r"""
        for name in None, b"", b"caf\xc3\xa9 \xff'\"%s\n", b"x" * 2000, b"y" * 100_000:
            c.roctxMarkA(name)
        """,
    )
    assert names(bench) == ["", "", "café ?'\"%s\n", "x" * 2000, "y" * 2000]
    assert bench.db.losses() == [("range names", "only the first 2000 bytes are kept", 1)]


def test_there_may_be_any_number_of_names_and_of_open_ranges(bench):
    count = 100_000
    trace(
        bench,
        f"""
        for started in reversed([c.roctxRangeStartA(b"step %d" % i) for i in range({count})]):
            c.roctxRangeStop(c_uint64(started))
        """,
    )
    ended = bench.db.column("SELECT name FROM ranges WHERE end_ns")
    assert sorted(ended) == sorted(f"step {i}" for i in range(count))
    assert bench.db.value("SELECT count(*) FROM ranges") == count
    bench.db.assert_complete()


def test_ranges_that_nest_too_deeply_are_counted(bench):
    trace(
        bench,
        """
        assert [c.roctxRangePushA(b"%d" % i) for i in range(70)] == list(range(70))
        assert [c.roctxRangePop() for _ in range(70)] == list(range(69, -1, -1))
        """,
    )
    assert bench.db.rows(RANGES) == [(str(i), "push", i, True) for i in range(64)]
    assert bench.db.losses() == [("ranges", "nested more than 64 deep", 6)]


def test_a_forked_child_has_its_own_names_and_ends_none_of_its_parents_ranges(bench):
    trace(
        bench,
        """
        c.roctxRangePushA(b"shared")
        started = c_uint64(c.roctxRangeStartA(b"parent's"))
        if os.fork() == 0:
            c.roctxMarkA(b"shared")
            c.roctxRangeStop(started)
            c.roctxRangePop()
            c.roctxRangeStop(c_uint64(c.roctxRangeStartA(b"child's")))
            os._exit(0)
        assert os.wait()[1] == 0
        """,
    )
    assert bench.db.rows(RANGES) == [
        ("shared", "push", 0, False),
        ("parent's", "start", 0, False),
        ("shared", "mark", 1, True),
        ("child's", "start", 0, True),
    ]


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("cc", "-std=c99 -fPIE -pie"),
        ("cc", "-std=c11 -O2 -fno-pie -no-pie"),
        ("c++", "-xc++ -std=c++11 -O2 -fPIE -pie"),
        ("c++", "-xc++ -std=c++17 -fno-pie -no-pie"),
    ],
)
def test_the_header_needs_no_library(bench, compiler, flags):
    (bench.folder / "annotated.c").write_text(ANNOTATED)
    found = bench.run(
        *(tool("pkg-config"), f"--define-variable=includedir={SOURCE}/include"),
        *("--cflags", "--libs", BUILD / "include/gtrace.pc"),
    )
    bench.run(
        *(tool(compiler), *flags.split(), "-Wall", "-Wextra", "-pedantic", "-Werror"),
        *("annotated.c", *shlex.split(found.stdout)),
    )
    assert bench.run("./a.out").stdout == "0\n"
    assert bench.trace("./a.out").stdout == "1\n"
    assert names(bench) == ["started", "outer", "inner", "mark"]
    assert bench.db.column("SELECT name FROM labels") == ["annotator"]
