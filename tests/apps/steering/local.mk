# Beside the other programs, because gpu.c looks for the kernels in the program's own folder.
check_PROGRAMS += tests/apps/stepper
tests_apps_stepper_SOURCES = tests/apps/steering/stepper.c
tests_apps_stepper_LDADD = $(gpu_libs) -ldl
