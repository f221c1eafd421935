check_PROGRAMS += tests/bench/calls
tests_bench_calls_LDADD = $(gpu_libs)

bench: all $(check_PROGRAMS) $(check_DATA)
	$(scenario_environment) python3 $(top_srcdir)/tests/bench/bench.py

.PHONY: bench
EXTRA_DIST += tests/bench/bench.py
