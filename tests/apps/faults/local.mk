# Beside the other programs, because gpu.c looks for the kernels in the program's own folder.
check_PROGRAMS += tests/apps/emitter
tests_apps_emitter_SOURCES = \
	tests/apps/faults/emitter.c tests/apps/faults/hang.c tests/apps/faults/hang.h
tests_apps_emitter_LDADD = $(gpu_libs)
