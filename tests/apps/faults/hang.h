#ifndef GTRACE_TESTS_APPS_FAULTS_HANG_H
#define GTRACE_TESTS_APPS_FAULTS_HANG_H

#include "tests/apps/gpu.h"

/* Starts the kernel `timed`, a barrier and a copy, none of which will finish. Returns once a
 * thread named "in-call" is asleep waiting for them, and one named "in-lock" for a mutex. */
void hang_everything(const struct machine *machine, hsa_executable_t executable);

#endif
