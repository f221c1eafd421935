# Programs that wait for every kind of lock; each takes the name of a scene to play.
check_PROGRAMS += tests/apps/locks/waits tests/apps/locks/oddities
tests_apps_locks_waits_LDADD = $(scene_libs)
tests_apps_locks_oddities_LDADD = $(scene_libs)

# The tests build these themselves, in several ways.
EXTRA_DIST += tests/apps/locks/sited.c tests/apps/locks/loader.c tests/apps/locks/unversioned.c
