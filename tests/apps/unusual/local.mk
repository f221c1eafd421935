# Programs that do unusual things; each takes the name of a scene to play.
check_LIBRARIES += tests/apps/unusual/libscene.a
tests_apps_unusual_libscene_a_SOURCES = \
	tests/apps/unusual/scene.c tests/apps/unusual/scene.h \
	tests/apps/unusual/stage.c tests/apps/unusual/stage.h
scene_libs = tests/apps/unusual/libscene.a -lpthread -ldl

check_PROGRAMS += tests/apps/unusual/processes tests/apps/unusual/confinement \
	tests/apps/unusual/threads tests/apps/unusual/mutexes
tests_apps_unusual_processes_LDADD = $(scene_libs)
tests_apps_unusual_confinement_LDADD = $(scene_libs)
tests_apps_unusual_threads_LDADD = $(scene_libs)
tests_apps_unusual_mutexes_LDADD = $(scene_libs)

check_PROGRAMS += tests/apps/unusual/lifecycle tests/apps/unusual/interruptions \
	tests/apps/unusual/queues tests/apps/unusual/signals tests/apps/unusual/copies
tests_apps_unusual_lifecycle_LDADD = $(scene_libs) $(gpu_libs)
tests_apps_unusual_interruptions_LDADD = $(scene_libs) $(gpu_libs)
tests_apps_unusual_queues_LDADD = $(scene_libs) $(gpu_libs)
tests_apps_unusual_signals_LDADD = $(scene_libs) $(gpu_libs)
tests_apps_unusual_copies_LDADD = $(scene_libs) $(gpu_libs)

check_PROGRAMS += tests/apps/unusual/libtool.so
tests_apps_unusual_libtool_so_SOURCES = tests/apps/unusual/tool.c
tests_apps_unusual_libtool_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_apps_unusual_libtool_so_LDFLAGS = -shared -Wl,-z,nodelete

check_PROGRAMS += tests/apps/unusual/libplugin.so
tests_apps_unusual_libplugin_so_SOURCES = tests/apps/unusual/plugin.c
tests_apps_unusual_libplugin_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=default
tests_apps_unusual_libplugin_so_LDFLAGS = -shared

# The tests build or run these themselves, if they find the tools.
EXTRA_DIST += tests/apps/unusual/thrower.cc tests/apps/unusual/pool.py

CLEANFILES += tests/apps/unusual/kernels.hsaco
if HAVE_GPU_CLANG
check_DATA += tests/apps/unusual/kernels.hsaco
endif

tests/apps/unusual/kernels.hsaco: tests/apps/kernels.hsaco
	$(AM_V_GEN)$(MKDIR_P) tests/apps/unusual && cp tests/apps/kernels.hsaco $@
