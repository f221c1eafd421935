"""RCCL's calls. The library is a stand-in, tests/apps/capture/rccl.c."""

import textwrap

from capturing import python
from harness import app

pytest_plugins = ["capturing"]

RANKS = 4

SETUP = """
    CDLL(sys.argv[1], RTLD_LOCAL)
    FLOAT32, BFLOAT16 = 7, 9

    class UniqueId(ctypes.Structure):
        _fields_ = [("bytes", ctypes.c_ubyte * 128)]

    def join(last_byte, rank):
        comm, unique = c_void_p(), UniqueId()
        unique.bytes[127] = last_byte
        assert c.ncclCommInitRank(byref(comm), 4, unique, rank) == (0 if last_byte else 4)
        return comm

    def reduce(comm, count, buffer=None):
        assert c.ncclAllReduce(None, buffer, c_size_t(count), FLOAT32, 0, comm, None) == 0

    def on_each_rank(play):
        for rank in range(4):
            if os.fork() == 0:
                play(rank)
                os._exit(0)
        assert [os.wait()[1] for _ in range(4)] == [0] * 4
"""


def trace(bench, source, *arguments):
    program = textwrap.dedent(SETUP) + textwrap.dedent(source)
    bench.trace(*python(program, app("capture/librccl.so"), *arguments))
    bench.db.assert_complete()


def matched(bench):
    """The collectives that share an id and a number, and the ranks that took part."""
    groups = {}
    for comm_id, *call, rank in bench.db.rows(
        "SELECT comm_id, count, seq, name, datatype, rank FROM collectives ORDER BY rank"
    ):
        groups.setdefault((comm_id, *call), []).append(rank)
    return sorted((*key[1:], ranks) for key, ranks in groups.items())


def count_communicators(bench):
    return bench.db.value("SELECT count(DISTINCT comm_id) FROM collectives")


def test_ranks_agree_on_ids_and_sequence_numbers(bench):
    trace(
        bench,
        """
        def play(rank):
            assert not join(0, rank)
            first, second = join(1, rank), join(2, rank)
            reduce(first, 10)
            reduce(second, 20)
            c.ncclBroadcast(None, None, c_size_t(30), BFLOAT16, 2, first, None)
            c.ncclAllToAll(None, None, c_size_t(40), 77, first, None)
            c.ncclCommDestroy(first)
            reduce(join(3, rank), 1 << 40)

        on_each_rank(play)
        """,
    )
    ranks = list(range(RANKS))
    assert matched(bench) == [
        (10, 1, "ncclAllReduce", "float32", ranks),
        (20, 1, "ncclAllReduce", "float32", ranks),
        (30, 2, "ncclBroadcast", "bfloat16", ranks),
        (40, 3, "ncclAllToAll", 77, ranks),
        (1 << 40, 1, "ncclAllReduce", "float32", ranks),
    ]
    assert count_communicators(bench) == 3
    assert bench.db.rows(
        """SELECT result, count(*) FROM calls WHERE name = 'ncclCommInitRank' GROUP BY 1
           HAVING min(json_extract(args, '$.comm_id') IN (SELECT comm_id FROM collectives)) = 1"""
    ) == [(0, 3 * RANKS)]


def test_collectives_survive_no_args(bench):
    program = textwrap.dedent(SETUP) + "reduce(join(1, 2), 77)"
    bench.trace("--no-args", *python(program, app("capture/librccl.so")))

    assert bench.db.rows("SELECT rank, seq, count FROM collectives") == [(2, 1, 77)]


def test_each_send_pairs_with_its_receive(bench):
    trace(
        bench,
        """
        def play(rank):
            comm = join(1, rank)
            peers = [peer for peer in range(4) if peer != rank]
            for peer in peers:
                for turn in range(2):
                    c.ncclSend(None, c_size_t(100 * rank + 10 * peer + turn), 0, peer, comm, None)
            reduce(comm, 1)
            for turn in range(2):
                for peer in reversed(peers):
                    c.ncclRecv(None, c_size_t(100 * peer + 10 * rank + turn), 0, peer, comm, None)

        on_each_rank(play)
        """,
    )
    same_count = bench.db.column(
        """SELECT s.count = r.count FROM collectives s JOIN collectives r USING (comm_id, seq)
           WHERE (s.name, r.name, s.peer, s.rank) = ('ncclSend', 'ncclRecv', r.rank, r.peer)"""
    )
    assert same_count == [True] * RANKS * (RANKS - 1) * 2
    assert bench.db.column("SELECT DISTINCT seq FROM collectives WHERE peer IS NULL") == [1]


def test_each_part_of_a_split_has_an_id_of_its_own(bench):
    trace(
        bench,
        """
        def play(rank):
            world, part = join(1, rank), c_void_p()
            c.ncclCommSplit(world, 0 if rank else -1, rank - 1, byref(part), None)
            if part:
                reduce(part, 5)
            c.ncclCommSplit(world, rank % 2, rank // 2, byref(part), None)
            reduce(part, 10 + rank % 2)

        on_each_rank(play)
        """,
    )
    parts = [(count, ranks) for count, *_, ranks in matched(bench)]
    assert parts == [(5, [0, 1, 2]), (10, [0, 1]), (11, [0, 1])]
    assert count_communicators(bench) == 3


def test_one_process_may_hold_all_ranks_and_numbers_go_on_while_paused(bench):
    trace(
        bench,
        """
        comms = (c_void_p * 2)()
        c.ncclCommInitAll(comms, 2, None)
        for switch in c.roctxProfilerPause, c.roctxProfilerResume:
            switch(c_uint64(0))
            for comm in comms:
                reduce(c_void_p(comm), 8)
        """,
    )
    assert matched(bench) == [(8, 2, "ncclAllReduce", "float32", [0, 1])]


def test_a_collective_owns_the_kernel_that_hip_launches_for_it(gpus):
    source = """
        plugin = CDLL(sys.argv[2])
        plugin.plugin_fill.restype = c_void_p
        reduce(join(1, 0), 512, c_void_p(plugin.plugin_fill(c_size_t(4096))))
    """
    trace(gpus, source, gpus.runtime.hip_app("capture/plugin"))
    owned = "SELECT c.name, c.count FROM kernels JOIN collectives c USING (call_id)"
    assert gpus.db.rows(owned) == [("ncclAllReduce", 512)]
    assert gpus.db.value("SELECT count(*) FROM calls WHERE name = 'hipMemsetAsync'") == 1
