"""Allocations, mappings and code objects."""

from capturing import MIB, trace_hip, trace_hsa
from harness import ROCM_6

pytest_plugins = ["capturing"]

FIRST = "0000:03:00.0"
SECOND = "0000:13:00.0"


def allocations(bench):
    """The kind, GPU, MiB and whether it was freed, of all but the runtime's own small ones."""
    return bench.db.rows(
        """SELECT kind, pci, bytes / ?1, end_ns IS NOT NULL
           FROM allocations LEFT JOIN gpus USING (gpu_id)
           WHERE bytes > 2 * ?1 ORDER BY start_ns""",
        MIB,
    )


def usage(bench):
    rows = bench.db.rows(
        "SELECT pci, live_bytes, peak_bytes FROM memory LEFT JOIN gpus USING (gpu_id)"
    )
    return {pci: (live / MIB, peak / MIB) for pci, live, peak in rows}


def test_allocations_give_live_and_peak_bytes(gpus):
    address, pool = trace_hsa(gpus, "allocations")
    assert allocations(gpus) == [
        ("device", FIRST, 10, True),
        ("device", FIRST, 20, True),
        ("device", FIRST, 12, False),
        ("device", SECOND, 14, True),
        ("host", None, 3, False),
        ("pinned", None, 5, True),
    ]
    kept = "SELECT address, pool FROM allocations WHERE bytes = ?"
    assert gpus.db.row(kept, 12 * MIB) == (int(address), pool)
    assert gpus.db.column("SELECT DISTINCT tid = pid FROM allocations") == [True]
    assert usage(gpus) == {FIRST: (12, 30), SECOND: (0, 14), None: (3, 8)}
    gpus.db.assert_complete()


def test_hips_memory_is_seen(gpus):
    trace_hip(gpus, "memory")
    assert [row for row in allocations(gpus) if row[2] in (22, 6, 7)] == [
        ("device", SECOND, 22, True),
        ("host", None, 6, True),
        ("pinned", None, 7, True),
    ]


def test_mapped_memory_counts_once_and_lasts_until_it_is_unmapped(bench):
    bench.use_gpu(ROCM_6, gpus=2)
    (base,) = map(int, trace_hsa(bench, "mappings", env={"SIMGPU_VMEM": "1"}))
    assert allocations(bench) == [
        ("physical", SECOND, 4, True),
        ("physical", SECOND, 6, False),
        ("mapping", SECOND, 4, True),
        ("mapping", SECOND, 6, False),
    ]
    addresses = "SELECT address FROM allocations WHERE kind = 'mapping' ORDER BY start_ns"
    assert bench.db.column(addresses) == [base, base + 4 * MIB]
    released_ns = bench.db.value("SELECT start_ns FROM ranges")
    assert bench.db.value("SELECT min(end_ns) FROM allocations") > released_ns
    assert usage(bench) == {SECOND: (6, 10)}


def test_code_objects_have_their_place_and_lifetime(gpus):
    kernels = map(int, trace_hsa(gpus, "code"))
    found = gpus.db.rows(
        """SELECT pci, end_ns IS NOT NULL, address, bytes, uri
           FROM code_objects JOIN gpus USING (gpu_id) ORDER BY start_ns"""
    )
    assert [row[:2] for row in found] == [(FIRST, True), (SECOND, False)]
    for kernel, (*_, address, size, uri) in zip(kernels, found):
        assert address <= kernel < address + size < address + MIB
        assert uri.startswith("file://") and "kernels.hsaco" in uri
