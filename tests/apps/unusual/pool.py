"""pool.py METHOD: workers of multiprocessing start ROCr while the parent's threads make events.

ctypes loads ROCr with RTLD_LOCAL. Prints the number of the parent's events.
"""

import ctypes
import multiprocessing
import sys
import threading

WORKERS = 3
CALLS = 50
TIMESTAMP_FREQUENCY = 3


def use_runtime() -> None:
    hsa = ctypes.CDLL("libhsa-runtime64.so.1", ctypes.RTLD_LOCAL)
    assert hsa.hsa_init() == 0
    for _ in range(CALLS):
        assert hsa.hsa_system_get_info(TIMESTAMP_FREQUENCY, ctypes.byref(ctypes.c_uint64())) == 0


def plant_until(stop: threading.Event, counts: list[int]) -> None:
    libc = ctypes.CDLL(None)
    mutex = (ctypes.c_long * 5)()
    long_ago = (ctypes.c_long * 2)(-1, 0)
    libc.pthread_mutex_lock(mutex)
    while not stop.wait(0.0002):
        libc.pthread_mutex_timedlock(mutex, long_ago)
        counts.append(1)


def main() -> None:
    multiprocessing.set_start_method(sys.argv[1])
    stop = threading.Event()
    counts: list[int] = []
    planter = threading.Thread(target=plant_until, args=(stop, counts))
    planter.start()
    workers = [multiprocessing.Process(target=use_runtime) for _ in range(WORKERS)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    stop.set()
    planter.join()
    print(len(counts))
    sys.exit(any(worker.exitcode for worker in workers))


if __name__ == "__main__":
    main()
