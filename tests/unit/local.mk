if HAVE_CHECK
check_PROGRAMS += tests/unit/units
TESTS += tests/unit/units
endif

tests_unit_units_SOURCES = tests/unit/main.c tests/unit/suite.h \
	tests/unit/calibration.c tests/unit/command.c tests/unit/demangle.c tests/unit/layout.c \
	tests/unit/map.c tests/unit/registers.c tests/unit/values.c \
	shim/hsa/layout.c shim/hsa/map.c
tests_unit_units_CFLAGS = $(daemon_cflags) $(CHECK_CFLAGS)
tests_unit_units_LDADD = $(daemon_libs) $(CHECK_LIBS)
