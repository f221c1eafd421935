check_PROGRAMS += tests/apps/doctor/libspoiler.so
tests_apps_doctor_libspoiler_so_SOURCES = tests/apps/doctor/spoiler.c shim/hsa/layout.c
tests_apps_doctor_libspoiler_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_apps_doctor_libspoiler_so_LDFLAGS = -shared -Wl,-z,nodelete
