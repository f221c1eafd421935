# One Makefile for the whole tree; each folder adds to it through its local.mk.

service_socket = $(runstatedir)/gtrace/gtraced.sock
service_database = $(localstatedir)/lib/gtrace/traces.db

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_builddir) -I$(top_srcdir) $(HSA_CFLAGS) $(PROTOBUF_C_CFLAGS) \
	-DSERVICE_SOCKET='"$(service_socket)"' -DSERVICE_DATABASE='"$(service_database)"'
AM_CFLAGS = -std=c11 -fvisibility=hidden -Wall -Wextra -Wmissing-prototypes -Wstrict-prototypes \
	-Wshadow $(WERROR)

bin_PROGRAMS =
sbin_PROGRAMS =
check_PROGRAMS =
check_DATA =
check_LIBRARIES =
noinst_LIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy

include proto/local.mk
include shim/local.mk
include daemon/local.mk
include cli/local.mk
include tests/local.mk

distclean-local:
	rm -rf rocm-include
